"""What a credential and an attestation both say: one verdict, and exactly what it rests on."""

from typing import cast

from ....ledger.format.canonical import digest
from ....ledger.format.errors import RefusedError
from ....ledger.format.times import SECOND, later
from ....ledger.log.events import Event
from ....ledger.log.views import View
from ....ledger.proofs.streams import subject_stream
from ....ledger.records.kya import RECEIPT
from ...campaigns.announcements import Announcements
from ...evidence.policy import Policy
from ...kya.reports import EvidenceMode
from ...verdict.answer import Verdict
from ...verdict.doubts import unplanned
from ...verdict.forms import RequirementJson, VerdictJson
from ...verdict.history import History
from .claim_shapes import FROM_REPORT, NOT_ASSERTED
from .forms import AssessedClaims, BuildClaims, RequirementClaim, SignedPlace, VerdictClaims


def claims_of(view: View, policy: Policy, verdict: Verdict) -> VerdictClaims:
    """`view` holds the subject's stream at the verdict's head."""
    result = verdict.members
    mode, was_planned = _evidence_mode(result, policy), bool(result["plannedInAdvance"])
    assessed: AssessedClaims = {}
    if policy.is_json:
        assessed, run = _assessed(verdict), selected_run(view, verdict)
        planned = History(view, result["subject"], policy, result["at"], run).planned_as(run)
        was_planned = bool(run) and not any(unplanned(run, planned, Announcements(view)))
    return {
        **assessed,
        **place_of(view, policy, result["rules"]),
        **_about_the_build(result),
        "agentId": verdict.report["agentId"] if assessed else result["build"].partition("@")[0],
        "subjectDigest": result["subject"],
        "assessedAt": result["at"],
        "expiresAt": _expiry(result, policy),
        "reliable": verdict.reliable,
        "triggers": verdict.triggers,
        "waived": len(result["waived"]),
        "tolerated": len(result["tolerated"]),
        "evidenceMode": mode,
        "measured": mode == "runtime",
        "plannedInAdvance": was_planned,
        "notAsserted": list(NOT_ASSERTED),
    }


def place_of(view: View, policy: Policy, rules: int) -> SignedPlace:
    """Name the head and the whole policy. KYA's `policyDigest` covers only KYA's part of it."""
    return {
        "ledger": view.authority.ledger_id,
        "head": view.head,
        "headSeq": view.seal.seq,
        "headAt": view.at,
        "rules": rules,
        "relyingPolicyDigest": policy.digest,
        "termsDigest": _terms_digest(policy),
    }


def selected_run(view: View, verdict: Verdict) -> list[Event]:
    """Return the receipts of the run that the verdict's assessment selected."""
    window, run_id = set(verdict.json["receiptSeqs"]), verdict.report["selectedRunId"]
    receipts = view.events(subject_stream(verdict.report["subjectDigest"]), RECEIPT)
    return [each for each in receipts if each.seq in window and each.payload["runId"] == run_id]


def _assessed(verdict: Verdict) -> AssessedClaims:
    subject, report = verdict.members["subject"], verdict.report
    if report["subjectDigest"] != subject:
        raise RefusedError(f"the manifest {subject} was never assessed; only an earlier one was")
    if not report["assessedAt"] == verdict.members["at"] < report["validUntil"]:
        raise RefusedError(f"the assessment lapsed at {report['validUntil']}; run it again")
    return cast(AssessedClaims, {name: report[name] for name in FROM_REPORT})


def _expiry(verdict: VerdictJson, policy: Policy) -> str:
    """A verdict with no end of its own, such as a no, lasts as long as the policy takes a head."""
    own = verdict["assessment"]["validUntil"] if policy.is_json else verdict["validUntil"]
    ends = [own or later(verdict["at"], policy.max_head_age)]
    if policy.has_profile and (age_limit := policy.kya.get("maxAssessmentAgeSeconds")):
        ends.append(later(verdict["at"], age_limit * SECOND))
    return min(ends)


def _evidence_mode(verdict: VerdictJson, policy: Policy) -> EvidenceMode:
    pools = (each["pool"] for each in verdict.get("requirements", ()))
    modes = {source for pool in pools if pool for source in pool["sources"]}
    if policy.has_profile:
        modes |= {verdict["assessment"]["evidenceMode"]} - {"none"}
    elif not policy.tasks and verdict["runtime"]:
        modes.add("runtime")
    if modes <= {"runtime"}:
        return "runtime" if modes else "none"
    return "fixture" if modes == {"fixture"} else "mixed"


def _about_the_build(verdict: VerdictJson) -> BuildClaims:
    """A credential travels far, so it counts items and incidents without naming them."""
    if "build" not in verdict:  # rules 1
        return {}
    return {
        "build": verdict["build"],
        "live": verdict["live"],
        "requirements": list(map(_requirement, verdict["requirements"])),
        "runtime": verdict["runtime"]["status"] if verdict["runtime"] else None,
        "setAside": verdict["setAside"],
        "editedPasses": verdict["editedPasses"]["count"],
        "lesserIncidents": len(verdict["lesserIncidents"]),
    }


def _requirement(each: RequirementJson) -> RequirementClaim:
    pool = each["pool"]
    return {
        "task": each["task"],
        "scorer": each["scorer"],
        "status": each["status"],
        "passed": each["passed"],
        "counted": each["counted"],
        "runs": each["runs"],
        "interval": each["interval"],
        "passRate": each["passRate"],
        "minScore": each["minScore"],
        "passScore": pool["passScore"] if pool else None,
        "confidence": pool["confidence"] if pool else None,
        "by": pool["by"] if pool else None,
    }


def _terms_digest(policy: Policy) -> str:
    """Leave out revoked builds and receipts, so that revoking one does not void the rest."""
    unrevoked: dict[str, list[str]] = {"revokedSubjectDigests": [], "revokedEvidenceIds": []}
    if not policy.is_json:
        return digest({**policy.document, **unrevoked, "revokedVersions": []})
    kya = {**policy.kya, **unrevoked}
    return digest(kya if policy.document is policy.kya else {**policy.document, "policy": kya})
