"""Ed25519 keys in KYA's spelling. `cryptography` signs; libsodium verifies."""

import base64
import os
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import NewType

from . import kya_strings as kya
from .canonical import sha256
from .shapes import ShapeError
from .signatures import is_accepted

_SPKI_PREFIX = bytes.fromhex("302a300506032b6570032100")
PEM_FORM = re.compile(
    "-----BEGIN PUBLIC KEY-----\n([A-Za-z0-9+/]{59}=)\n-----END PUBLIC KEY-----\n"
)

_P = 2**255 - 19
_D = -121665 * pow(121666, -1, _P) % _P
_ORDER_EIGHT_Y = int.from_bytes(
    bytes.fromhex("26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc05"), "little"
)
_SMALL_ORDER_Y = {0, 1, _P - 1, _ORDER_EIGHT_Y, _P - _ORDER_EIGHT_Y}

KeyId = NewType("KeyId", str)


@dataclass(frozen=True)
class PublicKey:
    """A point that is safe to verify under. `id` is the hex SHA-256 of its SPKI."""

    raw: bytes
    id: KeyId
    pem: str

    @classmethod
    def from_raw(cls, raw: bytes) -> "PublicKey":
        _check_point(raw)
        spki = _SPKI_PREFIX + raw
        body = base64.b64encode(spki).decode()
        pem = f"-----BEGIN PUBLIC KEY-----\n{body}\n-----END PUBLIC KEY-----\n"
        return cls(raw, KeyId(sha256(spki).hex()), pem)

    @classmethod
    def from_pem(cls, pem: object) -> "PublicKey":
        """Accept only the one spelling that KYA hashes."""
        if not isinstance(pem, str) or not PEM_FORM.fullmatch(pem):
            raise ShapeError(kya.INVALID_PEM, "three lines, each ending in a line feed")
        return _decode_pem(pem)

    def verifies(self, message: bytes, signature: bytes) -> bool:
        return is_accepted(self.raw, message, signature)


class SigningKey:
    """A private key. It shows only its id, so it cannot leak through a log or a traceback."""

    def __init__(self, seed: bytes) -> None:
        # Imported here because a reader never signs, and start-up is most of a reader's time.
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

        self.private = Ed25519PrivateKey.from_private_bytes(seed)
        self.public = PublicKey.from_raw(self.private.public_key().public_bytes_raw())
        self.id = self.public.id

    @classmethod
    def generate(cls) -> "SigningKey":
        return cls(os.urandom(32))

    def sign(self, message: bytes) -> bytes:
        return self.private.sign(message)

    def __repr__(self) -> str:
        return f"SigningKey(id={self.id})"


@lru_cache(maxsize=1024)
def _decode_pem(pem: str) -> PublicKey:
    body = pem.split("\n")[1]
    spki = base64.b64decode(body)
    if not spki.startswith(_SPKI_PREFIX) or base64.b64encode(spki).decode() != body:
        raise ShapeError(kya.INVALID_PEM, "not a canonical Ed25519 key")
    return PublicKey.from_raw(spki.removeprefix(_SPKI_PREFIX))


@lru_cache(maxsize=1024)
def _check_point(raw: bytes) -> None:
    """RFC 8032 5.1.3, and no small order: under such a key one signature fits every message."""
    x_is_odd, y = divmod(int.from_bytes(raw, "little"), 2**255)
    if y >= _P:
        raise ShapeError(kya.NON_CANONICAL_Y)
    # x^2 = (y^2 - 1) / (d y^2 + 1) has a root just when this product is a square.
    product = (y * y - 1) * (_D * y * y + 1) % _P
    if pow(product, (_P - 1) // 2, _P) == _P - 1:
        raise ShapeError(kya.OFF_CURVE)
    if product == 0 and x_is_odd:
        raise ShapeError(kya.NON_CANONICAL_X)
    if y in _SMALL_ORDER_Y:
        raise ShapeError(kya.SMALL_ORDER)
