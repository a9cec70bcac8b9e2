"""did:key, for Ed25519 keys only."""

import re

import base58

from ....ledger.format.errors import RefusedError
from ....ledger.format.keys import PublicKey
from ....ledger.format.shapes import ShapeError

_METHOD = "did:key:"
_ED25519_MULTICODEC = b"\xed\x01"
_FORM = re.compile("did:key:z(6Mk[1-9A-HJ-NP-Za-km-z]{44})")


def did_of(key: PublicKey) -> str:
    return f"{_METHOD}z{base58.b58encode(_ED25519_MULTICODEC + key.raw).decode()}"


def key_url(key: PublicKey) -> str:
    """Return the id of the DID document's one verification method."""
    did = did_of(key)
    return f"{did}#{did.removeprefix(_METHOD)}"


def key_of(did: str) -> PublicKey:
    match = _FORM.fullmatch(did)
    decoded = base58.b58decode(match[1]) if match else b""
    if not decoded.startswith(_ED25519_MULTICODEC):
        raise RefusedError(f"{did!r:.100} is not the did:key of an Ed25519 key, did:key:z6Mk...")
    try:
        return PublicKey.from_raw(decoded.removeprefix(_ED25519_MULTICODEC))
    except ShapeError as error:
        raise RefusedError(f"{did} is not a safe key: {error}") from None
