"""A team, its customer and an auditor live with one ledger for two months."""

import shutil
from pathlib import Path

import pytest

from kya import commands
from kya.commands.cli import invocation
from kya.ledger import Ledger
from kya.ledger.format.times import DAY, SECOND, later
from tests.ledger.support import Clock
from tests.logs import inspect_log, junit_log
from tests.nights.story import ACCEPTED_ON, CUSTOMER_VETS_ON, ROTATES_ON, nights

NIGHTS = list(nights(seed=1))
TESTS = 6
# The customer mirrors the team's ledger each night.
COPY = "--ledger", "copy"


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()

    def tick():
        clock.advance(1)
        return clock()

    monkeypatch.setattr(invocation, "system_clock", tick)
    return clock


def record(kya, night, at):
    """The job's command only puts the night's logs in place, as a harness would."""
    shutil.rmtree("staged", ignore_errors=True)
    Path("staged").mkdir()
    inspect_log("staged/refunds.json", at, night.scores, planned=night.size)
    is_cancelled = night.mishap == "cancelled"
    if night.runs_tests:
        junit_log("staged/junit.xml", at, TESTS - night.failing_tests, night.failing_tests)
    script = "mkdir -p logs && cp staged/* logs" + " && kill -TERM $$" * is_cancelled
    build = "--agent", "bot", "--agent-version", night.version
    kya("run", *build, "--log", "logs", "--", "sh", "-c", script, code=143 * is_cancelled)


def set_up(kya, policy, pin, bar, *ledger):
    kya("policy", "draft", "--agent", "bot", "--pass-rate", bar, "--out", policy, *ledger)
    kya("policy", "set", policy, "--require-planned-runs", *ledger)
    kya("pin", "--out", pin, *ledger)


def rotate_keys(kya, monkeypatch):
    for name in ("ci-2", "ledger-2"):
        kya("key", "new", name)
    kya("key", "handover", "ledger-2")
    kya("key", "retire", "assessor")
    kya("policy", "trust", "kya.toml", "ci-2", "--role", "self")
    monkeypatch.setenv("KYA_KEY", "ci-2")


def gate(kya, night, policy, pin, objection, *ledger):
    subject = "--subject", f"bot@{night.version}"
    asked = "check", *subject, "--policy", policy, "--pin", pin, "--json", *ledger
    if night.number == ACCEPTED_ON:
        assert kya(*asked, code=2).json["requirements"][1]["status"] == "absent"
        kya("policy", "accept", policy, *subject, *ledger)
    ran = kya(*asked, code=None)
    found = {each["task"]: each["status"] for each in ran.json["requirements"]}
    if objection:
        task, status = objection
        assert (ran.code, found[task]) == (2, status), (night, policy)
    else:
        assert ran.code == 0, (night, policy, found)
    assert not ran.json["triggers"], (night, policy)
    return ran.json


def audit(kya, verdicts):
    """From the export alone: every log, every night's results, and every night's verdict."""
    kya("export", "--with-originals", "--out", "evidence.jsonl")
    replay = kya("replay", verdicts[-1][0]["head"], "--ledger", "evidence.jsonl", "--json").json
    runs = [each for each in replay["campaigns"] if each["task"] in ("refunds", "pytest")]
    assert {name: n for name, n in replay["logs"].items() if n} == {"replayed": len(runs)}
    assert not any(attempt["afterTheFact"] for each in runs for attempt in each["attempts"])

    def counted(task, outcome):
        return [each["attempts"][0]["items"][outcome] for each in runs if each["task"] == task]

    assert counted("refunds", "pass") == [night.scores.count("C") for night in NIGHTS]
    assert counted("refunds", "fail") == [night.scores.count("I") for night in NIGHTS]
    assert counted("pytest", "fail") == [n.failing_tests for n in NIGHTS if n.runs_tests]
    with Ledger("evidence.jsonl") as ledger:
        for night, (said, policy) in zip(NIGHTS, verdicts, strict=True):
            Path("then.toml").write_text(policy)
            place = {"head": said["head"], "now": said["at"]}
            again = commands.currency(ledger, f"bot@{night.version}", "then.toml", **place)
            assert again.reliable == (not night.teams_objection), night
            assert again.json["requirements"] == said["requirements"], night


def test_every_night_gets_the_verdict_that_it_deserves(kya, clock, monkeypatch):
    kya("init")
    verdicts = []
    for night in NIGHTS:
        clock.advance(DAY)
        if night.number == ROTATES_ON:
            rotate_keys(kya, monkeypatch)
        record(kya, night, later(clock(), SECOND))
        clock.advance(60 * SECOND)
        kya("mirror", ".kya", "copy")
        if night.number == 1:
            set_up(kya, "kya.toml", "gate.pin", "0.8")
            set_up(kya, "mine.toml", "mine.pin", "0.9", *COPY)
        if night.number == CUSTOMER_VETS_ON:
            kya("policy", "trust", "mine.toml", ".kya/keys/ci-2.pub", "--role", "self", *COPY)
        said = gate(kya, night, "kya.toml", "gate.pin", night.teams_objection)
        gate(kya, night, "mine.toml", "mine.pin", night.customers_objection, *COPY)
        verdicts.append((said, Path("kya.toml").read_text()))
    audit(kya, verdicts)
