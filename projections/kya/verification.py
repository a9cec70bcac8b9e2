"""Verify a receipt or an incident, and word a failure as KYA hashes it."""

from typing import Any, Generic, Literal, NamedTuple, overload

from ...ledger.format import kya_strings as kya
from ...ledger.format.canonical import digest
from ...ledger.format.envelopes import EnvelopeError, verify_envelope
from ...ledger.records.filing import Payload_co
from ...ledger.records.kya import INCIDENT_SHAPE, RECEIPT_SHAPE, Incident, ReceiptPayload

Kind = Literal["evidence", "incident"]
PAYLOAD_SHAPES = {"evidence": RECEIPT_SHAPE, "incident": INCIDENT_SHAPE}

_LABELLED_PROBLEMS = {
    kya.EXPECTED_OBJECT,
    kya.WRONG_MEMBERS,
    kya.INVALID_TEXT,
    kya.INVALID_ID,
    kya.INVALID_HASH,
    kya.INVALID_TIME,
}


class Signed(NamedTuple, Generic[Payload_co]):
    """A payload whose signature holds. `digest` is the whole envelope's."""

    payload: Payload_co
    key_id: str
    digest: str


class Invalid(NamedTuple):
    code: str
    text: str


@overload
def verify(envelope: object, kind: Literal["evidence"]) -> Signed[ReceiptPayload] | Invalid: ...
@overload
def verify(envelope: object, kind: Literal["incident"]) -> Signed[Incident] | Invalid: ...
def verify(envelope: Any, kind: Kind) -> Signed | Invalid:
    try:
        key = verify_envelope(envelope, PAYLOAD_SHAPES[kind])
    except EnvelopeError as error:
        return Invalid(error.code, _failure_text(error, kind))
    return Signed(envelope["payload"], key.id, digest(envelope))


def _failure_text(error: EnvelopeError, kind: Kind) -> str:
    if error.code == "SIGNATURE_INVALID":
        return kya.SIGNATURE_INVALID[kind]
    member = str(error.fault.path[-1]) if error.fault.path else "envelope"
    if member in kya.WHOLE_TEXTS[kind]:
        return kya.WHOLE_TEXTS[kind][member]
    if error.fault.problem in _LABELLED_PROBLEMS:
        return f"{kya.LABELS[kind].get(member, member)}: {error.fault.problem}"
    return error.fault.problem
