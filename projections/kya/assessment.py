"""`kya.assessment/v1`: build the report, and check the checksum of one."""

from collections.abc import Sequence
from typing import Final

from ...ledger.format import kya_strings as kya
from ...ledger.format.canonical import Json, digest
from ...ledger.format.errors import RefusedError
from ...ledger.format.shapes import ANYTHING, Array, checked
from ...ledger.format.times import from_millis, millis
from ...ledger.records.kya import DIMENSIONS, Dimension, ReceiptPayload, WeightedCheck
from .reports import AssessmentReport, DimensionScore, EvidenceMode, JudgedCheck, UnsealedReport
from .scoring import Weights, decide
from .screening import AssessmentContext, Selection, select

ASSESSMENT: Final = "kya.assessment/v1"
MAX_RECEIPTS = 4096


def assess(context: AssessmentContext, evidence: Sequence[object]) -> AssessmentReport:
    """Return KYA's report on an ordered list of envelopes, malformed ones included."""
    checked(Array(ANYTHING, 0, MAX_RECEIPTS), evidence, "evidence")
    selection = select(context, evidence)
    checks = [_judged(check, context, selection) for check in context.profile["checks"]]
    decision, blockers = decide(context, selection, checks)
    weights = Weights.of(checks)
    accepted = [entry.signed for entry in selection.winners.values()]
    sources: set[EvidenceMode] = {signed.payload["source"] for signed in accepted}
    manifest = context.manifest
    report: UnsealedReport = {
        "schema": ASSESSMENT,
        "subjectDigest": context.subject,
        "scopeDigest": digest(manifest["scope"]),
        "profileDigest": context.policy["profileDigest"],
        "policyDigest": digest(context.policy),
        "evidenceBundleDigest": digest([_digest_or_null(entry) for entry in evidence]),
        "evaluatorDigest": context.evaluator,
        "assessedAt": context.now,
        "agentId": manifest["agent"]["id"],
        "agentName": manifest["agent"]["name"],
        "principalId": manifest["principal"]["id"],
        "scopeId": manifest["scope"]["id"],
        "profileId": context.profile["id"],
        "validUntil": _valid_until(context, [signed.payload for signed in accepted]),
        "selectedRunId": selection.run_id,
        "ambiguousRuns": selection.ambiguous,
        "decision": decision,
        "evidenceMode": "mixed" if len(sources) > 1 else min(sources, default="none"),
        "score": weights.score(),
        "coverage": weights.share(weights.scored),
        "independentCoverage": weights.share(weights.independent),
        "dimensions": [_dimension(name, checks) for name in DIMENSIONS],
        "checks": checks,
        "blockers": [text for _, text in blockers],
        "blockerCodes": [code for code, _ in blockers],
        "rejectedEvidence": selection.rejected,
        "acceptedEvidenceDigests": sorted(signed.digest for signed in accepted),
        "limitations": [
            *kya.ASSESSMENT_LIMITATIONS,
            *([kya.FIXTURE_LIMITATION] if "fixture" in sources else []),
        ],
    }
    return {**report, "reportDigest": digest(report)}


def check_report(report: object) -> None:
    """Refuse a report whose checksum or blocker codes are off. Anyone can reseal a false one."""
    if not isinstance(report, dict) or report.get("schema") != ASSESSMENT:
        raise RefusedError(f"not an assessment: expected the schema {ASSESSMENT}")
    body = {name: value for name, value in report.items() if name != "reportDigest"}
    if report.get("reportDigest") != digest(body):
        raise RefusedError("the assessment was edited: its reportDigest does not match its content")
    if "blockerCodes" in report and not _codes_agree(report):
        raise RefusedError("the assessment's blockerCodes disagree with the rest of it")


def _codes_agree(report: Json) -> bool:
    codes, texts, checks = report["blockerCodes"], report.get("blockers"), report.get("checks")
    if not (isinstance(codes, list) and isinstance(texts, list) and len(codes) == len(texts)):
        return False
    if not all(isinstance(code, str) and code in kya.BLOCKERS for code in codes):
        return False
    if codes and report.get("decision") == "qualified":
        return False
    if not isinstance(checks, list) or any(code.startswith("SUBJECT_") for code in codes):
        return True
    failed = sum(
        isinstance(check, dict) and check.get("critical") is True and check.get("status") == "fail"
        for check in checks
    )
    return codes.count("CRITICAL_CHECK_FAILED") == failed


def _judged(check: WeightedCheck, context: AssessmentContext, selection: Selection) -> JudgedCheck:
    winner = selection.winners.get(check["id"])
    quarantined = any(
        entry.duplicated and entry.receipt["checkId"] == check["id"] for entry in selection.run
    )
    if winner is None or quarantined:
        return {
            **check,
            "status": "unknown",
            "evidenceId": None,
            "keyId": None,
            "independence": None,
        }
    return {
        **check,
        "status": winner.receipt["outcome"],
        "evidenceId": winner.receipt["id"],
        "keyId": winner.signed.key_id,
        "independence": context.roles[winner.signed.key_id],
    }


def _dimension(name: Dimension, checks: list[JudgedCheck]) -> DimensionScore:
    weights = Weights.of(check for check in checks if check["dimension"] == name)
    coverage = weights.share(weights.scored)
    return {"id": name, **weights.score(), "coverage": coverage, "weight": weights.total}


def _valid_until(context: AssessmentContext, accepted: list[ReceiptPayload]) -> str:
    ends = [millis(context.manifest["expiresAt"])]
    for receipt in accepted:
        ends += [millis(receipt["expiresAt"]), millis(receipt["observedAt"]) + context.max_age]
    return from_millis(min(ends))


def _digest_or_null(entry: object) -> str | None:
    try:
        return digest(entry)
    except RefusedError:
        return None
