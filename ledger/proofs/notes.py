"""C2SP signed-note: a text, and signature lines that name their keys."""

import base64
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from ..format.canonical import sha256
from ..format.errors import RefusedError, VerificationError
from ..format.keys import PublicKey

# Signature types.
LOG = b"\x01"
COSIGNER = b"\x04"

MAX_NOTE_CHARACTERS = 1 << 19
MAX_SIGNATURES = 100

_DASH = "\u2014"
_NAME = re.compile(r"[^\s+\x00-\x1f\ud800-\udfff]+")
_FORBIDDEN = re.compile("[\x00-\x09\x0b-\x1f\ud800-\udfff]")
_DECIMAL = re.compile("0|[1-9][0-9]{0,19}")
_OWNERS = {LOG: "a log", COSIGNER: "a witness"}


def encode64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def decode64(text: str, what: str) -> bytes:
    try:
        data = base64.b64decode(text, validate=True)
        if encode64(data) == text:
            return data
    except ValueError:
        pass
    raise RefusedError(f"{what} is not padded base64: {text!r:.60}")


def decode_hash(text: str) -> bytes:
    if len(value := decode64(text, "a hash")) != 32:
        raise RefusedError(f"a hash has 32 bytes, and {text!r:.60} has {len(value)}")
    return value


def decode_number(text: str, what: str) -> int:
    if not _DECIMAL.fullmatch(text) or int(text) >= 1 << 63:
        raise RefusedError(f"{what} is not a plain decimal below 2^63: {text!r:.40}")
    return int(text)


def is_key_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


class Signature(NamedTuple):
    name: str
    key_id: bytes
    value: bytes

    @classmethod
    def parse(cls, line: str) -> "Signature":
        match line.split(" "):
            case [dash, name, encoded] if dash == _DASH and is_key_name(name):
                if len(data := decode64(encoded, "a signature")) > 4:
                    return cls(name, data[:4], data[4:])
        raise RefusedError(f"not a signature line: {line!r:.60}")

    def line(self) -> str:
        return f"{_DASH} {self.name} {encode64(self.key_id + self.value)}\n"


@dataclass(frozen=True)
class NoteKey:
    """A named Ed25519 key for one type of signature. As text, it is a verifier key."""

    name: str
    type: bytes
    public: PublicKey

    @classmethod
    def parse(cls, text: str, signature_type: bytes) -> "NoteKey":
        parts = text.split("+", 2)
        # The text is never echoed: it may be a private key given by mistake.
        if text.startswith("PRIVATE+KEY+") or len(parts) != 3 or not is_key_name(parts[0]):
            raise RefusedError("expected a verifier key, NAME+ID+KEY")
        data = decode64(parts[2], "the key")
        if data[:1] != signature_type or len(data) != 33:
            owner = _OWNERS.get(data[:1]) if len(data) == 33 else None
            found = f", but that of {owner}" if owner else ""
            raise RefusedError(f"this is not the Ed25519 key of {_OWNERS[signature_type]}{found}")
        key = cls(parts[0], signature_type, PublicKey.from_raw(data[1:]))
        if key.id.hex() != parts[1]:
            raise RefusedError("the verifier key is mistyped: its id does not fit its name and key")
        return key

    @property
    def id(self) -> bytes:
        return sha256(self.name.encode() + b"\n" + self.type + self.public.raw)[:4]

    def __str__(self) -> str:
        return f"{self.name}+{self.id.hex()}+{encode64(self.type + self.public.raw)}"


@dataclass(frozen=True)
class Note:
    """Parsing checks no signature."""

    text: str
    signatures: tuple[Signature, ...]

    @classmethod
    def parse(cls, note: str) -> "Note":
        if len(note) > MAX_NOTE_CHARACTERS:
            raise RefusedError(f"a signed note has at most {MAX_NOTE_CHARACTERS:,} characters")
        text, separator, lines = note.rpartition("\n\n")
        if not separator or _FORBIDDEN.search(note):
            raise RefusedError("not a signed note: expected text, an empty line and signatures")
        return cls(text + "\n", parse_signatures(lines))

    def encode(self) -> str:
        return self.text + "\n" + "".join(signature.line() for signature in self.signatures)

    def claimed_by(self, key: NoteKey) -> list[Signature]:
        return [each for each in self.signatures if (each.name, each.key_id) == (key.name, key.id)]

    def signer_among(self, keys: Iterable[NoteKey]) -> NoteKey:
        """Return a key that signed. A known key's bad signature spoils the whole note."""
        signers = []
        for key in keys:
            for signature in self.claimed_by(key):
                if not key.public.verifies(self.text.encode(), signature.value):
                    raise VerificationError(f"the signature of {key.name} does not match the text")
                signers.append(key)
        if not signers:
            raise VerificationError("it has no signature by a key that is trusted for this log")
        return signers[0]


def parse_signatures(lines: str) -> tuple[Signature, ...]:
    if not lines.endswith("\n") or lines.count("\n") > MAX_SIGNATURES:
        raise RefusedError(f"expected 1 to {MAX_SIGNATURES} signature lines, each with its end")
    return tuple(map(Signature.parse, lines[:-1].split("\n")))
