"""A pass rate with a 95% interval, for evidence of any size."""

import math
from collections.abc import Sequence
from typing import TypedDict

from ..kya.scoring import six_places

METHOD = "wilson-by-item"
_Z = 1.959964


class RateInterval(TypedDict):
    low: int
    high: int


class PassRateJson(TypedDict):
    score: int
    ci95: RateInterval
    method: str
    items: int
    effectiveItems: float


def pass_rate(passes: int, results_per_item: Sequence[int]) -> PassRateJson:
    """Return the rate out of 1000, and Wilson's interval with items, not results, as the sample.

    An item's own rate lies between 0 and 1, so its variance is at most p(1 - p), however its
    repeats are related. Items with more results weigh more, which Kish's effective sample size
    allows for. Unlike a bootstrap, this still has width when every result is the same.
    """
    total = sum(results_per_item)
    size = total * total / sum(count * count for count in results_per_item)
    rate, shrink = passes / total, _Z * _Z / size
    centre = (rate + shrink / 2) / (1 + shrink)
    reach = _Z * math.sqrt((rate * (1 - rate) + shrink / 4) / size) / (1 + shrink)
    return {
        "score": 1000 * passes // total,
        "ci95": {
            "low": max(0, math.floor(1000 * (centre - reach))),
            "high": min(1000, math.ceil(1000 * (centre + reach))),
        },
        "method": METHOD,
        "items": len(results_per_item),
        "effectiveItems": six_places(size),
    }
