"""Easier questions are another test, however a run comes in."""

from pathlib import Path

import pytest

from tests.commands.operations.imports.made_logs import (
    BEFORE,
    NOW,
    imported,
    inspect,
    junit,
    triggers,
    verdict,
)

__all__ = ["imported"]


@pytest.fixture
def plan(kya, imported):
    def run(like, *flags, code=0):
        words = "campaign", "plan", "--agent", "bot", "--like", like, *flags, *BEFORE, "--json"
        return kya(*words, code=code).json

    return run


def test_an_easy_set_meets_no_policy_for_the_hard_one(kya, imported):
    hard = imported(inspect("hard"), "--agent-version", "1")
    easy = imported(inspect("easy", asks="easy"), "--agent-version", "2")
    again = imported(inspect("again"), "--agent-version", "3")
    assert verdict(kya, again, hard["files"]["policy"])["reliable"]
    assert not verdict(kya, easy, hard["files"]["policy"])["reliable"]
    assert hard["questions"] == again["questions"] != easy["questions"]
    assert "it asks other questions" in easy["notes"][-1]
    assert "kya policy accept FILE --subject bot@2" in easy["notes"][-1]


def test_an_easy_set_fills_no_plan_for_the_hard_one(imported, plan):
    campaign = "--campaign", plan(inspect("like"))["campaign"]
    refused = imported(inspect("easy", asks="easy"), *campaign, code=1)
    assert "it asks other questions" in refused["error"]["message"]
    assert imported(inspect("hard"), *campaign)["checks"] == {"refund_guard:match": "pass"}


def test_a_run_that_broke_off_ends_its_attempt_and_passes_nothing(kya, imported, plan):
    campaign = plan(inspect("like"), "--pass-rate", "1/3")["campaign"]
    broken = imported(inspect("easy", asks="easy", until=3), "--campaign", campaign)
    assert (broken["counts"]["pass"], broken["checks"]) == (3, {"refund_guard:match": "error"})
    kya("policy", "set", broken["files"]["policy"], "--max-adverse-runs", "5")
    assert not verdict(kya, broken)["reliable"]
    summary = kya("campaign", "summary", campaign, "--json", code=None).json
    assert (summary["closed"], summary["counts"]["errored"]) == (True, 1)
    retry = inspect("retry", asks="easy", series="easy")
    assert "other questions" in imported(retry, "--campaign", campaign, code=1)["error"]["message"]


def test_its_retry_with_the_planned_questions_joins_it(imported, plan):
    campaign = "--campaign", plan(inspect("like"))["campaign"]
    imported(inspect("broken", until=2), *campaign)
    retry = imported(inspect("retry", series="broken"), *campaign)
    assert (retry["status"], retry["attempt"]) == ("retried", "a-001+1")


def test_without_a_plan_a_retry_joins_if_it_asks_what_was_last_asked(kya, imported):
    first = imported(inspect("yesterday", hour=15))
    broken = imported(inspect("broken", until=2))
    retry = imported(inspect("retry", series="broken", hour=17))
    assert (retry["status"], retry["campaign"]) == ("retried", broken["campaign"])
    assert first["files"] == broken["files"] == retry["files"]
    summary = kya("campaign", "summary", retry["campaign"], "--json").json
    assert summary["executions"]["total"] == 9


@pytest.mark.parametrize("hard_until", [None, 2])
def test_breaking_off_and_retrying_passes_no_easy_set(kya, imported, hard_until):
    policy = imported(inspect("hard", until=hard_until), "--agent-version", "1")["files"]["policy"]
    kya("policy", "set", policy, "--max-adverse-runs", "5")
    broken = imported(inspect("easy", asks="easy", until=2), "--agent-version", "2")
    retry = imported(inspect("retry", asks="easy", series="easy"), "--agent-version", "2")
    assert retry["campaign"] != broken["campaign"]
    assert any("a campaign of its own" in note for note in retry["notes"])
    assert not verdict(kya, retry, policy)["reliable"]


def test_an_interrupted_test_run_ends_its_planned_attempt(kya, imported, plan):
    campaign = plan(junit("like.xml", {"a": "pass", "b": "pass", "c": "pass"}))["campaign"]
    log = Path(junit("run.xml", {"a": "error"}, hour=13))
    log.write_text(log.read_text().replace("<error/>", '<error message="collection failure"/>'))
    result = imported(log, "--campaign", campaign)
    assert result["checks"] == {"tests": "error"}
    assert "adverse-history" in triggers(kya, result)
    assert kya("replay", result["head"], *NOW, "--json").json["complete"]


def test_no_plan_is_made_from_part_of_a_set(plan):
    assert "reached its end" in plan(inspect("broken", until=2), code=1)["error"]["message"]
