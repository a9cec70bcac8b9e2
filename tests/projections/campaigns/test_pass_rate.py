import random

import pytest

from kya.projections.campaigns.pass_rate import pass_rate


@pytest.mark.parametrize(
    ("passes", "items", "score", "low", "high"),
    # Wilson's 95% limits for these are 0.3542 to 0.8794, 0 to 0.2775, and 0.7225 to 1.
    [(6, 9, 666, 354, 880), (0, 10, 0, 0, 278), (10, 10, 1000, 722, 1000)],
)
def test_single_results_give_wilsons_interval_rounded_outward(passes, items, score, low, high):
    result = pass_rate(passes, [1] * items)
    assert (result["score"], result["ci95"]) == (score, {"low": low, "high": high})


def test_repeats_do_not_narrow_the_interval():
    assert pass_rate(600, [100] * 9) == pass_rate(6, [1] * 9)


def test_one_heavy_item_leaves_almost_a_sample_of_one():
    result = pass_rate(1009, [1000] + [1] * 9)
    assert (result["items"], round(result["effectiveItems"], 2)) == (10, 1.02)
    assert result["ci95"]["low"] < 250


@pytest.mark.parametrize("rate", [0.1, 0.5, 0.9])
def test_interval_covers_the_true_rate_when_repeats_always_agree(rate):
    """This is the worst case. Taking the five repeats as independent covers about 60%."""
    chance, covered = random.Random(1), 0
    for _ in range(2000):
        interval = pass_rate(5 * sum(chance.random() < rate for _ in range(30)), [5] * 30)["ci95"]
        covered += interval["low"] <= 1000 * rate <= interval["high"]
    assert covered / 2000 > 0.94
