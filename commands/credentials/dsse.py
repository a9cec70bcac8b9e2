"""An in-toto statement in a DSSE envelope."""

from collections.abc import Sequence
from typing import Any

from securesystemslib.dsse import Envelope
from securesystemslib.signer import Signature  # type: ignore[attr-defined]

from ...ledger.canonical import Json, canon
from ...ledger.keys import PublicKey, SigningKey
from ...ledger.shapes import Array, AtLeast, OneOf, Pattern
from ...projections.credentials.problems import RejectedError, Rejecting
from .dids import did_of
from .tokens import parse_bytes

PAYLOAD_TYPE = "application/vnd.in-toto+json"

_BASE64 = Pattern("[A-Za-z0-9+/_-]+={0,2}", "invalid base64", "expected one line of it")
_ENVELOPE = AtLeast(
    payloadType=OneOf(PAYLOAD_TYPE), payload=_BASE64, signatures=Array(AtLeast(sig=_BASE64), 1, 16)
)


def sign_envelope(statement: Json, key: SigningKey) -> Json:
    envelope = Envelope(canon(statement), PAYLOAD_TYPE, {})
    did = did_of(key.public)
    envelope.signatures[did] = Signature(did, key.sign(envelope.pae()).hex())
    return envelope.to_dict()


def open_envelope(document: Any, issuers: Sequence[PublicKey]) -> tuple[Any, str]:
    """Return the statement and the DID of an issuer who signed it."""
    with Rejecting("MALFORMED", "this is no DSSE envelope of an in-toto statement"):
        _ENVELOPE.check(document)
    # DSSE makes `keyid` an optional hint. The library demands and believes it, so it gets
    # stand-ins, and every issuer's key is tried here.
    signatures = [
        {"keyid": str(position), "sig": _padded(entry["sig"])}
        for position, entry in enumerate(document["signatures"])
    ]
    try:
        envelope = Envelope.from_dict(
            {**document, "payload": _padded(document["payload"]), "signatures": signatures}
        )
    except ValueError:
        raise RejectedError("MALFORMED", "the envelope holds invalid base64") from None
    signed = envelope.pae()
    for key in issuers:
        for signature in envelope.signatures.values():
            if key.verifies(signed, bytes.fromhex(signature.signature)):
                with Rejecting("MALFORMED", "its payload"):
                    return parse_bytes(envelope.payload), did_of(key)
    message = "no issuer that you named signed these bytes: it was changed, or is another's"
    raise RejectedError("SIGNATURE_INVALID", message)


def _padded(text: str) -> str:
    return text + "=" * (-len(text) % 4)
