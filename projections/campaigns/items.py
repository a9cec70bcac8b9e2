"""Item results: how they are counted, and how a pass rate turns them into one check's outcome."""

from collections import Counter
from collections.abc import Iterable
from fractions import Fraction

from ...ledger.canonical import Json, canon, sha256


def tally(items: Iterable[Json]) -> dict[str, int]:
    """Count items by outcome. `abstain` appears only where an agent did."""
    found = Counter(item["outcome"] for item in items)
    counts = {"planned": found.total(), "pass": 0, "fail": 0, "error": 0, "missing": 0}
    return {**counts, **found}


def rated_outcome(counts: dict[str, int], rate: Fraction) -> str:
    """Pass if the rate is reached, fail if it is out of reach, else error. All of the planned."""
    needed = rate * counts["planned"]
    if counts["pass"] and counts["pass"] >= needed:
        return "pass"
    return "fail" if counts["planned"] - counts["fail"] < needed else "error"


def population_digest(items: Iterable[Json]) -> str:
    """Name which items there are, whatever their order and outcomes."""
    lines = sorted(canon([item["id"], item["epoch"]]) + b"\n" for item in items)
    return sha256(b"".join(lines)).hex()
