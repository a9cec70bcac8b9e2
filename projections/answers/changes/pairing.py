"""One task in two builds: its shared items side by side, and what became of each."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property

from ...verdict.weighing import Graded
from .forms import ChangedItemJson, ItemChange, Lack, RateChangeJson
from .series import DECIDED, Series, counts_of, rounded
from .stratified import Stratum, margin_of_change

_HALF = Fraction(1, 2)
_Z_95 = 1.959964


class Pairing:
    """Only scored results are paired. An error, a skip or a missing item says nothing either way.

    Where scores have no threshold, each item's own median stands in for one.
    """

    def __init__(self, old: Series, new: Series) -> None:
        self.old, self.new = old, new
        self.is_by_score = any(
            each.grade == "unknown" and each.item.score is not None
            for each in (*old.graded, *new.graded)
        )
        self._old, self._new = self._values(old), self._values(new)
        self.strata = {
            name: self._stratum(self._old[name], self._new[name])
            for name in sorted(self._old.keys() & self._new.keys())
        }

    @cached_property
    def lacks(self) -> Lack | None:
        """Why the new build has no usable run of a task that the old one ran."""
        if not self.old.counted:
            return None
        if not self.new.counted:
            return "no-run"
        if not any(each.weighed.is_whole for each in self.new.counted):
            return "no-usable-run"
        expected = self._old.keys() & self.new.by_item.keys()
        is_thin = not self._new or 2 * len(self.strata) < len(expected)
        return "mostly-unscored" if is_thin else None

    @property
    def questions_changed(self) -> bool:
        old, new = (
            {each.run.results.questions for each in side.counted if each.weighed.is_whole} - {None}
            for side in (self.old, self.new)
        )
        return bool(old and new) and old != new

    def rate(self) -> RateChangeJson | None:
        if not self.strata:
            return None
        olds, news = ([_mean(side[n]) for n in self.strata] for side in (self._old, self._new))
        old, new, most = _mean(olds), _mean(news), math.inf if self.is_by_score else 1
        if self.is_by_score:
            squares = math.fsum((b - a) * (b - a) for a, b in zip(olds, news, strict=True))
            margin = _Z_95 * math.sqrt(squares) / len(olds)
        else:
            margin = margin_of_change(list(self.strata.values()))
        return {
            "old": rounded(old),
            "new": rounded(new),
            "change": rounded(new - old),
            "low": rounded(max(new - old - margin, -most)),
            "high": rounded(min(new - old + margin, most)),
        }

    def changed_items(self) -> Iterator[ChangedItemJson]:
        old, new = self.old.by_item, self.new.by_item
        for name in sorted(old.keys() | new.keys()):
            if change := self._change(name):
                before, after = counts_of(old.get(name, ())), counts_of(new.get(name, ()))
                yield {"id": name, "change": change, "old": before, "new": after}

    def _change(self, name: str) -> ItemChange | None:
        if name not in self.old.by_item:
            return "added"
        if name not in self.new.by_item:
            return "removed"
        if not (stratum := self.strata.get(name)):
            return "unscored" if name in self._old else None
        if abs(stratum.change) > _HALF:
            return "regressed" if stratum.change < 0 else "fixed"
        if self.is_by_score or stratum.passed == stratum.size:
            return None
        return "flaky" if stratum.passed else "failing"

    def _values(self, series: Series) -> dict[str, list[float]]:
        found = {name: list(self._scored(graded)) for name, graded in series.by_item.items()}
        return {name: values for name, values in found.items() if values}

    def _scored(self, results: Sequence[Graded]) -> Iterator[float]:
        for item, grade in results:
            if self.is_by_score and item.score is not None and grade in (*DECIDED, "unknown"):
                yield float(item.score)
            elif grade in DECIDED:
                yield float(grade == "pass")

    def _stratum(self, old: Sequence[float], new: Sequence[float]) -> Stratum:
        least = _upper_half([*old, *new]) if self.is_by_score else 1
        old_passed, new_passed = (sum(value >= least for value in side) for side in (old, new))
        return Stratum(old_passed, len(old), new_passed, len(new))


def _upper_half(scores: Sequence[float]) -> float:
    """Where the upper half begins. It is blind to the builds, so the test stays exact."""
    median = sorted(scores)[(len(scores) - 1) // 2]
    return min((score for score in scores if score > median), default=median)


def _mean(values: Sequence[float]) -> float:
    return math.fsum(values) / len(values)
