"""A new run, a new build, an incident and a slip of the hand each lead to a next step."""

import re
import shlex
from pathlib import Path

import pytest

from kya.ledger.format.times import DAY, later, system_clock
from kya.projections.verdict.triggers import WAYS_OUT
from tests.samples import recent

FILES = ".kya/agents/bot"
GATE = "check", "--subject", f"{FILES}/manifest.json", "--policy", f"{FILES}/policy.json"
BY_NAME = "currency", "--policy", f"{FILES}/policy.json", "--subject"


@pytest.fixture(autouse=True)
def first_day(kya):
    Path("run.json").write_text(recent("inspect-mixed.json"))
    kya("init")
    kya("import", "run.json", "--agent", "bot", "--agent-version", "1", "--pass-rate", "0.6")
    Path("head.txt").write_text(kya("head").out)
    kya("pin", "--out", "my.pin")


@pytest.fixture
def other_checks(kya):
    """A second build, which passes another test suite."""
    Path("junit.xml").write_text(recent("junit-mixed.xml"))
    kya("import", "junit.xml", "--agent", "bot", "--agent-version", "2", "--pass-rate", "0.1")


def advised(text, start, **words):
    """Return the command that the text advises, with its placeholders filled in."""
    (command,) = re.findall(rf"`kya ({start}[^`]*)`", text)
    return [words.get(word, word) for word in shlex.split(command)]


def test_a_forgotten_pass_rate_records_no_failure(kya):
    again = "import", "run.json", "--agent", "bot", "--agent-version", "1"
    assert "keep the task's earlier --pass-rate 3/5" in kya(*again).out
    assert kya("head").out == Path("head.txt").read_text()
    kya(*again, "--pass-rate", "1")
    assert kya(*again, "--json").json["status"] == "repeated"


def test_another_task_or_agent_starts_from_the_default_rate(kya):
    Path("junit.xml").write_text(recent("junit-mixed.xml"))
    for log, agent in [("junit.xml", "bot"), ("run.json", "other")]:
        assert kya("import", log, "--agent", agent, "--json").json["passRate"] == "1"


def test_a_name_never_falls_back_to_a_build_that_fits_the_policy(kya, other_checks):
    said = kya(*BY_NAME, "bot", code=2).out
    assert said.startswith("bot@2: not reliable") and "no run of this build" in said
    assert "newer build: bot@2" in kya(*BY_NAME, "bot@1").out


def test_a_policy_moves_to_other_checks_as_advised(kya, other_checks):
    asked = *BY_NAME, f"{FILES}/manifest-2.json"
    said = kya(*asked, code=2).out
    kya(*advised(said, "policy set", FILE=f"{FILES}/profile-2.json"))
    assert kya(*asked, "--json").json["reliable"]


def test_an_incident_is_cleared_as_advised(kya):
    about = "--subject", "bot", "--details", "text"
    kya("incident", "report", "--id", "I1", "--severity", "high", *about)
    kya("key", "new", "reviewer")
    kya("incident", "resolve", "I1", "--key", "reviewer", *about)
    kya(*advised(kya(*GATE, "--pin", "my.pin", code=2).out, "policy trust", KEY="reviewer"))
    assert "Ways out" not in kya(*GATE, "--pin", "my.pin").out


def test_a_stale_head_is_allowed_as_advised(kya):
    asked = *GATE, "--pin", "my.pin", "--now", later(system_clock(), 2 * DAY)
    kya(*advised(kya(*asked, code=2).out, "policy set", DURATION="3d"))
    kya(*asked)


def test_an_unpinned_gate_is_pinned_as_advised(kya):
    kya(*advised(kya(*GATE, code=2).out, "pin", HEAD="head.txt"))
    assert "Next" not in kya(*GATE, "--pin", "gate.pin").out


def test_each_way_out_is_for_a_documented_trigger():
    manual = (Path(__file__).parents[3] / "docs/reference/triggers.md").read_text()
    assert [name for name in WAYS_OUT if f"`{name}`" not in manual] == []


def test_an_auditor_hears_of_events_after_the_head(kya):
    before = kya("replay", "head.txt")
    assert (before.err, "vouches" in kya("audit", "--head", "head.txt").out) == ("", False)
    kya("incident", "report", "--subject", "bot", "--severity", "high", "--details", "text")
    after = kya("replay", "head.txt")
    assert (after.out, "2 event(s) after this head" in after.err) == (before.out, True)
    assert "none of the events after event 12" in kya("audit", "--head", "head.txt").out


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("head --pin head.txt", "that is a head"),
        ("audit --head my.pin", "a pin, which goes after --pin"),
        ("audit --head run.json", "a file that holds none"),
        ("import rn.json --agent bot", "did you mean run.json?"),
        (f"policy show {FILES}/polcy.json", f"did you mean {FILES}/policy.json?"),
        ("policy show nowhere/policy.json", "check the path"),
        ("import .kya --agent bot", "it is a folder that holds no"),
        ("verify sent.jsonl", "kya audit --ledger sent.jsonl"),
    ],
)
def test_a_wrong_file_gets_advice(kya, typed, advice):
    kya("export", "--out", "sent.jsonl")
    assert advice in kya(*typed.split(), code=1).err
