"""Which runs one evaluator stands for, and how it says what differs."""

from fractions import Fraction

import pytest

from kya.projections.campaigns.evaluators import PassRateEvaluator, ScoreRule
from tests.ledger.support import hashed
from tests.projections.campaigns.support import BROKEN, as_v1, logged, scored

OTHER = hashed("other")
CUT = {**BROKEN, "questions": None}


def evaluator(*marks, rate=1, **members):
    return PassRateEvaluator.of(logged(*marks, **members), Fraction(rate))


def test_only_a_whole_junit_run_keeps_the_first_releases_evaluator():
    found = evaluator(format="junit"), evaluator(format="junit", **BROKEN), evaluator()
    assert [each.is_v1 for each in found] == [True, False, False]
    assert (evaluator().questions, ScoreRule.parse("it passes")) == (
        logged().questions,
        (None, None),
    )


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (evaluator("C", task_digest=OTHER), True),
        (evaluator(task="renamed"), True),
        (evaluator("C", task="renamed"), False),
        (evaluator(task="renamed", task_digest=OTHER), False),
        (evaluator(format="other"), False),
    ],
)
def test_one_task_has_one_name_or_the_same_checks(other, expected):
    assert evaluator().is_of_same_task(other) == expected


@pytest.mark.parametrize(
    ("marks", "completed", "expected"),
    [("C5", True, "abstain"), ("C5", False, "error"), ("5", True, "error"), ("CI", False, "fail")],
)
def test_only_the_whole_planned_run_abstains(marks, completed, expected):
    found = scored(marks)
    terms = "match", found.population, found.counts
    assert evaluator().outcome_of_scores(*terms, completed=completed) == expected


@pytest.mark.parametrize(
    ("run", "said"),
    [
        (logged(**CUT), None),
        (logged("C", size_is_own_word=True, **CUT), None),
        (logged("C", **CUT), "it has 1 item(s)"),
        (logged(task="other", **CUT), "its task is other"),
        (logged(results=[scored(scorer="tone")], **CUT), "where tone is"),
        (logged(questions=None), "only one of the two"),
        (logged(questions=OTHER, **BROKEN), "other questions"),
        (logged(task_digest=OTHER), "another version"),
    ],
)
def test_a_plan_is_filled_by_its_own_run_or_a_part_that_broke_off(run, said):
    found = evaluator().why_not_filled_by(run, PassRateEvaluator.of(run, Fraction(1)))
    assert said in found if said else found is None


@pytest.mark.parametrize(
    ("earlier", "said"),
    [
        (evaluator(), None),
        (as_v1(evaluator()), "covers the questions"),
        (as_v1(evaluator(rate="1/2")), "its passRate is 1, not 1/2"),
        (evaluator(questions=None), "only one of the two"),
    ],
)
def test_a_change_since_the_last_run_is_named(earlier, said):
    found = evaluator().change_since(earlier)
    assert said in found if said else found is None


def test_a_run_that_broke_off_takes_the_questions_of_its_own_evaluator_alone():
    assert evaluator(**CUT).assuming_questions([evaluator(rate="1/2"), evaluator()]) == evaluator()
