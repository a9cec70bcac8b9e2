"""The answers about a ledger's universes: one of them, a list, and a comparison of two."""

from collections.abc import Sequence
from fractions import Fraction
from typing import cast

from ....ledger.format.canonical import digest
from ....ledger.format.errors import RefusedError
from ....ledger.log.views import View
from ...evidence.results import Result, stamp
from ...evidence.rules import Rules
from ...kya.comparison import NotComparableError, compare_assessments
from ...kya.universe_files import relationship
from ...verdict.forms import RequirementJson
from .forms import (
    DifferenceJson,
    RequirementChangeJson,
    UniverseComparisonJson,
    UniverseJson,
    UniverseListJson,
)
from .tree import Reach, Recomputed, UniverseTree

UNIVERSE_RESULT = "kya-ledger.universe-result/v1"
UNIVERSE_LIST = "kya-ledger.universe-list/v1"
UNIVERSE_COMPARISON = "kya-ledger.universe-comparison/v1"


class ShownUniverse(Result):
    @property
    def members(self) -> UniverseJson:
        return cast(UniverseJson, self.json)


class ListedUniverses(Result):
    @property
    def members(self) -> UniverseListJson:
        return cast(UniverseListJson, self.json)

    @property
    def all_replay(self) -> bool:
        return all(each["replayMatched"] for each in self.members["universes"])


class ComparedUniverses(Result):
    @property
    def members(self) -> UniverseComparisonJson:
        return cast(UniverseComparisonJson, self.json)


def described(recomputed: Recomputed, reach: Reach, rules: Rules) -> UniverseJson:
    """Every figure here is recomputed. The record itself holds only a digest of the result."""
    event, outcome = recomputed.event, recomputed.outcome
    signed, verdict = event.payload, outcome.verdict.members if outcome else None
    universe: UniverseJson = {
        "universe": event.record_digest,
        "seq": event.seq,
        "key": event.key_id,
        "parent": signed["parent"],
        "hypothesis": signed["hypothesis"],
        "question": signed["question"],
        "invalidates": list(signed["invalidates"]),
        "evaluatorDigest": signed["evaluatorDigest"],
        "resultDigest": signed["resultDigest"],
        "subject": signed["subjectDigest"],
        "policyDigest": digest(signed["policy"]),
        "asOf": {
            "head": signed["head"],
            "headSeq": signed["headSeq"],
            "now": signed["now"],
            "rules": signed["rules"],
        },
        "replayMatched": recomputed.problem is None,
        "problem": recomputed.problem,
        "assessment": outcome.assessment.report if outcome and outcome.assessment else None,
        "reliable": verdict["reliable"] if verdict else None,
        "triggers": verdict["triggers"] if verdict else None,
        "affectedBy": reach.affecting(event.record_digest),
    }
    if rules.judges_builds:
        universe["underNewestRules"] = recomputed.under_newest_rules
        universe["build"] = verdict.get("build") if verdict else None
        universe["requirements"] = verdict.get("requirements", []) if verdict else []
    return universe


def shown(view: View, lineage: Sequence[Recomputed], rules: Rules) -> ShownUniverse:
    """Describe the first universe. The others are its ancestors."""
    return ShownUniverse(
        {
            **stamp(UNIVERSE_RESULT, view, rules),
            **described(lineage[0], Reach(view, lineage), rules),
        }
    )


def listed(
    view: View, recomputed: Sequence[Recomputed], rules: Rules, cause: str | None = None
) -> ListedUniverses:
    """List whole trees, or only what one record affects: a correction, or the one corrected."""
    tree, reach = UniverseTree(view), Reach(view, recomputed)
    universes: list[UniverseJson] = [
        {**described(each, reach, rules), "depth": len(tree.lineage(each.event.record_digest)) - 1}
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
    return ListedUniverses(
        {
            **stamp(UNIVERSE_LIST, view, rules),
            "universes": universes,
            "affectedUniverses": sorted(universe["universe"] for universe in affected),
            "affectedAssessments": sorted({report["reportDigest"] for report in reports}),
        }
    )


def compared(
    view: View, left: Sequence[Recomputed], right: Sequence[Recomputed], rules: Rules
) -> ComparedUniverses:
    """Set two universes, each given with its ancestors, side by side.

    A what-if fork nearly always changes the contract. Both decisions are then still shown, but
    `comparison` is null: no difference of scores is stated.
    """
    reach = Reach(view, [*left, *right])
    first, second = described(left[0], reach, rules), described(right[0], reach, rules)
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
    return ComparedUniverses(
        {
            **stamp(UNIVERSE_COMPARISON, view, rules),
            "comparable": comparison is not None,
            "reason": reason,
            "detail": detail,
            "comparison": comparison,
            **relationship(first["universe"], second["universe"], second["parent"]),
            "left": first,
            "right": second,
        }
    )


def _compare(left: UniverseJson, right: UniverseJson) -> DifferenceJson:
    kyas = None
    if _is_only_a_profile(left) and _is_only_a_profile(right):
        kyas = cast(DifferenceJson, compare_assessments(left["assessment"], right["assessment"]))
    if left["policyDigest"] != right["policyDigest"]:
        what = "the policy's demands on the ledger" if kyas else "the policy"
        raise NotComparableError("POLICY_DIFFERS", f"{what} changed")
    if kyas:
        return kyas
    if left["evaluatorDigest"] != right["evaluatorDigest"]:
        raise NotComparableError("EVALUATOR_DIFFERS", "they used different evaluators")
    return {
        "decisionChanged": left["reliable"] != right["reliable"],
        "requirements": list(map(_change, left["requirements"], right["requirements"])),
    }


def _is_only_a_profile(universe: UniverseJson) -> bool:
    has_tasks = any(each["pool"] for each in universe.get("requirements", ()))
    return bool(universe["assessment"]) and not has_tasks


def _change(left: RequirementJson, right: RequirementJson) -> RequirementChangeJson:
    for side, each in (("left", left), ("right", right)):
        if each["status"] == "absent" or not each["counted"]:
            detail = f"on the {side}, the task {each['task']} lacks results"
            raise NotComparableError("REQUIREMENT_ABSENT", detail)
    if left["scorer"] != right["scorer"]:
        raise NotComparableError("SCORER_DIFFERS", f"{left['task']} had different scorers")
    before, after = (Fraction(each["passed"], each["counted"]) for each in (left, right))
    return {
        "task": left["task"],
        "scorer": left["scorer"],
        "left": left["status"],
        "right": right["status"],
        "rateDelta": round(1000 * (after - before)),
    }
