"""KYA envelopes: a payload, and a proof that one key signed it."""

import base64
import binascii
import re
from typing import Any

from . import kya_strings as kya
from .canonical import Json, canon
from .errors import RefusedError
from .keys import PublicKey, SigningKey
from .shapes import ANYTHING, HASH, Object, Shape, ShapeError

_ENVELOPE = Object({"payload": ANYTHING, "proof": ANYTHING})
_PROOF = Object(dict.fromkeys(("algorithm", "keyId", "publicKey", "signature"), ANYTHING))
SIGNATURE_SHAPE = re.compile("[A-Za-z0-9_-]{86}")
_FROM_BASE64URL = bytes.maketrans(b"-_", b"+/")

# In a canonical envelope the proof comes last and has one length, so its parts can be cut out.
PAYLOAD_BYTES = slice(len('{"payload":'), -340)
SIGNER_BYTES = slice(-340, -89)
SIGNATURE_BYTES = slice(-89, -3)


class EnvelopeError(RefusedError):
    """`code` is KYA's name for the first step that failed; `fault` says where and why."""

    def __init__(self, code: str, fault: ShapeError) -> None:
        super().__init__(str(fault))
        self.code = code
        self.fault = fault


def signing_input(payload: Json) -> bytes:
    schema = payload.get("schema") if isinstance(payload, dict) else None
    if not isinstance(schema, str) or not schema.isascii():
        raise RefusedError("only a JSON object whose `schema` names its type can be signed")
    return schema.encode() + b"\n" + canon(payload)


def sign(payload: Json, key: SigningKey) -> Json:
    """Return the record that `key` makes of the payload, unless its text holds a secret.

    The payload's shape is not checked.
    """
    from .secret_patterns import may_hold_secret, refuse_secrets  # a reader never needs them

    message = signing_input(payload)
    if may_hold_secret(message):
        refuse_secrets(payload, payload["schema"], "payload")
    signature = base64.urlsafe_b64encode(key.sign(message)).rstrip(b"=")
    proof = {
        "algorithm": "Ed25519",
        "keyId": key.id,
        "publicKey": key.public.pem,
        "signature": signature.decode(),
    }
    return {"payload": payload, "proof": proof}


def verify_envelope(envelope: Any, payload_shape: Shape) -> PublicKey:
    """Return the signer, or raise EnvelopeError. Whether to trust it is the caller's question."""
    key = check_form(envelope, payload_shape)
    check_signature(
        envelope["proof"]["signature"].encode(), key, signing_input(envelope["payload"])
    )
    return key


def check_form(envelope: Any, payload_shape: Shape) -> PublicKey:
    """Run every step of KYA's verification, in its order, but the signature itself."""
    try:
        _ENVELOPE.check(envelope)
    except ShapeError as fault:
        raise EnvelopeError("MALFORMED_ENVELOPE", fault) from None
    try:
        payload_shape.check(envelope["payload"])
    except ShapeError as fault:
        raise EnvelopeError("INVALID_PAYLOAD", fault.within("payload")) from None
    return signer_named_by(envelope["proof"])


def check_signature(signature: bytes, key: PublicKey, message: bytes) -> None:
    """Take the signature as a well-formed proof spells it."""
    if not key.verifies(message, binascii.a2b_base64(signature.translate(_FROM_BASE64URL) + b"==")):
        raise _bad_proof("SIGNATURE_INVALID", "signature", "does not match the payload and the key")


def signer_named_by(proof: Any) -> PublicKey:
    """Check the form of a proof."""
    try:
        _PROOF.check(proof)
    except ShapeError as fault:
        raise EnvelopeError("MALFORMED_PROOF", fault.within("proof")) from None
    if proof["algorithm"] != "Ed25519":
        raise _bad_proof("UNSUPPORTED_ALGORITHM", "algorithm", kya.UNSUPPORTED_ALGORITHM)
    if not HASH.matches(proof["keyId"]):
        raise _bad_proof("INVALID_KEY", "keyId", kya.INVALID_KEY_ID)
    try:
        key = PublicKey.from_pem(proof["publicKey"])
    except ShapeError as fault:
        raise EnvelopeError("INVALID_KEY", fault.within("publicKey").within("proof")) from None
    if key.id != proof["keyId"]:
        raise _bad_proof("KEY_ID_MISMATCH", "keyId", kya.KEY_ID_MISMATCH)
    signature = proof["signature"]
    if not isinstance(signature, str) or not SIGNATURE_SHAPE.fullmatch(signature):
        raise _bad_proof("INVALID_SIGNATURE_ENCODING", "signature", kya.INVALID_SIGNATURE_ENCODING)
    if signature[-1] not in "AQgw":  # the four spare bits must be zero
        raise _bad_proof("INVALID_SIGNATURE_ENCODING", "signature", kya.NON_CANONICAL_SIGNATURE)
    return key


def _bad_proof(code: str, member: str, problem: str) -> EnvelopeError:
    return EnvelopeError(code, ShapeError(problem).within(member).within("proof"))
