"""The test behind `kya diff`, against SciPy and statsmodels, and by seeded simulation."""

import random
from fractions import Fraction

import pytest

from kya.projections.answers.changes.stratified import (
    Stratum,
    breaks_to_notice,
    compare,
    margin_of_change,
    significant,
)
from kya.projections.answers.changes.stratified import Tested as Outcome

tables = pytest.importorskip("statsmodels.stats.contingency_tables", reason="needs statsmodels")
multitest = pytest.importorskip("statsmodels.stats.multitest", reason="needs statsmodels")
stats = pytest.importorskip("scipy.stats", reason="needs SciPy")


def drawn(rng, old_rates, new_rates, old_runs, new_runs):
    def passes(rate, runs):
        return sum(rng.random() < rate for _ in range(runs))

    return [
        Stratum(passes(old, old_runs), old_runs, passes(new, new_runs), new_runs)
        for old, new in zip(old_rates, new_rates, strict=True)
    ]


def as_table(each):
    old, new = each.old_passed, each.new_passed
    return [[old, each.old - old], [new, each.new - new]]


@pytest.mark.parametrize(("broke", "mended"), [(1, 0), (6, 0), (8, 1), (3, 12), (5, 5), (190, 150)])
def test_one_run_each_is_mcnemars_exact_test(broke, mended):
    strata = [Stratum(1, 1, 0, 1)] * broke + [Stratum(0, 1, 1, 1)] * mended
    tested = compare([*strata, Stratum(1, 1, 1, 1), Stratum(0, 1, 0, 1)])
    assert tested.p == pytest.approx(tables.mcnemar([[1, broke], [mended, 1]]).pvalue, rel=1e-5)
    assert tested.has_fallen == (broke > mended)


@pytest.mark.parametrize("seed", range(8))
def test_small_counts_follow_the_sum_of_scipys_hypergeometrics(seed):
    import numpy

    rng = random.Random(seed)
    strata = drawn(rng, [0.8] * 20, [0.65] * 20, rng.randint(1, 30), rng.randint(1, 6))
    chances = [1.0]
    for each in strata:
        own = stats.hypergeom.pmf(range(each.new + 1), each.size, each.passed, each.new)
        chances = numpy.convolve(chances, own)
    seen = sum(each.new_passed for each in strata)
    expected = min(1, 2 * min(chances[: seen + 1].sum(), chances[seen:].sum()))
    assert compare(strata).p == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_large_counts_follow_statsmodels_cochran_mantel_haenszel(seed):
    strata = drawn(random.Random(seed), [0.6] * 400, [0.54] * 400, 5, 3)
    theirs = tables.StratifiedTable(list(map(as_table, strata))).test_null_odds(correction=True)
    assert compare(strata).p == pytest.approx(theirs.pvalue, rel=1e-5)


def test_tasks_are_judged_together_as_by_holm():
    rng = random.Random(1)
    for _ in range(20):
        ps = [rng.random() * 0.06 for _ in range(rng.randint(1, 5))]
        rejected = multitest.multipletests(ps, 0.05, "holm")[0]
        tests = {place: Outcome(p, True, True) for place, p in enumerate(ps)}
        assert significant(tests) == {place for place in tests if rejected[place]}


def false_alarms(trials, old_runs, new_runs):
    """Five tasks that did not change, whose items differ in difficulty."""
    rng, alarms = random.Random(17), 0
    for _ in range(trials):
        rates = [[rng.betavariate(4.5, 0.5) for _ in range(50)] for _ in range(5)]
        tests = (compare(drawn(rng, each, each, old_runs, new_runs)) for each in rates)
        alarms += bool(significant(dict(enumerate(tests))))
    return alarms / trials


def power(trials, runs):
    """One task of 50 items that each pass nine times in ten, of which eight break."""
    rng, rates = random.Random(17), ([0.9] * 50, [0] * 8 + [0.9] * 42)
    tests = (compare(drawn(rng, *rates, runs, runs)) for _ in range(trials))
    return sum(each.has_fallen and bool(significant({0: each})) for each in tests) / trials


@pytest.mark.parametrize("runs", [(1, 1), (4, 4), (20, 1)])
def test_false_alarms_over_all_tasks_stay_below_one_in_twenty(runs):
    assert false_alarms(300, *runs) <= 0.05


def test_four_runs_find_eight_broken_items_and_one_run_often_does_not():
    assert power(300, 4) > 0.96
    assert 0.25 < power(300, 1) < 0.55


@pytest.mark.parametrize("runs", [1, 4])
def test_the_interval_holds_the_true_change(runs):
    rng, held = random.Random(3), 0
    for _ in range(1000):
        strata = drawn(rng, [0.9] * 50, [0.8] * 50, runs, runs)
        change = sum(each.change for each in strata) / 50
        held += abs(change + Fraction(1, 10)) <= margin_of_change(strata)
    assert held >= 940


def test_what_would_have_been_noticed_is_the_least_that_is():
    steady = [Stratum(1, 1, 1, 1)] * 50
    assert breaks_to_notice(steady, 0) == 6  # 2 / 2**6 is the first below 0.05
    assert breaks_to_notice(steady, 4) == 8
    assert breaks_to_notice([Stratum(4, 4, 4, 4)] * 50, 0) == 1
    assert breaks_to_notice(steady[:5], 0) is None
    assert breaks_to_notice([], 0) is None
