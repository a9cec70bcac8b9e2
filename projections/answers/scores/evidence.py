"""What became of every result that a campaign owed for one subject."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ....ledger.records.campaign import ItemOutcome, ReportedItem
from ....ledger.records.kya import OUTCOMES, ReceiptPayload
from ...campaigns.attempts import Attempt
from .doubts import Doubt
from .forms import CountedAs, ResultCounts
from .population import Population, Reported, Slot, slot_of, whole_check

_DELIVERED: tuple[CountedAs, ...] = (*OUTCOMES, "withheld")


@dataclass(slots=True)
class Delivered:
    """`item` is the item result as signed, and `outcome` what it counts as."""

    attempt: str
    check: str
    item: ReportedItem
    outcome: CountedAs


class Evidence:
    """Every attempt, retries included, owes the whole population. What it lacks is missing.

    The one exception is a result that a retry copied from an earlier attempt, under the same
    execution id. Nothing ran again, so it counts once.
    """

    def __init__(
        self,
        population: Population,
        attempts: Sequence[Attempt],
        reports: Mapping[str, Reported],
        doubts: Sequence[Doubt],
    ) -> None:
        self.population, self.attempts = population, attempts
        self.delivered: list[Delivered] = []
        self.copies: list[Delivered] = []
        self._doubted = {(doubt.attempt, doubt.check) for doubt in doubts}
        self._executions: dict[tuple[str, Slot, str], Delivered] = {}
        for attempt in attempts:
            for result in self._delivered_by(attempt, reports[attempt.id]):
                self._count(result)

    def counts(self) -> dict[str, ResultCounts]:
        """Count each check's results by outcome. They add up to `planned`."""
        found = Counter((result.check, result.outcome) for result in self.delivered)
        copies = Counter(result.check for result in self.copies)
        counts: dict[str, ResultCounts] = {}
        for check in self.population.slots:
            planned = self.population.size(check) * len(self.attempts) - copies[check]
            outcomes: ResultCounts = {name: found[check, name] for name in _DELIVERED}
            missing = planned - sum(outcomes.values())
            counts[check] = {"planned": planned, **outcomes, "missing": missing}
        return counts

    def results_per_item(self) -> list[int]:
        """Epochs, attempts and scorers of one item id all go together: they are not independent.

        A check's unlisted results might all be of one item, so they are taken to be.
        """
        repeats = len(self.attempts)
        sizes = Counter[str]()
        for slots in self.population.slots.values():
            for name, _ in slots:
                sizes[name] += repeats
        sizes.subtract(copy.item["id"] for copy in self.copies)
        return [*sizes.values(), *(count * repeats for count in self.population.unlisted.values())]

    def _delivered_by(self, attempt: Attempt, reported: Reported) -> Iterator[Delivered]:
        receipts: defaultdict[str, list[ReceiptPayload]] = defaultdict(list)
        for receipt in attempt.receipts:
            receipts[receipt.payload["checkId"]].append(receipt.payload)
        for check, slots in self.population.slots.items():
            items = [item for item in reported.get(check, ()) if slot_of(item) in slots]
            if slots == whole_check(check):  # then a receipt speaks for the item too
                items += [
                    {"id": check, "epoch": 1, "outcome": receipt["outcome"]}
                    for receipt in receipts[check]
                ]
            may_pass = self._may_pass(attempt.id, check, receipts[check])
            for item, outcome in _one_for_each_slot(items):
                if outcome != "missing":
                    is_withheld = outcome == "pass" and not may_pass
                    yield Delivered(attempt.id, check, item, "withheld" if is_withheld else outcome)

    def _may_pass(self, attempt: str, check: str, receipts: Sequence[ReceiptPayload]) -> bool:
        """Only a receipt says where a result came from, and a declaration never scores."""
        observed = {receipt["source"] != "declaration" for receipt in receipts} == {True}
        scopes = {(None, None), (attempt, None), (attempt, check)}
        return observed and scopes.isdisjoint(self._doubted)

    def _count(self, result: Delivered) -> None:
        first = result
        if execution := result.item.get("execution"):
            key = (result.check, slot_of(result.item), execution)
            first = self._executions.setdefault(key, result)
        if first is result:
            self.delivered.append(result)
            return
        self.copies.append(result)
        # Scoring an execution again can take a pass away, but never give one.
        if first.outcome == "pass" and result.outcome != "withheld":
            first.outcome = result.outcome


def _one_for_each_slot(items: Sequence[ReportedItem]) -> Iterator[tuple[ReportedItem, ItemOutcome]]:
    """Yield each slot's first report. It is a pass only if every report of that slot is."""
    found: dict[Slot, tuple[ReportedItem, ItemOutcome]] = {}
    for item in items:
        first, outcome = found.get(slot_of(item), (item, "pass"))
        found[slot_of(item)] = first, item["outcome"] if outcome == "pass" else outcome
    return iter(found.values())
