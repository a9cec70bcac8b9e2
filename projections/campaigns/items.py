"""Item results: how they are counted, and how a pass rate turns them into one check's outcome."""

import hashlib
from base64 import urlsafe_b64encode
from collections import Counter
from collections.abc import Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Literal, NamedTuple

from ...ledger.format.canonical import Digest, canon, sha256, sorted_json
from ...ledger.records.campaign import ItemOutcome, ReportedItem
from ...ledger.records.kya import CheckOutcome
from ...ledger.records.result_tables import EXECUTION_WIDTH

# `scored` has a value and no verdict. `skipped` was left out on purpose, and `missing` was lost.
Outcome = Literal["pass", "fail", "scored", "error", "skipped", "missing"]
# An item's id and epoch.
ItemSlot = tuple[str, int]

IN_A_RECEIPT: dict[Outcome, ItemOutcome] = {
    "pass": "pass",
    "fail": "fail",
    "scored": "abstain",
    "error": "error",
    "skipped": "missing",
    "missing": "missing",
}


class ItemResult(NamedTuple):
    """`execution` stays the same when a retry copies the result."""

    id: str
    outcome: Outcome
    epoch: int = 1
    score: Decimal | None = None
    edited: bool = False
    execution: str | None = None
    earlier_errors: int = 0
    duration_ms: float | None = None
    cost_usd: float | None = None

    def judged(self, pass_score: Fraction | None) -> ItemOutcome:
        """Return what it counts as for a receipt, under the assessor's threshold if any."""
        if pass_score is None or self.outcome in ("error", "skipped", "missing"):
            return IN_A_RECEIPT[self.outcome]
        if self.score is None:
            return "fail" if self.outcome == "fail" else "error"
        return "pass" if self.score >= pass_score else "fail"

    def reported(self, pass_score: Fraction | None) -> ReportedItem:
        item: ReportedItem = {
            "id": self.id,
            "epoch": self.epoch,
            "outcome": self.judged(pass_score),
        }
        if self.execution:
            item["execution"] = self.execution
        if self.earlier_errors:
            item["earlierErrors"] = self.earlier_errors
        if self.edited:
            item["edited"] = True
        if self.duration_ms is not None:
            item["durationMs"] = self.duration_ms
        if self.cost_usd is not None:
            item["costUsd"] = self.cost_usd
        return item


def execution_mark(execution: str) -> str:
    """36 bits are enough, since a mark is compared only with those of the same id and epoch."""
    hashed = sha256(execution.encode(errors="surrogatepass"))
    return urlsafe_b64encode(hashed[:6])[:EXECUTION_WIDTH].decode()


def tally(items: Iterable[Mapping[str, object]]) -> dict[str, int]:
    return tally_outcomes(str(item["outcome"]) for item in items)


def tally_outcomes(outcomes: Iterable[str] | Mapping[str, int]) -> dict[str, int]:
    """Count items by outcome. `abstain` appears only where there is one."""
    found = +Counter(outcomes)
    counts = {"planned": found.total(), "pass": 0, "fail": 0, "error": 0, "missing": 0}
    return {**counts, **found}


def rated_outcome(counts: Mapping[str, int], rate: Fraction) -> CheckOutcome:
    """Pass if the rate is reached, fail if it is out of reach, else error. All of the planned."""
    needed = rate * counts["planned"]
    if counts["pass"] and counts["pass"] >= needed:
        return "pass"
    return "fail" if counts["planned"] - counts["fail"] < needed else "error"


def population_digest(items: Iterable[Mapping[str, object]]) -> Digest:
    """Name which items there are, whatever their order and outcomes."""
    return slots_digest([(item["id"], item["epoch"]) for item in items])


def slots_digest(slots: Iterable[tuple[object, object]]) -> Digest:
    hashed = hashlib.sha256()
    for line in sorted(map(_line_of, slots)):
        hashed.update(line)
    return Digest(hashed.hexdigest())


def _line_of(slot: tuple[object, object]) -> bytes:
    try:
        return sorted_json(slot) + b"\n"
    except TypeError:  # for a lone surrogate, which canonical JSON keeps
        return canon(slot) + b"\n"
