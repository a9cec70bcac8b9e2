"""What an attempt observed, whichever records hold it."""

import pytest

from kya.projections.campaigns.items import execution_mark
from kya.projections.campaigns.task_results import task_results
from tests.projections.campaigns.support import (
    account_of,
    logged,
    plan_for,
    record,
    record_in_lists,
)


def results_of(world, campaign):
    account = account_of(world, campaign)
    [found] = task_results(account, account.attempt("a-001"))
    return found


@pytest.mark.parametrize(
    ("own_word", "is_planned", "expected"),
    [(True, False, True), (True, True, False), (False, False, False)],
)
def test_a_tables_size_is_its_own_word_unless_a_plan_fixed_it(
    world, own_word, is_planned, expected
):
    run = logged(size_is_own_word=own_word)
    campaign = record(world, run, campaign=plan_for(world, run) if is_planned else None).campaign
    found = results_of(world, campaign)
    assert (found.size_is_own_word, found.are_tests) == (expected, False)


@pytest.mark.parametrize("is_late", [False, True])
@pytest.mark.parametrize(("log_format", "absent"), [("junit", "skipped"), ("inspect", "missing")])
def test_only_a_list_of_tests_has_skips_and_no_plan_of_its_own(world, log_format, absent, is_late):
    run = logged("C_", format=log_format)
    found = results_of(world, record_in_lists(world, run, is_late=is_late))
    expected = [("pass", execution_mark("x0")), (absent, None)]
    assert [(each.outcome, each.execution) for each in found.items] == expected
    assert found.size_is_own_word == (is_late and log_format == "junit")


def test_a_table_of_tests_says_so_and_checks_are_of_their_profiles_task(world):
    assert results_of(world, record(world, logged(format="junit")).campaign).are_tests
    assert results_of(world, world.run()).task == "checks"
