"""`kya.currency/v1`: whether an assessment in hand still holds."""

from collections.abc import Sequence
from typing import Any, cast

from ...ledger.format import kya_strings as kya
from ...ledger.format.canonical import digest
from ...ledger.format.errors import RefusedError
from ...ledger.format.shapes import ANYTHING, HASH, TIME, Array, OneOf, Shape, checked
from ...ledger.format.times import SECOND, millis
from ...ledger.records.kya import KYA_POLICY_SHAPE, MANIFEST_SHAPE, KyaPolicy
from .assessment import check_report
from .incidents import TrustAnchors, review
from .reports import DECISIONS, AssessmentReport, CurrencyReport, KyaTrigger, KyaTriggerId
from .verification import verify

MAX_INCIDENTS = 1024

_MEMBERS_READ: dict[str, Shape] = {
    "assessedAt": TIME,
    "validUntil": TIME,
    "subjectDigest": HASH,
    "policyDigest": HASH,
    "scopeDigest": HASH,
    "decision": OneOf(*DECISIONS),
}


def check_assessment_in_hand(report: Any) -> AssessmentReport:
    check_report(report)
    for name, shape in _MEMBERS_READ.items():
        checked(shape, report.get(name), f"assessment: {name}")
    if report["validUntil"] < report["assessedAt"]:
        raise RefusedError("the assessment was never valid: it was made after its manifest expired")
    return cast(AssessmentReport, report)


def currency(
    in_hand: object, manifest: object, kya_policy: object, incidents: Sequence[object], now: str
) -> CurrencyReport:
    """Return KYA's currency result. It takes the report's own decision on faith."""
    report = check_assessment_in_hand(in_hand)
    checked(MANIFEST_SHAPE, manifest, "manifest")
    policy: KyaPolicy = checked(KYA_POLICY_SHAPE, kya_policy, "policy")
    checked(TIME, now, "now")
    checked(Array(ANYTHING, 0, MAX_INCIDENTS), incidents, "incidents")

    subject = report["subjectDigest"]
    records = (verify(envelope, "incident") for envelope in incidents)
    anchors = TrustAnchors(
        trustedKeys=[*policy["trustedKeys"]], revokedKeyIds=policy["revokedKeyIds"]
    )
    summary = review(records, subject, anchors, now).to_json(considered=len(incidents))
    age = millis(now) - millis(report["assessedAt"])
    age_limit = policy.get("maxAssessmentAgeSeconds")
    fires: dict[KyaTriggerId, bool] = {
        "clock-regression": age < 0,
        "subject-changed": digest(manifest) != subject,
        "policy-changed": digest(policy) != report["policyDigest"],
        "subject-revoked": subject in policy["revokedSubjectDigests"],
        "assessment-expired": now >= report["validUntil"],
        "assessment-aged": age_limit is not None and age > age_limit * SECOND,
        "incident-open": bool(summary["open"]),
    }
    triggers: list[KyaTrigger] = [
        {
            "id": name,
            "code": trigger_code(name),
            "detail": kya.TRIGGERS[name].format(count=len(summary["open"])),
        }
        for name in fires
        if fires[name]
    ]
    return {
        "schema": "kya.currency/v1",
        "assessmentDigest": report["reportDigest"],
        "checkedAt": now,
        "current": not triggers,
        "reliable": not triggers and report["decision"] == "qualified",
        "action": "reassess" if triggers else "none",
        "triggers": triggers,
        "incidents": summary,
        "authenticated": False,
        "limits": list(kya.CURRENCY_LIMITS),
    }


def trigger_code(name: str) -> str:
    return name.upper().replace("-", "_")
