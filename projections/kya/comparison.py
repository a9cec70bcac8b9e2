"""`kya.comparison/v1`: two assessments side by side, if they answered the same question."""

from typing import Any

from ...ledger.format.errors import RefusedError
from ...ledger.format.shapes import (
    ANYTHING,
    HASH,
    ID,
    Array,
    AtLeast,
    Integer,
    Object,
    OneOf,
    checked,
)
from ...ledger.records.kya import OUTCOMES
from .assessment import check_report
from .reports import DECISIONS, AssessmentReport, ComparisonReport

# In KYA's order: the first that differs is the reason.
_CONTRACT = {
    "scopeId": ("SCOPE_ID_DIFFERS", "they are for different scopes"),
    "scopeDigest": ("SCOPE_DIGEST_DIFFERS", "the scope's permissions or purpose changed"),
    "profileDigest": ("PROFILE_DIFFERS", "they used different profiles"),
    "evaluatorDigest": ("EVALUATOR_DIFFERS", "they used different evaluators"),
    "policyDigest": ("POLICY_DIFFERS", "the policy changed, if only by a key or a revocation"),
    "evidenceMode": ("EVIDENCE_MODE_DIFFERS", "their evidence came from different kinds of source"),
}


class NotComparableError(RefusedError):
    """Both inputs are sound, but a difference between their scores would mean nothing."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(f"not comparable: {reason}: {detail}")
        self.reason = reason
        self.detail = detail


_CHECK = AtLeast(id=ID, weight=Integer(1), status=OneOf(*OUTCOMES, "unknown"))
_REPORT = AtLeast(
    scopeId=ID,
    scopeDigest=HASH,
    profileDigest=HASH,
    evaluatorDigest=HASH,
    policyDigest=HASH,
    evidenceMode=OneOf("none", "runtime", "fixture", "mixed"),
    decision=OneOf(*DECISIONS),
    score=Object({"earned": Integer(0, 1000), "possible": ANYTHING, "upperBound": ANYTHING}),
    checks=Array(_CHECK, 1, 256, distinct="id"),
)


def compare_assessments(left: Any, right: Any) -> ComparisonReport:
    """Return the comparison, or raise NotComparableError. `scoreDelta` is right minus left."""
    for side, report in (("left", left), ("right", right)):
        try:
            check_report(report)
        except RefusedError as error:
            raise RefusedError(f"{side}: {error}") from None
        checked(_REPORT, report, f"{side} assessment")
    _require_comparable(left, right)
    return {
        "schema": "kya.comparison/v1",
        "left": left["reportDigest"],
        "right": right["reportDigest"],
        "scoreDelta": right["score"]["earned"] - left["score"]["earned"],
        "decisionChanged": left["decision"] != right["decision"],
        "measurement": "same-policy evidence comparison; not a causal improvement claim",
    }


def _require_comparable(left: AssessmentReport, right: AssessmentReport) -> None:
    for member, (reason, detail) in _CONTRACT.items():
        if left.get(member) != right.get(member):
            raise NotComparableError(reason, detail)
    if _population(left) != _population(right):
        raise NotComparableError("CHECK_POPULATION_DIFFERS", "their checks or weights differ")
    for side, report in (("left", left), ("right", right)):
        for check in report["checks"]:
            if check["status"] not in ("pass", "fail"):
                detail = f"on the {side}, the check {check['id']} is {check['status']}"
                raise NotComparableError("CHECKS_INCOMPLETE", detail)


def _population(report: AssessmentReport) -> list[tuple[str, int]]:
    return [(check["id"], check["weight"]) for check in report["checks"]]
