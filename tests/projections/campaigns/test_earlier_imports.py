"""What becomes of a log of which the ledger has already seen the run, or another of its series."""

import pytest

from kya.commands import Run
from kya.ledger import RefusedError
from kya.ledger.format.times import DAY, later
from kya.projections.campaigns.agent_runs import agent_needs, known_runs
from tests.ledger.support import hashed
from tests.projections.campaigns.support import (
    BEGAN,
    BROKEN,
    logged,
    origin_of,
    record,
    record_in_lists,
)
from tests.world import PASSING

OWN_WORD, RETRY = {"size_is_own_word": True}, {"run": "retry"}
UNMARKED = {"executions": ""}
RENAMED = {"run": "new", "series": "new", "former_run": "run"}


def fate(world, run, **choices):
    found = record(world, run, **choices)
    return "corrected" if found.new_campaign and found.new_campaign.misread else found.status


@pytest.mark.parametrize(
    ("first", "again", "expected"),
    [
        (logged(), logged(**RETRY), "imported"),
        (logged(), logged("C"), "imported"),
        (logged(), logged(questions=hashed("easy")), "imported"),
        (logged(), logged(questions=None), "repeated"),
        (logged(), logged(**BROKEN), "repeated"),
        (logged(), logged("C_", **BROKEN), "repeated"),
        (logged(), logged(**BROKEN, **OWN_WORD), "imported"),
        (logged("CCC"), logged("C_", **BROKEN), "imported"),
        (logged(**UNMARKED), logged("CI", **UNMARKED, **BROKEN), "conflict"),
        (logged(), logged("C_"), "conflict"),
        (logged(), logged("CI", **BROKEN), "conflict"),
        (logged(), logged("C-", **BROKEN), "conflict"),
        (logged("C_"), logged(), "conflict"),
        (logged("C_", **BROKEN), logged(**BROKEN), "retried"),
        (logged(**BROKEN), logged(), "retried"),
        (logged(**BROKEN), logged(**OWN_WORD), "repeated"),
        (logged("CI"), logged(task_digest=hashed("other options")), "imported"),
        (logged("CI"), logged(format="other"), "imported"),
        (logged("CI"), logged(**RETRY), "conflict"),
        (logged("CI", executions="x"), logged("CI", executions="x", **RETRY), "imported"),
        (logged("CI", **UNMARKED), logged(**UNMARKED), "conflict"),
        (logged("CI", **UNMARKED), logged(**UNMARKED, **RETRY), "imported"),
        (logged("CI", **UNMARKED), logged("CCC", **UNMARKED), "imported"),
    ],
)
def test_after_an_import(world, first, again, expected):
    record(world, first)
    assert fate(world, again) == expected


@pytest.mark.parametrize(
    ("first", "again", "expected"),
    [
        (logged(), logged(ids="other{}"), "repeated"),
        (logged(), logged(**RETRY), "imported"),
        (logged(), logged("C"), "corrected"),
        (logged("!I"), logged("I!"), "corrected"),
        (logged(), logged(**BROKEN), "corrected"),
        (logged(), logged("C_", **BROKEN), "repeated"),
        (logged("CI"), logged("CI", **BROKEN, **OWN_WORD), "repeated"),
        (logged("C_", **BROKEN), logged(), "imported"),
        (logged("C_", **BROKEN), logged("CCC"), "corrected"),
        (logged("C_", **BROKEN), logged("IC"), "corrected"),
        (logged("I"), logged("C"), "conflict"),
        (logged("!"), logged("c"), "conflict"),
        (logged("c"), logged("i"), "corrected"),
        (logged(), logged(at=later(BEGAN, -3 * DAY)), "repeated"),
        (logged(), logged(at=None, **RENAMED), "repeated"),
        (logged(), logged(at=later(BEGAN, -2 * DAY), **RENAMED), "repeated"),
        (logged(), logged(at=later(BEGAN, -2 * DAY - 1), **RENAMED), "corrected"),
    ],
)
def test_after_an_import_by_the_first_release(world, first, again, expected):
    record_in_lists(world, first)
    assert fate(world, again) == expected


def test_lists_under_a_newer_evaluator_are_not_the_first_releases(world):
    record_in_lists(world, logged(), kind=lambda evaluator: evaluator)
    assert fate(world, logged("CI")) == "conflict"


def test_a_conflict_names_scores_where_outcomes_do_not_show_it(world):
    record(world, logged("C55C"))
    said = ["1 became 0.9", "0.5 became 1", "0.5 became error", "pass became fail"]
    assert [each.split(": ")[1] for each in record(world, logged("PC!I")).conflicts] == said


def test_another_build_may_continue_a_series_only_with_its_own_executions(world):
    record(world, logged("C_", **BROKEN))
    with pytest.raises(RefusedError, match="it copies results"):
        record(world, logged(**RETRY), version="2")
    assert fate(world, logged("C_C", executions="y{}", **RETRY), version="2") == "imported"


def test_an_ending_that_is_of_no_log_or_broke_the_rules_claims_no_run(world):
    record(world, logged(run="other", series="other"))
    ending = {**world.latest("attempt-end").payload, "imported": origin_of(logged())}
    world.append(ending, {**ending, "attemptId": "a-009"}, {**ending, "campaign": hashed("none")})
    writer = world.writer(world.plan(2))
    for origin in (None, origin_of(logged())):
        writer.finish(writer.start().attempt, Run(PASSING, imported=origin))
    assert fate(world, logged()) == "imported"


def test_known_runs_are_the_imports_of_one_format(world):
    world.run()
    record(world, logged())
    record(world, logged(format="junit", run="tests"))
    found = known_runs(world.ledger.view(agent_needs("bot")), "bot", "junit")
    assert [each.run for each in found] == ["tests"]
