"""What an import leaves open stays as it was for the task's last run."""

from dataclasses import replace
from fractions import Fraction

import pytest

from kya.commands.operations.imports.choices import ImportChoices
from kya.projections.campaigns.receipt_terms import Precedent, ReceiptTerms
from tests.projections.campaigns.support import logged, scored

HALF, OPEN = Fraction(1, 2), ReceiptTerms()
MATCH, TONE = ReceiptTerms(scorers=["match"]), ReceiptTerms(scorers=["tone"])


def scored_by(*scorers):
    return logged(results=[scored(scorer=name) for name in scorers])


@pytest.mark.parametrize(
    ("last", "given", "scorers", "expected"),
    [
        (OPEN, OPEN, ["match", "tone"], OPEN),
        (ReceiptTerms(HALF), OPEN, ["match", "tone"], ReceiptTerms(HALF)),
        (ReceiptTerms(HALF), ReceiptTerms(1), ["match", "tone"], ReceiptTerms(1)),
        (MATCH, OPEN, ["match", "tone"], MATCH),
        (MATCH, TONE, ["match", "tone"], TONE),
        (MATCH, OPEN, ["match"], OPEN),
        (MATCH, OPEN, ["tone"], OPEN),
        (ReceiptTerms(pass_score=HALF), OPEN, ["tone"], replace(OPEN, pass_scores={"tone": HALF})),
    ],
)
def test_open_terms_follow_the_last_runs(last, given, scorers, expected):
    _, evaluator = ImportChoices(terms=last).judged(scored_by("match", "tone"))
    assert given.following(Precedent(evaluator), scored_by(*scorers)) == expected


def test_no_choice_of_scorers_is_read_into_a_run_that_took_all_or_had_none():
    _, of_all = ImportChoices().judged(scored_by("match"))
    nameless = replace(scored(), scorer=None, rule="it passes")
    _, of_none = ImportChoices().judged(logged(results=[nameless]))
    for last in (Precedent(of_all, took_every_scorer=True), Precedent(of_none)):
        assert OPEN.following(last, scored_by("match", "tone")) == OPEN


def test_a_given_threshold_is_for_every_scorer():
    kept = ReceiptTerms(pass_scores={"tone": HALF})
    assert (kept.threshold("tone"), replace(kept, pass_score=1).threshold("tone")) == (HALF, 1)
