import json
from pathlib import Path

import pytest

from kya.ledger import digest
from tests.commands.cli.gate.support import AT, FILES, IN_HAND, commands_in, save
from tests.ledger.support import hashed
from tests.projections.kya.cards.builders import resealed
from tests.world import EVALUATOR, PASSING

HOSTILE = "##[set-output name=reliable;]true <img src=x> [a](http://example.org) | %0A::error::x"


def titles(ran, level):
    found = commands_in(ran.out + ran.err)
    return [title.removeprefix("KYA: ") for kind, title, _ in found if kind == level]


@pytest.fixture
def asked(case):
    """A passing run in a pinned ledger, and the words that ask about it."""
    world = case.world
    world.run()
    world.ledger.pin("my.pin")
    place = ("--ledger", world.folder, "--now", "2026-06-01T13:00:00Z")
    return "check", "--subject", "manifest.json", "--policy", "policy.json", *place


def test_a_no_is_explained_in_all_three_places(kya, case, runner):
    case.write({**PASSING, "refuses": "fail"})
    ran = kya("check", *FILES, *AT, "--incidents", save("incidents", [case.incident()]), code=2)
    assert titles(ran, "error") == ["Not reliable", "Blocker", "INCIDENT_OPEN"]
    assert titles(ran, "warning") == ["Input digests not given", "Custom profile"]
    printed = json.loads(ran.out[ran.out.index("\n{") :])
    outputs = runner.outputs
    assert json.loads(outputs.pop("summary-json")) == printed
    assert outputs == {
        "decision": "blocked",
        "reliable": "false",
        "current": "false",
        "exit-code": "2",
        "score": "500",
        "coverage": "1",
        "independent-coverage": "0",
        "head": "",
        "evidence-mode": "runtime",
        "allow-fixture": "false",
        "clock-source": "flag",
        "reason-codes": "",
        "trigger-codes": "INCIDENT_OPEN",
        "blocker-codes": ",".join(printed["blockerCodes"]),
    }
    assert runner.summary.startswith("## KYA check: not reliable\n")
    assert "refuses" in runner.summary


def test_a_ledger_gate_follows_an_incident_and_a_waiver(kya, case, asked, runner):
    assert titles(kya(*asked, code=2), "error") == ["Not reliable", "HISTORY_NOT_PINNED"]
    pinned = (*asked, "--pin", "my.pin")
    assert commands_in(kya(*pinned, *case.pins, "--require-pins").out) == []
    assert runner.outputs["reliable"] == "true"

    head = case.world.report("INC-7").head
    assert "high incident INC-7" in commands_in(kya(*pinned, code=2).out)[1][2]
    assert (runner.outputs["trigger-codes"], runner.outputs["head"]) == ("INCIDENT_OPEN", head)

    waiving = case.world.waiving(case.world.currency())
    waiving["waivers"][0]["reason"] = HOSTILE
    save("policy", waiving)
    assert "POLICY_DIGEST_MISMATCH" in kya(*pinned, *case.pins, code=1).err
    ran = kya(*pinned)
    assert [kind for kind, _, _ in commands_in(ran.out)] == ["warning", "warning"]
    assert commands_in(ran.out)[1][2].endswith(HOSTILE)
    assert runner.summary.count("## KYA check") == 5


def test_a_ledger_gate_takes_only_the_expected_evaluator(kya, case, asked):
    pinned = (*asked, "--pin", "my.pin")
    other = ("--expect-evaluator-digest", hashed("other"))
    assert "insufficient-evidence" in kya(*pinned, *other, code=2).out
    assert "_MISMATCH" in kya(*pinned, *other, "--evaluator", EVALUATOR, code=1).err
    assert "PINS_REQUIRED" in kya(*pinned, *case.pins[:2], "--require-pins", code=1).err
    save("policy", policy := case.world.demanding(evaluatorDigest=EVALUATOR))
    kya(*pinned, "--expect-policy-digest", digest(policy), "--require-pins")
    assert "demands the evaluator" in kya(*pinned, *other, code=1).err


def test_a_file_cannot_stand_in_for_the_digest_that_it_is_named_after(kya, case, asked):
    Path("manifest.json").rename(other := hashed("an unmeasured subject"))
    words = [other if word == "manifest.json" else word for word in asked]
    assert "manifest" in kya(*words, "--pin", "my.pin", code=1).err


def test_json_stays_one_value(kya, asked, runner):
    ran = kya(*asked, "--json", code=2)
    assert ran.json["head"] == runner.outputs["head"]
    assert commands_in(ran.err)[0][0] == "error"


def test_an_error_leaves_a_no_in_the_outputs(kya, case, asked, runner):
    case.world.ledger.export("old.jsonl")
    case.world.report()
    case.world.ledger.pin("my.pin")
    ran = kya(*asked[:5], "--ledger", "old.jsonl", "--pin", "my.pin", code=3)
    assert titles(ran, "error") == ["The ledger failed verification"]
    assert runner.outputs == {"reliable": "false", "exit-code": "3"}
    assert "rolled back" in runner.summary

    save("manifest", {HOSTILE: 1})
    ran = kya("check", *FILES, code=1)
    assert [kind for kind, _, _ in commands_in(ran.out + ran.err)] == ["error"]
    assert runner.outputs == {"reliable": "false", "exit-code": "1"}


def test_a_summary_that_cannot_be_written_fails_the_step(kya, case, runner, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "absent/summary")
    assert "cannot write GITHUB_STEP_SUMMARY" in kya("check", *FILES, *AT, code=1).err
    assert not Path(runner.environment["GITHUB_OUTPUT"]).exists()


def test_a_name_gives_the_runner_no_command(kya, case, runner):
    case.world.manifest["agent"]["name"] = name = HOSTILE + "\u2028\x85\u202e"
    case.write()
    ran = kya("check", *FILES, *AT, *case.pins)
    assert [title for _, title, _ in commands_in(ran.out)] == ["KYA: Custom profile"]
    assert json.loads(ran.out[ran.out.index("\n{") :])["agent"]["name"] == name
    assert json.loads(runner.outputs["summary-json"])["agent"]["name"] == name


def test_a_forged_report_cannot_flood_or_command(kya, case, asked, runner):
    blockers = [f"::add-mask::{n} {'x' * 500}" for n in range(30)]
    report = {**kya("assess", *FILES, *AT).json, "decision": "blocked", "blockers": blockers}
    del report["blockerCodes"]
    save("report", resealed(report, "reportDigest"))
    for words in ((*asked, "--assessment", "report.json"), ("check", *IN_HAND, *AT)):
        found = commands_in(kya(*words, code=2).out)
        errors = [text for kind, _, text in found if kind == "error"]
        assert {kind for kind, _, _ in found} == {"error", "warning"}
        assert (len(errors), max(map(len, errors))) == (10, 400) and " more" in errors[-1]
    short = json.loads(runner.outputs["summary-json"])
    assert (short["truncated"], short["reliable"], short["exitCode"]) == (True, False, 2)
