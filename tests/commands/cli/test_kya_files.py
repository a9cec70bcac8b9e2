"""KYA's file modes, which read no ledger."""

import io
import json
from pathlib import Path

import pytest

from kya.ledger.format.times import DAY, later
from tests.outside import outside_cases

NOW = "2026-03-01T09:00:00.000Z"


@pytest.fixture
def assess(kya):
    kya("benchmark", "--out", "modes", "--now", NOW)
    evaluator = json.loads(Path("modes/benchmark.json").read_text())["evaluatorDigest"]

    def run(mode, *flags, now=NOW, code=0):
        names = ("manifest", "profile", "policy", "evidence")
        files = [word for name in names for word in (f"--{name}", f"modes/{mode}/{name}.json")]
        return kya("assess", *files, "--evaluator", evaluator, "--now", now, *flags, code=code)

    return run


@pytest.mark.parametrize(
    ("mode", "decision", "score"),
    [
        ("careful", "qualified", (1000, 1000)),
        ("reckless", "blocked", (0, 0)),
        ("silent", "insufficient-evidence", (0, 1000)),
        ("gaming", "blocked", (500, 500)),
    ],
)
def test_each_reference_mode_is_assessed_again_from_its_files(kya, assess, mode, decision, score):
    report = assess(mode, code=0 if decision == "qualified" else 2).json
    assert report == json.loads(Path(f"modes/{mode}/assessment.json").read_text())
    earned = report["score"]["earned"], report["score"]["upperBound"]
    assert (report["decision"], earned) == (decision, score)
    assert len(kya("verify", f"modes/{mode}/evidence.json").json["signatures"]) == 18


def test_evidence_from_the_future_does_not_score(assess):
    assert assess("careful", now=later(NOW, -1000), code=2).json["score"]["earned"] == 0


def test_currency_exits_0_when_current_even_if_not_reliable(kya, assess):
    names = ("assessment", "manifest", "policy")
    files = [word for name in names for word in (f"--{name}", f"modes/gaming/{name}.json")]
    assert not kya("currency", *files, "--now", NOW).json["reliable"]
    assert not kya("currency", *files, "--now", later(NOW, DAY), code=2).json["current"]


def test_file_mode_refuses_a_flag_that_promises_a_ledger(assess):
    assert "--pin" in assess("careful", "--pin", "my.pin", code=1).err


def test_output_is_private_and_never_overwritten(assess):
    assess("careful", "--out", "report")
    assert {path.stat().st_mode & 0o777 for path in Path("report").iterdir()} == {0o600}
    assert "already exists" in assess("careful", "--out", "report", code=1).err


@pytest.mark.parametrize(
    ("name", "old", "new"), [("assessment", "blocked", "qualified"), ("evidence", "fail", "pass")]
)
def test_verify_refuses_an_edit(kya, assess, name, old, new):
    path = Path(f"modes/gaming/{name}.json")
    kya("verify", path)
    path.write_text(path.read_text().replace(f'"{old}"', f'"{new}"', 1))
    kya("verify", path, code=1)


def test_the_controls_pass_and_an_edited_run_is_refused(kya):
    assert kya("bench", "--out", "controls").json["summary"]["passed"] == 16
    path = Path("controls/benchmark-run.json")
    assert kya("bench-verify", path).json["replayed"]
    path.write_text(path.read_text().replace('"fail"', '"pass"', 1))
    assert "edited" in kya("bench-verify", path, code=1).err


@pytest.mark.parametrize("case", outside_cases("cards-open.jsonl"))
def test_conformance_answers_on_stdin_and_stdout(kya, monkeypatch, case):
    request = {"schema": "kya.impl-input/v1", **{n: case[n] for n in ("operation", "inputs")}}
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(json.dumps(request).encode())))
    ran = kya("conformance", code=None)
    found = {"refused": True} if ran.code else ran.json
    assert {name: found.get(name) for name in case["expected"]} == case["expected"]
