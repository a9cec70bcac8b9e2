"""The Cochran-Mantel-Haenszel test, with one stratum for each item.

If the builds do not differ, an item's passes fall on its old and new results at random, so the new
build's share of them is hypergeometric. The test asks how far out the sum over all items lies.
With one result a side, that is McNemar's test.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeVar

FALSE_ALARMS = 0.05
# Up to this variance the sum's distribution is computed exactly. Beyond, it is close to normal.
_EXACT_UP_TO = 100
_NEGLIGIBLE = 1e-30
_SMALLEST_P = 1e-15
_Z_95 = 1.959964

_Key = TypeVar("_Key")


class Stratum(NamedTuple):
    """One item's passes among its results, in each build. Both have at least one result."""

    old_passed: int
    old: int
    new_passed: int
    new: int

    @property
    def passed(self) -> int:
        return self.old_passed + self.new_passed

    @property
    def size(self) -> int:
        return self.old + self.new

    @property
    def change(self) -> Fraction:
        return Fraction(self.new_passed, self.new) - Fraction(self.old_passed, self.old)

    @property
    def variance(self) -> float:
        """Of `new_passed`, if the builds do not differ."""
        failed, size = self.size - self.passed, self.size
        return self.old * self.new * self.passed * failed / (size * size * (size - 1))


class Tested(NamedTuple):
    """`p` is two-sided. A test is not `informative` if no item both passed and failed."""

    p: float
    has_fallen: bool
    informative: bool


def compare(strata: Sequence[Stratum]) -> Tested:
    mixed = Counter(each for each in strata if 0 < each.passed < each.size)
    if not mixed:
        return Tested(1.0, False, False)
    observed = sum(times * each.new_passed for each, times in mixed.items())
    expected = sum(times * Fraction(s.new * s.passed, s.size) for s, times in mixed.items())
    variance = math.fsum(times * each.variance for each, times in mixed.items())
    if variance <= _EXACT_UP_TO:
        p = _exact_p(mixed, observed)
    else:
        distance = max(float(abs(observed - expected)) - 0.5, 0)  # the continuity correction
        p = math.erfc(distance / math.sqrt(2 * variance))
    # Six digits are the same on every machine, whatever its library's last bits.
    return Tested(float(f"{min(max(p, _SMALLEST_P), 1):.6g}"), observed < expected, True)


def significant(tests: Mapping[_Key, Tested]) -> set[_Key]:
    """Holm's procedure, which holds the chance of any false alarm to `FALSE_ALARMS`.

    The tests are conditional on each item's total, so one that the totals alone show to be
    uninformative takes no share of that chance.
    """
    ranked = sorted((key for key in tests if tests[key].informative), key=lambda key: tests[key].p)
    found: set[_Key] = set()
    for key in ranked:
        if tests[key].p * (len(ranked) - len(found)) > FALSE_ALARMS:
            break
        found.add(key)
    return found


def breaks_to_notice(strata: Sequence[Stratum], other_tests: int) -> int | None:
    """Return how many more items would have to fail every new run for a significant fall."""
    ordered = sorted(strata, key=lambda each: (-each.old_passed / each.old, -each.new_passed))
    working = [each for each in ordered if each.new_passed]
    broken = [each._replace(new_passed=0) for each in working]
    rest = [each for each in ordered if not each.new_passed]

    def is_noticed(number: int) -> bool:
        tested = compare([*broken[:number], *working[number:], *rest])
        return tested.has_fallen and tested.p * (other_tests + 1) <= FALSE_ALARMS

    too_few, enough = 0, min(1, len(working))
    while not is_noticed(enough):
        if enough == len(working):
            return None
        too_few, enough = enough, min(2 * enough, len(working))
    while enough - too_few > 1:
        middle = (too_few + enough) // 2
        too_few, enough = (too_few, middle) if is_noticed(middle) else (middle, enough)
    return enough


def margin_of_change(strata: Sequence[Stratum]) -> float:
    """Return half the width of a 95% interval for the mean of the items' changes.

    It takes the test's own variances. One imagined noisy item is added, since results that all
    agree do not show that there is no noise.
    """
    scales = [1 / each.old + 1 / each.new for each in strata]
    variance = math.fsum(s.variance * scale**2 for s, scale in zip(strata, scales, strict=True))
    return _Z_95 * math.sqrt(variance + math.fsum(scales) / len(strata)) / len(strata)


def _exact_p(mixed: Mapping[Stratum, int], observed: int) -> float:
    """Twice the smaller tail. `chances[n]` is that of the sum `least + n`."""
    least, chances = 0, [1.0]
    for stratum, times in sorted(mixed.items()):
        fewest, own = _hypergeometric(stratum)
        for _ in range(times):
            dropped, chances = _trimmed(_convolved(chances, own))
            least += fewest + dropped
    place = observed - least
    below, above = chances[: max(place + 1, 0)], chances[max(place, 0) :]
    return 2 * min(math.fsum(below), math.fsum(above))


def _hypergeometric(stratum: Stratum) -> tuple[int, list[float]]:
    passed, old, new = stratum.passed, stratum.old, stratum.new
    fewest, ways = max(0, passed - old), math.comb(stratum.size, passed)
    shares = range(fewest, min(new, passed) + 1)
    dropped, chances = _trimmed(
        [math.comb(new, share) * math.comb(old, passed - share) / ways for share in shares]
    )
    return fewest + dropped, chances


def _convolved(long: Sequence[float], short: Sequence[float]) -> list[float]:
    sums = [0.0] * (len(long) + len(short) - 1)
    for shift, weight in enumerate(short):
        window = slice(shift, shift + len(long))
        sums[window] = [a + weight * b for a, b in zip(sums[window], long, strict=True)]
    return sums


def _trimmed(chances: list[float]) -> tuple[int, list[float]]:
    """Drop the far tails, so that the cost follows the spread and not the number of items."""
    start, end = 0, len(chances)
    while chances[start] < _NEGLIGIBLE:
        start += 1
    while chances[end - 1] < _NEGLIGIBLE:
        end -= 1
    return start, chances[start:end]
