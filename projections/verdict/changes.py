"""What differs between two manifests, and between an assessment in hand and today's."""

from collections.abc import Iterator
from typing import Any

from ...ledger.format.canonical import Json
from ..kya.reports import AssessmentReport

# These depend on when, and over how much history, a report was made.
_CIRCUMSTANCES = ("assessedAt", "evidenceBundleDigest", "rejectedEvidence", "reportDigest")


def changed_fields(before: Any, after: Any, path: str = "") -> Iterator[Json]:
    """Yield each changed leaf as {field, before, after}. A list counts as one leaf."""
    if isinstance(before, dict) and isinstance(after, dict):
        for name in sorted(before.keys() | after.keys()):
            yield from changed_fields(before.get(name), after.get(name), f"{path}.{name}")
    elif before != after:
        yield {"field": path.removeprefix("."), "before": before, "after": after}


def why_outdated(in_hand: AssessmentReport, recomputed: AssessmentReport) -> str | None:
    """Return how this head departs from an assessment in hand, beyond what KYA's triggers say."""
    if in_hand["subjectDigest"] != recomputed["subjectDigest"]:
        return None
    run_id = recomputed["selectedRunId"]
    if run_id not in (None, in_hand.get("selectedRunId")):
        return f"This head selects the run {run_id}, which the assessment in hand did not"
    lapsed = not in_hand["assessedAt"] <= recomputed["assessedAt"] < in_hand["validUntil"]
    if lapsed or in_hand["policyDigest"] != recomputed["policyDigest"]:
        return None
    members = sorted((in_hand.keys() | recomputed.keys()) - set(_CIRCUMSTANCES))
    if differing := [name for name in members if in_hand.get(name) != recomputed.get(name)]:
        return f"The records at this head give another {', '.join(differing[:6])}"
    return None
