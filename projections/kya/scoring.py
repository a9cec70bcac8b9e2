"""KYA's arithmetic over judged checks, and the decision that follows from it."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...ledger.format import kya_strings as kya
from ...ledger.records.kya import KyaPolicy
from .reports import Decision, JudgedCheck, WeightedScore
from .screening import AssessmentContext, Selection

_SCORED = ("pass", "fail")

Blocker = tuple[str, str]


def round_half_up(number: float) -> int:
    """Round as JavaScript does. Python's `round` sends halves to the even side."""
    whole = math.floor(number)
    return whole + (number - whole >= 0.5)


def six_places(number: float) -> int | float:
    rounded = round_half_up(number * 1_000_000) / 1_000_000
    return int(rounded) if rounded.is_integer() else rounded


class Weights(NamedTuple):
    total: int
    passed: int
    scored: int
    independent: int

    @classmethod
    def of(cls, checks: Iterable[JudgedCheck]) -> "Weights":
        total = passed = scored = independent = 0
        for check in checks:
            weight = check["weight"]
            total += weight
            if check["status"] in _SCORED:
                scored += weight
                passed += weight * (check["status"] == "pass")
                independent += weight * (check["independence"] == "independent")
        return cls(total, passed, scored, independent)

    def score(self) -> WeightedScore:
        if not self.total:
            return {"earned": 0, "possible": 0, "upperBound": 0}
        best_case = self.passed + self.total - self.scored
        return {
            "earned": 1000 * self.passed // self.total,
            "possible": 1000,
            "upperBound": 1000 * best_case // self.total,
        }

    def share(self, weight: int) -> int | float:
        return six_places(weight / self.total) if self.total else 0


def decide(
    context: AssessmentContext, selection: Selection, checks: list[JudgedCheck]
) -> tuple[Decision, list[Blocker]]:
    """Return the decision of the first stage that objects, with all of that stage's blockers."""
    if context.subject_revoked:
        return "revoked", [_blocker("SUBJECT_REVOKED")]
    if context.subject_not_issued:
        return "expired", [_blocker("SUBJECT_NOT_YET_VALID")]
    if context.subject_expired:
        return "expired", [_blocker("SUBJECT_EXPIRED")]

    weights = Weights.of(checks)
    failed = [check for check in checks if check["critical"] and check["status"] == "fail"]
    decision: Decision
    if failed:
        decision = "blocked"
        blockers = [_blocker("CRITICAL_CHECK_FAILED", id=check["id"]) for check in failed]
    elif blockers := list(_gaps(context, selection, checks, weights)):
        decision = "insufficient-evidence"
    elif weights.score()["earned"] < context.policy["minScore"]:
        decision, blockers = "blocked", [_blocker("SCORE_BELOW_POLICY")]
    else:
        decision = "qualified"
    unmet = list(_unmet_minimums(context.policy, checks))
    return ("blocked" if unmet else decision), blockers + unmet


def _gaps(
    context: AssessmentContext, selection: Selection, checks: list[JudgedCheck], weights: Weights
) -> Iterator[Blocker]:
    for check in checks:
        if check["critical"] and check["status"] not in _SCORED:
            yield _blocker("CRITICAL_CHECK_UNPROVEN", id=check["id"])
    policy, run = context.policy, selection.run
    applies = {
        "COVERAGE_BELOW_POLICY": weights.scored / weights.total < policy["minCoverage"],
        "INDEPENDENT_COVERAGE_BELOW_POLICY": (
            weights.independent / weights.total < policy["minIndependentCoverage"]
        ),
        "AMBIGUOUS_RUNS": selection.ambiguous,
        "RUN_CONFLICT": any(entry.duplicated for entry in run),
        "RUN_INVALIDATED": any(entry.unusable for entry in run),
        "MIXED_RUN_ISSUERS": len({entry.signed.key_id for entry in run}) > 1,
        "REPEATED_RUN_CHECKS": len({entry.receipt["checkId"] for entry in run}) < len(run),
        "PRINCIPAL_UNBOUND": (
            policy.get("requirePrincipalBinding")
            and "accountableParty" not in context.manifest["principal"]
        ),
        "NO_SCORED_OBSERVATIONS": weights.scored == 0,
    }
    yield from (_blocker(code) for code in applies if applies[code])


def _unmet_minimums(policy: KyaPolicy, checks: list[JudgedCheck]) -> Iterator[Blocker]:
    by_id = {check["id"]: check for check in checks}
    for entry in policy.get("mandatoryMinimums", ()):
        check, minimum = by_id[entry["checkId"]], entry["minimum"]
        status = check["status"]
        if status == "pass" and (minimum == "pass" or check["independence"] == "independent"):
            continue
        code = "MANDATORY_MINIMUM_NOT_MET" if status in _SCORED else "MANDATORY_MINIMUM_UNPROVEN"
        yield _blocker(code, id=check["id"], minimum=minimum, status=status)


def _blocker(code: str, **values: str) -> Blocker:
    return code, kya.BLOCKERS[code].format(**values)
