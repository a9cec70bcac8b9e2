"""The results that each attempt of a campaign owed, whether or not it delivered them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import cast

from ....ledger.format.canonical import digest
from ....ledger.records.campaign import (
    PASS_RATE_EVALUATORS,
    PassRateEvaluatorV1,
    PassRateEvaluatorV2,
    ReportedItem,
)
from ....ledger.records.kya import Profile
from ....ledger.records.scenarios import ScenarioEvaluator
from ...campaigns.items import population_digest

# An item's id, and which repeat of it within one attempt.
Slot = tuple[str, int]
# One attempt's item results, by the id of their check.
Reported = Mapping[str, Sequence[ReportedItem]]
RatingEvaluator = PassRateEvaluatorV1 | PassRateEvaluatorV2


def slot_of(item: ReportedItem) -> Slot:
    return item["id"], item["epoch"]


def whole_check(check_id: str) -> set[Slot]:
    """The slots of a check that is its own only item."""
    return {(check_id, 1)}


@dataclass(frozen=True)
class Population:
    """`unlisted` counts, by check, planned results whose ids no attempt has shown."""

    slots: dict[str, set[Slot]]
    unlisted: dict[str, int] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        profile: Profile,
        evaluator: ScenarioEvaluator | RatingEvaluator | None,
        reports: Sequence[Reported],
    ) -> "Population":
        """Take the items from the evaluator. Only one that we cannot read leaves them open."""
        checks = [check["id"] for check in profile["checks"]]
        if evaluator is None:
            return cls({check: _all_reported(check, reports) for check in checks})
        if evaluator["schema"] in PASS_RATE_EVALUATORS:
            return cls._rated(checks, cast(RatingEvaluator, evaluator), reports)
        return cls({check: whole_check(check) for check in checks})

    @classmethod
    def _rated(
        cls, checks: list[str], evaluator: RatingEvaluator, reports: Sequence[Reported]
    ) -> "Population":
        """The evaluator holds only a digest of each check's items. An attempt must show them."""
        population = cls({check: whole_check(check) for check in checks})
        for check in evaluator["checks"]:
            name = check["id"]
            listings = (report[name] for report in reports if name in report)
            items = _first_with_digest(listings, check["itemsDigest"])
            population.slots[name] = set(map(slot_of, items))
            if (short := check["planned"] - len(population.slots[name])) > 0:
                population.unlisted[name] = short
        return population

    def size(self, check_id: str) -> int:
        return len(self.slots[check_id]) + self.unlisted.get(check_id, 0)

    def digest(self) -> str:
        """Two scores are over the same items just when this is the same."""
        listed = {
            check: population_digest({"id": name, "epoch": epoch} for name, epoch in slots)
            for check, slots in self.slots.items()
        }
        return digest([[check, listed[check], self.size(check)] for check in sorted(listed)])


def _all_reported(check_id: str, reports: Sequence[Reported]) -> set[Slot]:
    found = {slot_of(item) for report in reports for item in report.get(check_id, ())}
    return found or whole_check(check_id)


def _first_with_digest(
    listings: Iterable[Sequence[ReportedItem]], wanted: str
) -> Sequence[ReportedItem]:
    return next((items for items in listings if population_digest(items) == wanted), ())
