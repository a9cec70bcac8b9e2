"""The three jobs on a real log, and what must go wrong when a copy is spoiled."""

import json
import shutil
from pathlib import Path

import pytest

from tests.samples import AFTER_THE_LOGS, SAMPLES

NOW = "--now", AFTER_THE_LOGS
POLICY = ".kya/agents/bot/policy.json"
MANIFEST = ".kya/agents/bot/manifest.json"
ASKED = "--subject", MANIFEST, "--policy", POLICY, *NOW


@pytest.fixture
def head(kya):
    kya("init", *NOW)
    log = SAMPLES / "inspect-mixed.eval"
    kya("import", log, "--agent", "bot", "--pass-rate", "0.6", *NOW)
    kya("export", "--out", "early.jsonl")
    kya("pin", "--out", "my.pin")
    return kya("head").out.strip()


@pytest.fixture
def incident(kya, head):
    about = "--subject", "bot", "--details", "Refunded twice", *NOW
    filed = kya("incident", "report", "--severity", "high", "--id", "INC-7", *about, "--json").json
    assert "incident-open" in kya("currency", *ASKED, "--pin", "my.pin", code=2).out
    kya("export", "--out", "late.jsonl")
    return filed


def test_an_auditor_gets_the_same_bytes_from_one_file(kya, head):
    ours = [kya("replay", head, "--without-logs", *form).out for form in ((), ("--json",))]
    shutil.rmtree(".kya")
    theirs = [kya("replay", head, "--ledger", "early.jsonl", *f).out for f in ((), ("--json",))]
    assert theirs == ours
    assert "6 of 9 passed, 2 fail, 1 error" in ours[0]


def test_an_incident_blocks_until_an_independent_key_resolves_it(kya, incident):
    kya("key", "new", "reviewer")
    about = "INC-7", "--subject", "bot", "--details", "Fixed", *NOW
    kya("incident", "appeal", *about)
    kya("incident", "resolve", *about, code=1)
    kya("incident", "resolve", *about, "--key", "reviewer")
    kya("check", *ASKED, "--pin", "my.pin", code=2)
    kya("policy", "trust", POLICY, "reviewer", "--role", "independent")
    assert kya("check", *ASKED, "--pin", "my.pin").out.startswith("bot: reliable")


def test_a_copy_without_the_incident_fails_and_says_where(kya, incident):
    lines = Path("late.jsonl").read_text().splitlines(keepends=True)
    (at,) = [n for n, line in enumerate(lines) if incident["record"] in line]
    Path("edited.jsonl").write_text("".join(lines[:at] + lines[at + 1 :]))
    error = kya("currency", *ASKED, "--ledger", "edited.jsonl", "--json", code=3).json["error"]
    assert error["seq"] == json.loads(lines[at])["header"]["seq"]


def test_a_rolled_back_copy_fails_with_a_pin_and_never_passes_the_gate(kya, incident):
    old = "--ledger", "early.jsonl"
    assert "rolled back" in kya("currency", *ASKED, *old, "--pin", "my.pin", code=3).err
    kya("replay", incident["head"], *old, code=3)
    kya("check", *ASKED, *old, code=2)
    assert "Completeness not checked" in kya("currency", *ASKED, *old).out
    assert kya("currency", *ASKED, *old, "--json").json["completeness"] == "not checked"


def test_a_slice_answers_its_own_question_and_no_other(kya, head):
    other = SAMPLES / "junit-mixed.xml", "--agent", "other", *NOW
    kya("import", *other)
    kya("export", "--subject", "bot", "--pin", "my.pin", "--out", "slice.jsonl")
    assert "junit" not in Path("slice.jsonl").read_text()
    kya("check", *ASKED, "--ledger", "slice.jsonl", "--pin", "my.pin")
    kya("currency", "--subject", "other", "--policy", POLICY, "--ledger", "slice.jsonl", code=1)


def test_a_ledger_rebuilt_under_fresh_keys_is_never_verified(kya, head):
    kya("init", "copy", *NOW)
    kya("audit", "--ledger", "copy", "--pin", "my.pin", code=3)
    assert "Verified" not in kya("audit", "--ledger", "copy").out
    assert kya("audit", "--pin", "my.pin").out.startswith("Verified: 13 events")


def test_a_restored_backup_refuses_appends_and_then_shows_as_a_fork(kya, head):
    shutil.copytree(".kya", "backup")
    kya("seal", *NOW)
    kya("head", "--pin", "my.pin")
    shutil.rmtree(".kya")
    shutil.move("backup", ".kya")
    assert "accept-loss" in kya("seal", code=3).err
    kya("accept-loss")
    for _ in range(2):
        kya("seal", "--now", "2026-12-25T20:01:00Z")
    assert "fork" in kya("audit", "--pin", "my.pin", code=3).err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_that_passed_through_windows_are_not_tampering(kya, head, encoding):
    Path("head.txt").write_text(head + "\n")
    for path in map(Path, ("early.jsonl", "my.pin", "head.txt", POLICY, MANIFEST)):
        path.write_text(path.read_text(), encoding=encoding, newline="\r\n")
    for place in (("--pin", "my.pin"), ("--head", "head.txt")):
        assert kya("check", *ASKED, "--ledger", "early.jsonl", *place, "--json").json["reliable"]


def test_no_export_holds_a_private_key(kya, head):
    kya("export", "--out", "all.jsonl", "--with-originals")
    secrets = [path.read_text().splitlines()[1] for path in Path(".kya/keys").glob("*.key")]
    assert len(secrets) == 2
    assert not any(secret in Path("all.jsonl").read_text() for secret in secrets)


@pytest.mark.parametrize(
    "words",
    [
        "head --ledger nowhere",
        "audit --ledger nowhere",
        "audit --ledger empty",
        "audit --pin nowhere",
        "audit --pin empty",
        "audit --head abc",
        "audit --ledger early.jsonl --ledger early.jsonl",
        "append empty",
        "append nowhere",
        "verify empty",
        "seal --ledger early.jsonl",
        "seal --now 2999-01-01T00:00:00Z",
        "show 999",
        f"campaign summary {'0' * 64}",
        f"score build --campaign {'0' * 64}",
        f"currency --subject nobody --policy {POLICY}",
        f"currency --subject {'0' * 64} --policy {POLICY}",
        "currency --subject bot --policy empty",
        f"currency --subject bot --policy {MANIFEST}",
        f"currency --subject bot --policy {POLICY} --now soon",
        "export --subject nobody --out nowhere",
        "export --out my.pin",
        "incident report --subject nobody --severity high --details x",
        "init",
    ],
)
def test_nothing_to_check_is_a_refusal_that_creates_nothing(kya, head, words):
    Path("empty").touch()
    ran = kya(*words.split(), code=1)
    # A refused report goes on to say how to file it elsewhere, or to block the build.
    assert ran.out == "" and (ran.err.count("\n") == 1 or words.startswith("incident"))
    assert not Path("nowhere").exists()
    assert kya("head").out.strip() == head


def test_the_demo_leaves_nothing_behind_or_a_ledger_and_kyas_files(kya):
    assert kya("demo").out.startswith("Synthetic")
    assert list(Path().iterdir()) == []
    told = kya("demo", "--out", "demo", "--json").json
    assert kya("replay", told["head"], "--ledger", "demo", "--json").json["complete"]
    report = json.loads(Path("demo/assessment.json").read_text())
    names = ("manifest", "profile", "policy", "evidence")
    files = [word for name in names for word in (f"--{name}", f"demo/{name}.json")]
    again = "--evaluator", report["evaluatorDigest"], "--now", report["assessedAt"]
    assert kya("assess", *files, *again).json == report
    kya("demo", "--out", "demo", code=1)
