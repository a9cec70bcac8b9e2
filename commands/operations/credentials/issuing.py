"""Sign a verdict, as a credential or as an attestation."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any, cast

from ....ledger.format.canonical import Json
from ....ledger.format.errors import RefusedError
from ....ledger.format.keys import SigningKey
from ....ledger.format.shapes import checked
from ....ledger.format.times import later
from ....ledger.ledger import Ledger
from ....ledger.log.views import View
from ....ledger.proofs.streams import subject_stream
from ....projections.answers.credentials.claims import claims_of
from ....projections.answers.credentials.documents import (
    STATUS_URL,
    Credential,
    Slot,
    list_location,
)
from ....projections.answers.credentials.forms import IssuedAssessmentJson, IssuedJson
from ....projections.answers.credentials.kya_credentials import KyaCredential
from ....projections.answers.credentials.problems import Rejecting
from ....projections.answers.credentials.status import index_to_issue
from ....projections.evidence.policy import Policy
from ....projections.evidence.results import Result, stamp
from ....projections.evidence.rules import rules_numbered
from ....projections.verdict.answer import Verdict
from ...connectors.credentials.dids import did_of
from ...connectors.credentials.dsse import sign_envelope
from ...connectors.credentials.tokens import sign_token
from ...support.arguments import Document, as_policy
from ...support.questions import read_assessment
from .. import verdicts

ISSUED = "kya-ledger.issued/v1"


class NotReliableError(RefusedError):
    """Nothing was signed. `verdict` says why."""

    def __init__(self, verdict: Verdict) -> None:
        super().__init__("the verdict is not reliable, so nothing was signed")
        self.verdict = verdict


@dataclass(frozen=True)
class Issued(Result):
    """`signed` is what to hand over: a JWT, or a DSSE envelope's JSON."""

    signed: Any

    @property
    def members(self) -> IssuedJson:
        return cast(IssuedJson, self.json)


def issue_credential(
    ledger: Ledger,
    subject: Document,
    policy: Document,
    *,
    key: SigningKey,
    status_url: str | None = None,
    valid_for: timedelta | None = None,
    allow_unreliable: bool = False,
    **question: Any,
) -> Issued:
    """Sign the verdict as a `vc+jwt`. `question` holds the other arguments of `currency`."""
    url = None if status_url is None else as_status_url(status_url)
    credential, result = _draft(
        ledger, subject, as_policy(policy), key, url, valid_for, allow_unreliable, question
    )
    return Issued(result, sign_token(credential.to_json(), key))


def issue_attestation(
    ledger: Ledger,
    subject: Document,
    policy: Document,
    *,
    key: SigningKey,
    valid_for: timedelta | None = None,
    allow_unreliable: bool = False,
    **question: Any,
) -> Issued:
    """Sign the verdict as an in-toto statement in a DSSE envelope."""
    credential, result = _draft(
        ledger, subject, as_policy(policy), key, None, valid_for, allow_unreliable, question
    )
    return Issued(result, sign_envelope(credential.to_statement(), key))


def sign_assessment(
    assessment: Document, *, key: SigningKey, valid_for: timedelta | None = None
) -> tuple[str, IssuedAssessmentJson]:
    """Sign a report, whatever its decision, as KYA's own credential. No ledger is read."""
    report = read_assessment(assessment)
    until = report["validUntil"]
    if valid_for is not None:
        until = min(until, end_of(report["assessedAt"], valid_for))
    with Rejecting("REPORT_INVALID", "assessment"):
        credential = KyaCredential.of_report(report, did_of(key.public), until)
    token = sign_token(credential.to_json(), key)
    return token, {
        "issuer": credential.issuer,
        "claims": credential.claims,
        "validUntil": until,
        "head": None,
    }


def as_status_url(given: str) -> str:
    url = given.strip().rstrip("/")
    for each in (url, list_location(url, "revocation")):
        checked(STATUS_URL, each, "the status URL")
    return url


def subject_view(ledger: Ledger, subject: str, head: str) -> View:
    return ledger.view(lambda _view: [subject_stream(subject)], head=head)


def end_of(start: str, duration: timedelta) -> str:
    if duration < timedelta(seconds=1):
        raise RefusedError("it has to be valid for at least a second")
    return later(start, duration // timedelta(milliseconds=1))


def why_retired(view: View, key_id: str) -> str | None:
    return view.authority.why_silenced(key_id, view.seal.seq + 1)


def require_unretired(view: View, key: SigningKey) -> None:
    if why_retired(view, key.id):
        raise RefusedError(f"the ledger has retired the key {key.id}; sign with another")


def _draft(
    ledger: Ledger,
    subject: Document,
    policy: Policy,
    key: SigningKey,
    url: str | None,
    valid_for: timedelta | None,
    allow_unreliable: bool,
    question: Json,
) -> tuple[Credential, Json]:
    verdict = verdicts.currency(ledger, subject, policy.document, **question)
    if not verdict.reliable and not allow_unreliable:
        raise NotReliableError(verdict)
    view = subject_view(ledger, verdict.json["subject"], verdict.head)
    require_unretired(view, key)
    claims = claims_of(view, policy, verdict)
    until = claims["expiresAt"]
    if valid_for is not None:
        until = min(until, end_of(claims["assessedAt"], valid_for))
    slot = Slot(url, index_to_issue(view, policy, verdict)) if url else None
    credential = Credential(did_of(key.public), claims, until, slot)
    return credential, {
        **stamp(ISSUED, view, rules_numbered(claims["rules"])),
        "completeness": verdict.json["completeness"],
        "issuer": credential.issuer,
        "claims": claims,
        "validUntil": until,
        "status": {"url": slot.url, "index": slot.index} if slot else None,
    }
