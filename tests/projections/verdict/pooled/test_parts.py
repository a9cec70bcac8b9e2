"""Tests that ran in parts, at the edges of the rule."""

import pytest

from kya.ledger.format.times import DAY, later
from kya.projections.campaigns.task_results import ItemResult
from tests.ledger.support import NOW
from tests.projections.verdict.pooled.test_edges import BROKEN, CORRECTED, OUTCOMES, pool, run

MET, UNFINISHED, TOO_FEW = ("met", None), ("absent", "unfinished"), ("absent", "total-items")
UNIT = {"unit::a": "C", "unit::b": "C", "unit::c": "C"}


def suite(marks, days_ago=1, **members):
    items = [ItemResult(name, OUTCOMES[mark]) for name, mark in marks.items()]
    return run("", days_ago, results={"items": items, "are_tests": True}, **members)


def with_unit(*runs, **terms):
    return pool(suite(UNIT), *runs, **{"minItems": 3, **terms})


@pytest.mark.parametrize(
    ("name", "mark", "ending", "outcome"),
    [
        ("pkg.slow.Suite::a", "!", {}, MET),
        ("pkg.slow.Suite::b", "!", {}, UNFINISHED),
        ("pkg.slow.Suite::b", "-", BROKEN, UNFINISHED),
        ("pkg.slow.Suite::initializationError", "!", BROKEN, MET),
        ("pkg.slow.Other::initializationError", "!", BROKEN, UNFINISHED),
        ("pkg.slow", "!", BROKEN, MET),
        ("pkg.slow", "-", {}, MET),
        ("pkg.slo", "!", BROKEN, UNFINISHED),
        ("plain", "!", BROKEN, UNFINISHED),
    ],
)
def test_what_another_part_makes_up_for(name, mark, ending, outcome):
    again = suite({"pkg.slow.Suite::a": "C", "plain.name": "C"})
    assert with_unit(suite({name: mark}, 2, **ending), again).outcome == outcome


def test_a_corrected_run_makes_up_for_nothing():
    assert with_unit(suite({"a": "!"}), suite({"a": "C"}, **CORRECTED)).outcome == UNFINISHED


def test_errors_that_the_rate_has_weighed_are_not_open():
    marks = {**UNIT, "slow::a": "!"}
    assert with_unit(suite(marks)).outcome == with_unit(suite(marks, **CORRECTED)).outcome == MET


def test_only_runs_that_the_policy_takes_are_looked_at():
    assert with_unit(suite({"a": "!"}, by="reviewer"), by="self").outcome == MET
    assert with_unit(suite({"a": "C"}, by="reviewer"), by="self", totalItems=4).outcome == TOO_FEW


def test_an_evals_outage_clears_although_it_drew_other_items():
    assert pool(run("CC"), run("!!!!", 2, **BROKEN)).outcome == MET


@pytest.mark.parametrize(("total", "outcome"), [(4, MET), (5, TOO_FEW)])
def test_an_item_counts_once_towards_the_total(total, outcome):
    assert with_unit(suite({"unit::a": "C", "b": "C"}), totalItems=total).outcome == outcome


def test_to_lack_a_part_is_not_to_fall_short():
    assert not with_unit(suite({"unit::a": "I"}), totalItems=4).fell_short


@pytest.mark.parametrize(
    ("others", "total", "days_left"),
    [
        ([], 4, 25),
        ([], 3, 29),
        ([suite({"slow::a": "!"}, 3)], 1, 25),
        ([suite({"slow::a": "!"}, 5)], 1, 29),
        ([suite({"slow::a": "!"}, 7)], 1, 29),
    ],
)
def test_a_yes_lapses_when_a_part_that_it_needs_ages_out(others, total, days_left):
    found = with_unit(suite({"slow::a": "C"}, 5), *others, totalItems=total)
    assert found.met_until() == later(NOW, days_left * DAY)
