"""The `results` of a score card, in the arithmetic that gives JavaScript's bits."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import reduce
from operator import add

from ....ledger.format.progress import Progress
from ....ledger.records.kya import OUTCOMES
from ..scoring import round_half_up, six_places
from .bootstrap import aggregate
from .forms import (
    BootstrappedScore,
    BootstrapSettings,
    CardCost,
    CardDurations,
    CardItem,
    CardResults,
    CardRun,
    RepeatVariance,
)


def results_of(
    runs: Sequence[CardRun], bootstrap: BootstrapSettings, progress: Progress
) -> CardResults:
    """Summarise normalised runs that meet the floor. Only `pass` scores."""
    by_item = list(zip(*(run["items"] for run in runs), strict=True))
    every = [result for run in runs for result in run["items"]]

    def scored(tag: str, *held_out: bool) -> BootstrappedScore | None:
        counts = [_passes(repeats) for repeats in by_item if repeats[0]["heldOut"] in held_out]
        if not counts:
            return None
        seed = f"{bootstrap['seed']}|{tag}"
        return aggregate(counts, len(runs), seed, bootstrap["resamples"], progress)

    held_out, public = scored("heldout", True), scored("public", False)
    outcomes = Counter(result["outcome"] for result in every)
    counts: dict[str, int] = {name: outcomes[name] for name in OUTCOMES}
    return {
        "headline": scored("all", True, False),
        "heldOut": held_out,
        "public": public,
        "publicMinusHeldOut": public["score"] - held_out["score"] if public and held_out else None,
        "outcomes": {**counts, "denominator": len(every)},
        "repeatVariance": _repeat_variance(runs, by_item),
        "cost": _cost([result["costUsd"] for result in every]),
        "runtime": _runtime([result["durationMs"] for result in every], len(runs)),
        "integrity": {"canaryExposures": sum(result["canaryExposed"] for result in every)},
    }


def _passes(results: Iterable[CardItem]) -> int:
    return sum(result["outcome"] == "pass" for result in results)


def _repeat_variance(
    runs: Sequence[CardRun], by_item: Sequence[Sequence[CardItem]]
) -> RepeatVariance:
    scores = [1000 * _passes(run["items"]) // len(by_item) for run in runs]
    mean = sum(scores) / len(scores)
    squares = _added((score - mean) * (score - mean) for score in scores)
    unstable = sum(len({result["outcome"] for result in repeats}) > 1 for repeats in by_item)
    return {
        "perRunScores": scores,
        "mean": six_places(mean),
        "sd": six_places(math.sqrt(squares / (len(scores) - 1))),
        "min": min(scores),
        "max": max(scores),
        "unstableItemShare": six_places(unstable / len(by_item)),
    }


def _cost(costs: Sequence[float | None]) -> CardCost:
    micros = [round_half_up(cost * 1e6) for cost in costs if cost is not None]
    total = _plain(_added(micros) / 1e6) if len(micros) == len(costs) else None
    return {"knownItems": len(micros), "items": len(costs), "totalUsd": total}


def _runtime(durations: Sequence[float], repeats: int) -> CardDurations:
    total = _added(durations)
    return {
        "totalDurationMs": _three_places(total),
        "meanPerRunDurationMs": _three_places(total / repeats),
        "maxItemDurationMs": max(durations),
    }


def _added(numbers: Iterable[float]) -> float:
    """Add left to right. Since Python 3.12 `sum` compensates for rounding, and KYA does not."""
    return reduce(add, numbers, 0.0)


def _three_places(number: float) -> int | float:
    return _plain(round_half_up(number * 1e3) / 1e3)


def _plain(number: float) -> int | float:
    return int(number) if number.is_integer() else number
