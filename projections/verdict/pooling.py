"""The arithmetic of the pooled rule. It is exact, so every machine gives the same answer."""

from bisect import insort
from collections.abc import Iterable, Sequence
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal, localcontext
from fractions import Fraction
from typing import NamedTuple

_STANDARD_ERRORS = 3
_STEPS = 10
_CONTEXT = Context(prec=40, Emin=MIN_EMIN, Emax=MAX_EMAX)


class Tally(NamedTuple):
    """Passes among counted items, over some runs."""

    passed: int
    counted: int
    runs: int = 1

    def plus(self, other: "Tally") -> "Tally":
        return Tally(
            self.passed + other.passed, self.counted + other.counted, self.runs + other.runs
        )

    def shortfall(self, bar: Fraction) -> Fraction:
        """How many passes it lacks. It is below the bar if that is above zero."""
        return self.counted * bar - self.passed


NOTHING = Tally(0, 0, 0)


class CountedRun(NamedTuple):
    tally: Tally
    is_whole: bool


def pooled(tallies: Iterable[Tally]) -> Tally:
    total = NOTHING
    for tally in tallies:
        total = total.plus(tally)
    return total


def collapse(oldest_first: Sequence[CountedRun], bar: Fraction) -> Tally | None:
    """Return the fewest newest runs that lie more than three standard errors below the bar.

    A run that is not whole can only harm, so it must not water a collapse down. Such runs are
    taken worst first, as far as they make the case, which finds the worst choice among them.
    """
    whole = NOTHING
    partial: list[Tally] = []
    for run in reversed(oldest_first):
        if run.is_whole:
            whole = whole.plus(run.tally)
        else:
            insort(partial, run.tally, key=lambda tally: Fraction(tally.passed, tally.counted))
        newest = whole
        for tally in (NOTHING, *partial):
            newest = newest.plus(tally)
            if _is_far_below(newest, bar):
                return newest
    return None


def evidence_for(tally: Tally, bar: Fraction) -> Decimal:
    """Return how much likelier the results are under rates above the bar than at it.

    This is an e-value, so it may be looked at after every run, however many there are.
    """
    with localcontext(_CONTEXT):
        total = Decimal(0)
        for step in range(1, _STEPS):
            rate = bar + (1 - bar) * step / _STEPS
            for_passes = _decimal(rate / bar) ** tally.passed
            for_failures = _decimal((1 - rate) / (1 - bar)) ** (tally.counted - tally.passed)
            total += for_passes * for_failures
        return total / (_STEPS - 1)


def is_confident(tally: Tally, bar: Fraction, confidence: Fraction) -> bool:
    with localcontext(_CONTEXT):
        return evidence_for(tally, bar) >= _decimal(1 / (1 - confidence))


def _is_far_below(tally: Tally, bar: Fraction) -> bool:
    lacking, variance = tally.shortfall(bar), tally.counted * bar * (1 - bar)
    return lacking > 0 and lacking**2 > _STANDARD_ERRORS**2 * variance


def _decimal(number: Fraction) -> Decimal:
    return Decimal(number.numerator) / number.denominator
