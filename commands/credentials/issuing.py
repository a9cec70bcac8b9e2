"""Sign a verdict, as a credential or as an attestation."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from ...ledger.canonical import Json
from ...ledger.errors import RefusedError
from ...ledger.keys import SigningKey
from ...ledger.ledger import Ledger
from ...ledger.shapes import checked
from ...ledger.streams import subject_stream
from ...ledger.times import later
from ...ledger.views import View
from ...projections.credentials.claims import claims_of, selected_run
from ...projections.credentials.documents import STATUS_URL, Credential, Slot, list_location
from ...projections.credentials.status import index_of, revocations
from ...projections.documents import find_manifest
from ...projections.policy import Policy
from ...projections.results import Result, stamp
from ...projections.verdict.currency import Verdict
from ..answers import verdicts
from ..arguments import Document, as_policy
from .dids import did_of
from .dsse import sign_envelope
from .tokens import sign_token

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
    slot = Slot(url, _index(view, policy, verdict)) if url else None
    credential = Credential(did_of(key.public), claims, until, slot)
    return credential, {
        **stamp(ISSUED, view),
        "completeness": verdict.json["completeness"],
        "issuer": credential.issuer,
        "claims": claims,
        "validUntil": until,
        "status": {"url": slot.url, "index": slot.index} if slot else None,
    }


def _index(view: View, policy: Policy, verdict: Verdict) -> int:
    run = selected_run(view, verdict)
    if not run:
        raise RefusedError("a status belongs to a run, and this has none; drop --status-url")
    subject, index = verdict.json["subject"], index_of(run)
    if not find_manifest(view, subject):
        raise RefusedError("status lists cover only manifests in the ledger; `kya append` this one")
    if why := revocations(view, subject, policy).get(index):
        raise RefusedError(f"this run is revoked for good, since {why}; run it again")
    return index
