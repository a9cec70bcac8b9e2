"""The answers about a ledger's universes: one of them, a list, and a comparison of two."""

from collections.abc import Sequence

from ...ledger.canonical import Json, digest
from ...ledger.errors import RefusedError
from ...ledger.views import View
from ..kya.comparison import NotComparableError, compare_assessments
from ..results import Result, stamp
from .files import relationship
from .tree import Reach, Recomputed, Tree

UNIVERSE_RESULT = "kya-ledger.universe-result/v1"
UNIVERSE_LIST = "kya-ledger.universe-list/v1"
UNIVERSE_COMPARISON = "kya-ledger.universe-comparison/v1"

_AS_SIGNED = ("parent", "hypothesis", "question", "invalidates", "evaluatorDigest", "resultDigest")


def described(recomputed: Recomputed, reach: Reach) -> Json:
    """Every figure here is recomputed. The record itself holds only a digest of the result."""
    event, outcome = recomputed.event, recomputed.outcome
    signed = event.payload
    return {
        "universe": event.record_digest,
        "seq": event.seq,
        "key": event.key_id,
        **{name: signed[name] for name in _AS_SIGNED},
        "subject": signed["subjectDigest"],
        "policyDigest": digest(signed["policy"]),
        "asOf": {name: signed[name] for name in ("head", "headSeq", "now", "rules")},
        "replayMatched": recomputed.problem is None,
        "problem": recomputed.problem,
        "assessment": outcome and outcome.assessment.report,
        "reliable": outcome and outcome.result["reliable"],
        "triggers": outcome and outcome.result["triggers"],
        "affectedBy": reach.affecting(event.record_digest),
    }


def shown(view: View, lineage: Sequence[Recomputed]) -> Result:
    """Describe the first universe. The others are its ancestors."""
    return Result({**stamp(UNIVERSE_RESULT, view), **described(lineage[0], Reach(view, lineage))})


def listed(view: View, recomputed: Sequence[Recomputed], cause: str | None = None) -> Result:
    """List whole trees, or only what one record affects: a correction, or the one corrected."""
    tree, reach = Tree(view), Reach(view, recomputed)
    universes = [
        {**described(each, reach), "depth": len(tree.lineage(each.event.record_digest)) - 1}
        for each in recomputed
    ]
    if cause:
        universes = [
            universe
            for universe in universes
            if any(cause in (each["record"], each["target"]) for each in universe["affectedBy"])
        ]
    affected = [universe for universe in universes if universe["affectedBy"]]
    reports = [universe["assessment"] for universe in affected if universe["assessment"]]
    return Result(
        {
            **stamp(UNIVERSE_LIST, view),
            "universes": universes,
            "affectedUniverses": sorted(universe["universe"] for universe in affected),
            "affectedAssessments": sorted({report["reportDigest"] for report in reports}),
        }
    )


def compared(view: View, left: Sequence[Recomputed], right: Sequence[Recomputed]) -> Result:
    """Set two universes, each given with its ancestors, side by side.

    A what-if fork nearly always changes the contract. Both decisions are then still shown, but
    `comparison` is null: no difference of scores is stated.
    """
    reach = Reach(view, [*left, *right])
    first, second = described(left[0], reach), described(right[0], reach)
    for side in (first, second):
        if side["problem"]:
            raise RefusedError(
                f"the universe {side['universe']} does not replay: {side['problem']}"
            )
    comparison, reason, detail = None, None, None
    try:
        comparison = _compare(first, second)
    except NotComparableError as refusal:
        reason, detail = refusal.reason, refusal.detail
    return Result(
        {
            **stamp(UNIVERSE_COMPARISON, view),
            "comparable": comparison is not None,
            "reason": reason,
            "detail": detail,
            "comparison": comparison,
            **relationship(first["universe"], second["universe"], second["parent"]),
            "left": first,
            "right": second,
        }
    )


def _compare(left: Json, right: Json) -> Json:
    comparison = compare_assessments(left["assessment"], right["assessment"])
    if left["policyDigest"] != right["policyDigest"]:
        raise NotComparableError("POLICY_DIFFERS", "the policy's demands on the ledger changed")
    return comparison
