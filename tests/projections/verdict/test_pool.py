"""The pooled rule, over logs that are imported as a user would."""

from pathlib import Path

import pytest

from kya import commands
from kya.ledger import RefusedError
from kya.ledger.format.times import DAY, HOUR, later
from tests.ledger.support import key
from tests.logs import inspect_log, junit_log
from tests.requirements import policy_of, requiring

TRUSTED = {key("assessor").public: "self", key("reviewer").public: "independent"}


class Nights:
    def __init__(self, world, folder):
        self.world, self._folder = world, folder

    def _record(self, write, by, version):
        self.world.wait(HOUR)
        log = write(self._folder / "log", later(self.world.clock(), -1000))
        named = {"agent": "bot", "agent_version": version, "key": key(by)}
        return commands.import_log(self.world.ledger, Path(log), **named)

    def run(self, passed, scored=50, *, by="assessor", version="1", scores=None, **members):
        scores = scores or "C" * passed + "I" * (scored - passed)
        members = {"planned": max(50, len(scores)), **members}
        return self._record(lambda *at: inspect_log(*at, scores, **members), by, version)

    def tests(self, **counts):
        return self._record(lambda *at: junit_log(*at, **counts), "assessor", "1")

    def ask(self, *requirements, now=None, **members):
        policy = policy_of(TRUSTED, *(requirements or [requiring()]), **members)
        return self.world.currency(policy, "bot@1", now=now)

    def first(self, **terms):
        return self.ask(requiring(**terms)).json["requirements"][0]


@pytest.fixture
def nights(world, tmp_path):
    return Nights(world, tmp_path)


@pytest.mark.parametrize(
    ("runs", "status", "cause", "passed", "counted"),
    [
        ([(41, 50)], "unmet", "rate", 41, 50),
        ([(41, 50), (46, 50)], "met", None, 87, 100),
        ([(20, 50), (50, 50), (50, 50)], "unmet", "rate", 120, 150),
        ([(47, 50)] * 10 + [(34, 50)], "unmet", "collapse", 504, 550),
        ([(47, 50)] * 10 + [(35, 50)], "met", None, 505, 550),
        ([(4, 4), (45, 50)], "met", None, 45, 50),
        ([(2, 12), (45, 50)], "unmet", "rate", 47, 62),
        ([(2, 12)], "absent", "no-whole-run", 2, 12),
        ([(47, 50)] * 10 + [(34, 50), (41, 49)], "unmet", "collapse", 545, 599),
    ],
)
def test_runs_are_pooled(nights, runs, status, cause, passed, counted):
    for run in runs:
        nights.run(*run)
    verdict = nights.ask()
    [found] = verdict.json["requirements"]
    assert (found["status"], found["pool"]["cause"]) == (status, cause)
    assert (found["passed"], found["counted"]) == (passed, counted)
    assert (verdict.reliable, verdict.triggers) == (status == "met", [])
    assert found["pool"]["tookRerun"] == (runs == [(41, 50), (46, 50)])


@pytest.mark.parametrize(
    ("runs", "status", "evidence"), [(1, "undecided", 4.31), (3, "met", 137.6)]
)
def test_confidence_grows_with_every_run(nights, runs, status, evidence):
    for _ in range(runs):
        nights.run(47)
    found = nights.first(confidence="19/20")
    assert found["status"] == status
    assert float(found["pool"]["evidence"]) == pytest.approx(evidence, abs=0.005)


def test_correcting_the_middling_runs_adds_no_confidence(nights):
    for passed in (47, 47, 43, 43, 43):
        nights.run(passed)
        if passed == 43:
            nights.world.correct(nights.world.latest("attempt-end").seq)
    found = nights.first(confidence="19/20")
    assert (found["status"], found["passed"], found["counted"]) == ("undecided", 94, 100)


def test_an_error_in_a_whole_run_is_no_pass(nights):
    nights.run(0, scores=["C"] * 42 + [None] * 8)
    assert nights.first()["status"] == "unmet"


def test_one_failure_of_an_item_that_must_pass_is_a_no_even_in_a_harmless_run(nights):
    nights.run(50)
    assert nights.first(mustPass=["item-0*"])["status"] == "met"
    nights.run(0, scores="I" + "C" * 30)
    assert nights.first()["status"] == "met"
    found = nights.first(mustPass=["item-0*"])
    assert (found["status"], found["pool"]["mustPassFailed"]) == ("unmet", ["item-00"])


@pytest.mark.parametrize(
    ("terms", "flaw"),
    [
        ({"minItems": 51}, "too-few"),
        ({"questions": "0" * 64}, "questions"),
        ({"mustPass": ["inject-*"]}, "must-pass-absent"),
        ({"planned": True}, "unplanned"),
    ],
)
def test_a_run_that_misses_a_condition_is_not_whole(nights, terms, flaw):
    nights.run(50)
    found = nights.first(**terms)
    assert (found["status"], found["pool"]["runList"][0]["flaws"]) == ("absent", [flaw])


def test_skips_leave_the_denominator_only_where_the_policy_allows(nights):
    nights.tests(skipped=["test_gpu"])
    strict = nights.first(task="pytest", passRate="1")
    assert strict["status"] == "absent" and "test_gpu" in strict["notPassed"][0]["id"]
    allowed = nights.first(task="pytest", passRate="1", maySkip=["*test_gpu*"])
    assert (allowed["status"], allowed["passed"], allowed["counted"]) == ("met", 3, 3)


def test_an_edited_pass_is_no_pass_unless_edits_are_allowed(nights):
    edited = {"value": "C", "history": [{"value": "I"}, {"value": "C"}]}
    nights.run(0, scores=["C"] * 40 + [edited] * 10)
    assert (nights.first()["status"], nights.first(allowEdits=True)["status"]) == ("unmet", "met")


def test_a_labs_pass_outlives_the_vendors_nights_and_ignores_them(nights):
    nights.run(48, by="reviewer")
    nights.world.wait(60 * DAY)
    nights.run(30)
    lab = requiring(by="independent", maxAgeSeconds=90 * 86_400)
    verdict = nights.ask(lab)
    assert verdict.reliable and verdict.json["requirements"][0]["pool"]["runsLeftOut"] == 1
    assert not nights.ask(lab, now=verdict.json["validUntil"], maxHeadAgeSeconds=10**7).qualified


def test_a_correction_clears_nothing_and_a_waiver_is_printed(nights):
    nights.run(0, scores=["C"] * 30 + [None] * 20)
    ending = nights.world.latest("attempt-end")
    nights.run(45)
    nights.world.correct(ending.seq)
    assert nights.first()["status"] == "unmet"
    waived = nights.ask(waivers=[{"record": ending.record_digest, "reason": "an outage"}])
    assert waived.reliable and [each["waiver"] for each in waived.json["waived"]] == ["an outage"]


def test_an_abandoned_attempt_triggers_and_an_errored_one_does_not(nights):
    nights.run(50)
    writer = nights.world.writer(nights.world.plan(2))
    writer.error(writer.start().attempt, "the sandbox died")
    assert nights.ask().reliable
    writer.abandon("a-002", "never mind")
    assert nights.ask().triggers == ["adverse-history"]


def test_other_tasks_and_other_builds_are_listed_and_decide_nothing(nights):
    nights.run(10, version="0")
    nights.run(50)
    nights.tests(failed=1)
    verdict = nights.ask()
    [other] = verdict.json["otherTasks"]
    assert (other["task"], other["passed"], other["counted"]) == ("pytest", 3, 4)
    assert (verdict.reliable, verdict.json["otherBuildsFellShort"]) == (True, 1)


def test_a_policy_for_another_agent_or_for_nothing_is_refused(nights):
    nights.run(50)
    with pytest.raises(RefusedError, match="for the agent other"):
        nights.ask(agent="other")
    with pytest.raises(RefusedError, match="requires nothing"):
        nights.world.currency(policy_of(TRUSTED), "bot@1")
