import hashlib
from itertools import islice

from kya.projections.kya.cards.bootstrap import aggregate, generator, resampled_sums


def plain_sfc32(seed):
    """The generator as the format states it, with none of the product's short cuts."""
    raw = hashlib.sha256(b"kya.score.seed/v1\n" + seed).digest()
    a, b, c, d = (int.from_bytes(raw[start : start + 4], "big") for start in (0, 4, 8, 12))
    while True:
        d = (d + 1) % 2**32
        output = (a + b + d) % 2**32
        rotated = (c << 21) % 2**32 | c >> 11
        a, b, c = b ^ (b >> 9), 9 * c % 2**32, (rotated + output) % 2**32
        yield output


def test_generator_matches_the_plain_form_across_blocks():
    assert list(islice(generator("x|all"), 5000)) == list(islice(plain_sfc32(b"x|all"), 12, 5012))


def test_lone_surrogate_seeds_as_the_replacement_character():
    assert next(generator("\ud800")) == next(generator("\ufffd")) != next(generator("?"))


def test_outputs_that_would_bias_a_draw_are_skipped():
    # With three items, 2^32 - 1 is the one output beyond the last whole multiple.
    outputs = iter([1, 2**32 - 1, 2**32 - 2, 2**32 - 1, 1, 0, 0, 1])
    assert list(islice(resampled_sums([1, 10, 100], outputs), 2)) == [120, 12]


def test_items_that_all_agree_leave_nothing_to_resample():
    result = aggregate([2] * 30, 3, "seed", 100)
    assert (result["score"], result["ci95"]) == (666, {"low": 666, "high": 666})


def test_more_repeats_of_the_same_results_do_not_narrow_the_interval():
    passed = [1, 0, 1] * 12
    once, tenfold = (aggregate([n * p for p in passed], n, "seed", 200) for n in (1, 10))
    assert once["ci95"] == tenfold["ci95"]
    assert once["ci95"]["low"] < 666 < once["ci95"]["high"]
