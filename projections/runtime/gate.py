"""The claim gate: what an observer's position and coverage allow anyone to conclude.

It never looks at events. The identifiers and tables are those of Assay (Rul1an/assay, MIT).
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Final, Literal, NamedTuple

if TYPE_CHECKING:  # every verdict imports this module, and start-up counts
    from .forms import Coverage, Permission, RungReached
from ...ledger.records.runtime import (
    DESCRIPTOR,
    RUNGS,
    SOURCE_CLASSES,
    CoverageDescriptor,
    Rung,
    SourceClass,
)

ClaimKind = Literal["positive_existence", "exhaustive_set", "bounded_negative"]
POSITIVE: Final = "positive_existence"
EXHAUSTIVE: Final = "exhaustive_set"
NEGATIVE: Final = "bounded_negative"
ALLOWED: Final = "allowed"
DEGRADED: Final = "degraded"
BLOCKED: Final = "blocked"
NOTHING_CLAIMED: Final = "nothing_claimed"
# From the least to the most.
COVERAGES: tuple[Coverage, ...] = ("absent", "unavailable", "self_reported", "partial", "observed")

# The two strongest classes share the top rung.
CEILINGS: dict[SourceClass, Rung] = dict(zip(SOURCE_CLASSES, (*RUNGS, RUNGS[-1]), strict=True))

_GAPS: dict[Coverage, str] = {
    "absent": "not_observed",
    "unavailable": "observer_unavailable",
    "self_reported": "self_reported_only",
    "partial": "partial_only",
}


class GateDecision(NamedTuple):
    decision: Permission
    ceiling: Rung | None
    gap: str | None
    rule: str


def decide(source_class: SourceClass, coverage: Coverage, kind: ClaimKind) -> GateDecision:
    decision, rule = _by_coverage(coverage, kind)
    ceiling = RUNGS[0] if coverage == "self_reported" else CEILINGS[source_class]
    return GateDecision(
        decision,
        None if decision == BLOCKED else ceiling,
        None if decision == ALLOWED else _GAPS[coverage],
        rule,
    )


def _by_coverage(coverage: Coverage, kind: ClaimKind) -> tuple[Permission, str]:
    match coverage:
        case "observed":
            return ALLOWED, "observed_coverage_allows_claim"
        case "partial" if kind == POSITIVE:
            return ALLOWED, "partial_coverage_allows_positive_claim"
        case "partial" if kind == EXHAUSTIVE:
            return DEGRADED, "partial_coverage_degrades_exhaustive_claim"
        case "partial":
            return BLOCKED, "partial_coverage_blocks_absence_claim"
        case "self_reported" if kind == POSITIVE:
            return DEGRADED, "self_reported_degrades_positive_claim"
        case "self_reported":
            return BLOCKED, "self_reported_blocks_completeness_claim"
        case "unavailable":
            return BLOCKED, "observer_unavailable_blocks_claim"
    return BLOCKED, "coverage_absent_blocks_claim"


def by_descriptor(
    descriptor: CoverageDescriptor | None, kind: ClaimKind, effect: str
) -> tuple[Permission, str]:
    """Return the decision and its rule, from an observer's own account of what it can see."""
    if descriptor is None:
        return BLOCKED, "coverage_descriptor_required_for_claim"
    if descriptor["schema"] != DESCRIPTOR:
        return BLOCKED, "coverage_descriptor_schema_mismatch"
    if kind == POSITIVE:
        wanted = effect.strip().encode().lower()  # bytes fold ASCII case only
        if wanted and any(wanted in seen.encode().lower() for seen in descriptor["observes"]):
            return ALLOWED, "coverage_descriptor_allows_observed_positive_claim"
        return DEGRADED, "coverage_descriptor_positive_class_not_observed"
    sees_all = descriptor["full"] and not descriptor["blindSpots"]
    if kind == EXHAUSTIVE:
        if sees_all:
            return ALLOWED, "coverage_descriptor_allows_exhaustive_claim"
        return DEGRADED, "coverage_descriptor_degrades_exhaustive_claim"
    if sees_all:
        return ALLOWED, "coverage_descriptor_allows_absence_claim"
    return BLOCKED, "coverage_descriptor_blocks_absence_claim"


def weakest(ceilings: Iterable[RungReached | None]) -> RungReached:
    """Return the lowest rung. None is a blocked member, and that is no rung at all."""
    rungs: list[RungReached] = [BLOCKED, *RUNGS]
    return min((each or BLOCKED for each in ceilings), key=rungs.index, default=NOTHING_CLAIMED)


def meets(decisions: Iterable[GateDecision], required: Rung) -> bool:
    rung = weakest(each.ceiling if each.decision == ALLOWED else None for each in decisions)
    return rung in RUNGS[RUNGS.index(required) :]


def lower_class(*classes: SourceClass) -> SourceClass:
    return min(classes, key=SOURCE_CLASSES.index)
