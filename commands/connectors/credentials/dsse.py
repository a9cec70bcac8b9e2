"""An in-toto statement in a DSSE envelope."""

import base64
from collections.abc import Sequence
from typing import Any

from ....ledger.format.canonical import Json, canon
from ....ledger.format.keys import PublicKey, SigningKey
from ....ledger.format.shapes import Array, AtLeast, OneOf, Pattern, checked
from ....projections.answers.credentials.problems import RejectedError, Rejecting
from .dids import did_of
from .tokens import parse_bytes

PAYLOAD_TYPE = "application/vnd.in-toto+json"

_BASE64 = Pattern("[A-Za-z0-9+/_-]+={0,2}", "invalid base64", "expected one line of it")
_ENVELOPE = AtLeast(
    payloadType=OneOf(PAYLOAD_TYPE), payload=_BASE64, signatures=Array(AtLeast(sig=_BASE64), 1, 16)
)


def sign_envelope(statement: Json, key: SigningKey) -> Json:
    payload = canon(statement)
    signature = {"keyid": did_of(key.public), "sig": _encoded(key.sign(_to_sign(payload)))}
    return {"payload": _encoded(payload), "payloadType": PAYLOAD_TYPE, "signatures": [signature]}


def open_envelope(document: object, issuers: Sequence[PublicKey]) -> tuple[Any, str]:
    """Return the statement and the DID of an issuer who signed it. `keyid` is only a hint."""
    with Rejecting("MALFORMED", "this is no DSSE envelope of an in-toto statement"):
        envelope = checked(_ENVELOPE, document, "envelope")
    payload = _decoded(envelope["payload"])
    signatures = [_decoded(entry["sig"]) for entry in envelope["signatures"]]
    for key in issuers:
        if any(key.verifies(_to_sign(payload), signature) for signature in signatures):
            with Rejecting("MALFORMED", "its payload"):
                return parse_bytes(payload), did_of(key)
    message = "no issuer that you named signed these bytes: it was changed, or is another's"
    raise RejectedError("SIGNATURE_INVALID", message)


def _to_sign(payload: bytes) -> bytes:
    """DSSE's pre-authentication encoding."""
    return b"DSSEv1 %d %b %d %b" % (len(PAYLOAD_TYPE), PAYLOAD_TYPE.encode(), len(payload), payload)


def _encoded(content: bytes) -> str:
    return base64.b64encode(content).decode()


def _decoded(text: str) -> bytes:
    """DSSE allows both alphabets, and this call takes both."""
    try:
        return base64.urlsafe_b64decode(text + "==")
    except ValueError:
        raise RejectedError("MALFORMED", "the envelope holds invalid base64") from None
