"""KYA's own questions, asked of files and of no ledger."""

from pathlib import Path
from typing import Any

from ...ledger.format.canonical import Json
from ...ledger.format.errors import RefusedError
from ...ledger.format.times import system_clock
from ...ledger.machine.files import read_json
from ...ledger.records.kya import KYA_POLICY, MANIFEST_SHAPE, PROFILE_SHAPE
from ...projections.kya.assessment import ASSESSMENT, assess, check_report
from ...projections.kya.currency import currency
from ...projections.kya.reports import AssessmentReport, CurrencyReport
from ...projections.kya.screening import AssessmentContext
from ...projections.kya.verification import Invalid, verify
from ..support.arguments import as_document, as_policy
from ..support.questions import read_assessment


def kya_policy(path: Path) -> Json:
    policy = as_policy(path)
    if policy.document["schema"] != KYA_POLICY:
        raise RefusedError(
            f"{path} makes demands of a ledger, which files cannot meet; "
            "use --subject, or give a plain kya.policy/v1"
        )
    return policy.document


def assess_from_files(
    manifest: Path, profile: Path, policy: Path, evidence: Path, evaluator: str, now: str | None
) -> AssessmentReport:
    context = AssessmentContext(
        as_document(manifest, MANIFEST_SHAPE, "manifest"),
        as_document(profile, PROFILE_SHAPE, "profile"),
        kya_policy(policy),
        evaluator,
        now or system_clock(),
    )
    return assess(context, read_json(evidence))


def currency_from_files(
    assessment: Path, manifest: Path, policy: Path, incidents: Path | None, now: str | None
) -> CurrencyReport:
    return currency(
        read_assessment(assessment),
        as_document(manifest, MANIFEST_SHAPE, "manifest"),
        kya_policy(policy),
        read_json(incidents) if incidents else [],
        now or system_clock(),
    )


def verify_file(file: Path) -> Json:
    """Check a report's checksum, or the signature of each receipt."""
    document = read_json(file)
    if isinstance(document, dict) and document.get("schema") == ASSESSMENT:
        check_report(document)
        warning = "Anyone can reseal a false report; recompute it from records before relying on it"
        found = {"integrity": True, "reportDigest": document["reportDigest"]}
        return {**found, "authenticated": False, "warning": warning}
    if not isinstance(document, list):
        return {**_signed(document, str(file)), "trustEvaluated": False}
    if not document:
        raise RefusedError(f"{file} holds no receipts, so there is nothing to verify")
    signatures = [_signed(entry, f"{file}, record {n}") for n, entry in enumerate(document, 1)]
    warning = "A signature shows who held a key; only a policy says whether to trust it"
    return {"signatures": signatures, "trustEvaluated": False, "warning": warning}


def _signed(envelope: Any, where: str) -> Json:
    signed = verify(envelope, "evidence")
    if isinstance(signed, Invalid):
        raise RefusedError(f"{where}: {signed.text}")
    return {"payload": signed.payload, "keyId": signed.key_id, "envelopeDigest": signed.digest}
