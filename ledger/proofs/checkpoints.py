"""C2SP tlog-checkpoint and tlog-cosignature, and the mark that an auditing witness adds."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ..format.errors import RefusedError, VerificationError
from ..format.keys import PublicKey, SigningKey
from .notes import (
    COSIGNER,
    LOG,
    Note,
    NoteKey,
    Signature,
    decode_hash,
    decode_number,
    encode64,
    is_key_name,
)

# A signature type of our own, in the range that signed-note leaves unassigned. It signs another
# message than a cosignature does, so nobody can relabel the one as the other.
AUDITOR = b"\xffkya-ledger.audit/v1"

_FIRST_LINES = {COSIGNER: "cosignature/v1", AUDITOR: "kya-ledger.audit/v1"}
_LAST_SECOND_OF_9999 = 253_402_300_799


def origin_of(label: str, ledger_id: str) -> str:
    """A genesis may bear any label, but an origin also has to serve as a key's name."""
    return label if is_key_name(label) else f"kya-ledger.invalid/{ledger_id}"


def log_key(origin: str, public: PublicKey) -> NoteKey:
    return NoteKey(origin, LOG, public)


@dataclass(frozen=True)
class Cosigned:
    """When a witness last vouched for a checkpoint, and when it audited it, in POSIX seconds."""

    witness: NoteKey
    seen: int
    audited: int | None


@dataclass(frozen=True)
class Checkpoint:
    """Size and root mean nothing until `signer_among` or `cosigned_by` has passed."""

    origin: str
    size: int
    root: bytes
    note: Note

    @classmethod
    def parse(cls, text: str) -> "Checkpoint":
        note = Note.parse(text)
        lines = note.text[:-1].split("\n")
        if len(lines) < 3 or not all(lines):
            raise RefusedError("not a checkpoint: expected an origin, a size and a root")
        return cls(lines[0], decode_number(lines[1], "the size"), decode_hash(lines[2]), note)

    @classmethod
    def signed(cls, origin: str, size: int, root: bytes, key: SigningKey) -> "Checkpoint":
        text = f"{origin}\n{size}\n{encode64(root)}\n"
        signature = Signature(origin, log_key(origin, key.public).id, key.sign(text.encode()))
        return cls(origin, size, root, Note(text, (signature,)))

    def encode(self) -> str:
        return self.note.encode()

    def with_signatures(self, more: Iterable[Signature]) -> "Checkpoint":
        return self.with_only([*self.note.signatures, *more])

    def with_only(self, signatures: Iterable[Signature]) -> "Checkpoint":
        return replace(self, note=Note(self.note.text, tuple(signatures)))

    def signer_among(self, keys: Iterable[NoteKey]) -> NoteKey:
        """Return the log's key. A key speaks only for the origin that it is named after."""
        try:
            return self.note.signer_among(key for key in keys if key.name == self.origin)
        except VerificationError as error:
            raise VerificationError(f"the checkpoint of {self.origin!r:.300}: {error}") from None

    def cosign(self, name: str, key: SigningKey, time: int, *, audited: bool) -> list[Signature]:
        return [
            Signature(
                name,
                NoteKey(name, kind, key.public).id,
                time.to_bytes(8) + key.sign(self._message(kind, time)),
            )
            for kind in ((COSIGNER, AUDITOR) if audited else (COSIGNER,))
        ]

    def lines_of(self, witness: NoteKey) -> list[Signature]:
        auditor = replace(witness, type=AUDITOR)
        return [*self.note.claimed_by(witness), *self.note.claimed_by(auditor)]

    def cosigned_by(self, witness: NoteKey) -> Cosigned | None:
        """Return None if the witness has no line here, and raise if it has a false one."""
        seen, audited = self._latest(witness), self._latest(replace(witness, type=AUDITOR))
        return Cosigned(witness, seen, audited) if seen else None

    def _latest(self, key: NoteKey) -> int | None:
        times = []
        for signature in self.note.claimed_by(key):
            time = int.from_bytes(signature.value[:8])
            if not key.public.verifies(self._message(key.type, time), signature.value[8:]):
                raise VerificationError(f"the cosignature of {key.name} does not match the text")
            if 0 < time <= _LAST_SECOND_OF_9999:
                times.append(time)
        return max(times, default=None)

    def _message(self, kind: bytes, time: int) -> bytes:
        return f"{_FIRST_LINES[kind]}\ntime {time}\n{self.note.text}".encode()
