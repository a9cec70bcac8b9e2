"""What a credential and an attestation both say: one verdict, and exactly what it rests on."""

from ...ledger import kya_strings as kya
from ...ledger.canonical import Json, digest
from ...ledger.errors import RefusedError
from ...ledger.events import Event
from ...ledger.records.kya import RECEIPT
from ...ledger.shapes import (
    BOOLEAN,
    HASH,
    ID,
    TIME,
    Array,
    Integer,
    Nullable,
    Number,
    Object,
    OneOf,
    Shape,
    Text,
    require,
)
from ...ledger.streams import subject_stream
from ...ledger.times import SECOND, later
from ...ledger.views import View
from ..kya.scoring import DECISIONS
from ..policy import Policy
from ..verdict.currency import Verdict
from ..verdict.doubts import unplanned
from ..verdict.history import History

NOT_ASSERTED = ("human identity", "authorization grant", "truthful execution")
SYNTHETIC = ("fixture", "mixed")

INPUT_DIGESTS = (
    "subjectDigest",
    "profileDigest",
    "policyDigest",
    "evaluatorDigest",
    "evidenceBundleDigest",
    "reportDigest",
)
_FROM_REPORT: dict[str, Shape] = {
    **dict.fromkeys((*INPUT_DIGESTS, "scopeDigest"), HASH),
    **dict.fromkeys(("agentId", "scopeId", "profileId"), ID),
    "assessedAt": TIME,
    "selectedRunId": Nullable(ID),
    "decision": OneOf(*DECISIONS),
    "score": Object(dict.fromkeys(("earned", "possible", "upperBound"), Number(0, 1000))),
    "coverage": Number(0, 1),
    "independentCoverage": Number(0, 1),
    "evidenceMode": OneOf("runtime", *SYNTHETIC, "none"),
    "acceptedEvidenceDigests": Array(HASH, 0, 256),
    "blockerCodes": Array(ID, 0, 1024),
    "limitations": Array(Text(512), 1, 16),
}
PLACE: dict[str, Shape] = {
    "ledger": HASH,
    "head": HASH,
    "headSeq": Integer(),
    "headAt": TIME,
    "rules": Integer(1),
    "relyingPolicyDigest": HASH,
    "termsDigest": HASH,
}


def _hold_together(claims: Json) -> None:
    mode = claims["evidenceMode"]
    require(claims["measured"] == (mode == "runtime"), f"`measured` contradicts {mode} evidence")
    require(
        (kya.FIXTURE_LIMITATION in claims["limitations"]) == (mode in SYNTHETIC),
        f"`limitations` contradicts {mode} evidence",
    )
    require(
        (mode == "none") == (not claims["acceptedEvidenceDigests"]),
        f"`acceptedEvidenceDigests` contradicts {mode} evidence",
    )
    sound = claims["decision"] == "qualified" and not (claims["triggers"] or claims["blockerCodes"])
    require(sound or not claims["reliable"], "`reliable` contradicts the decision or the triggers")


CLAIMS_SHAPE = Object(
    {
        **_FROM_REPORT,
        **PLACE,
        "expiresAt": TIME,
        "reliable": BOOLEAN,
        "triggers": Array(ID, 0, 64),
        "waived": Integer(),
        "tolerated": Integer(),
        "measured": BOOLEAN,
        "plannedInAdvance": BOOLEAN,
        "notAsserted": Array(OneOf(*NOT_ASSERTED), 3, 3, distinct=True),
    },
    rules={"notAsserted": _hold_together},
)


def claims_of(view: View, policy: Policy, verdict: Verdict) -> Json:
    """`view` holds the subject's stream at the verdict's head."""
    result, report = verdict.json, verdict.report
    subject, at = result["subject"], result["at"]
    if report["subjectDigest"] != subject:
        raise RefusedError(f"the manifest {subject} was never assessed; only an earlier one was")
    if not report["assessedAt"] == at < report["validUntil"]:
        raise RefusedError(f"the assessment lapsed at {report['validUntil']}; run it again")
    run = selected_run(view, verdict)
    planned = History(view, subject, policy, at, run).planned_as(run)
    ends = [report["validUntil"]]
    if age_limit := policy.kya.get("maxAssessmentAgeSeconds"):
        ends.append(later(at, age_limit * SECOND))
    return {
        **{name: report[name] for name in _FROM_REPORT},
        **place_of(result, policy),
        "expiresAt": min(ends),
        "reliable": verdict.reliable,
        "triggers": verdict.triggers,
        "waived": len(result["waived"]),
        "tolerated": len(result["tolerated"]),
        "measured": report["evidenceMode"] == "runtime",
        "plannedInAdvance": bool(run) and not any(unplanned(run, planned)),
        "notAsserted": list(NOT_ASSERTED),
    }


def place_of(stamped: Json, policy: Policy) -> Json:
    """Name the head and the whole policy. KYA's `policyDigest` covers only KYA's part of it."""
    return {
        **{name: stamped[name] for name in ("ledger", "head", "headSeq", "headAt", "rules")},
        "relyingPolicyDigest": policy.digest,
        "termsDigest": _terms_digest(policy),
    }


def selected_run(view: View, verdict: Verdict) -> list[Event]:
    """Return the receipts of the run that the verdict's assessment selected."""
    window, run_id = set(verdict.json["receiptSeqs"]), verdict.report["selectedRunId"]
    receipts = view.events(subject_stream(verdict.report["subjectDigest"]), RECEIPT)
    return [each for each in receipts if each.seq in window and each.payload["runId"] == run_id]


def differences(stated: Json, recomputed: Json) -> list[str]:
    missing = object()
    names = sorted(stated.keys() | recomputed.keys())
    return [name for name in names if stated.get(name, missing) != recomputed.get(name, missing)]


def _terms_digest(policy: Policy) -> str:
    """Leave out revoked subjects and receipts, so that revoking one does not void the rest."""
    terms = {**policy.kya, "revokedSubjectDigests": [], "revokedEvidenceIds": []}
    return digest(terms if policy.document is policy.kya else {**policy.document, "policy": terms})
