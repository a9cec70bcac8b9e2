"""A proof in front of a checkpoint: C2SP's tlog-proof receipt, and tlog-witness's request."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..format.errors import RefusedError, VerificationError
from .checkpoints import Checkpoint
from .merkle import is_included, leaf_hash
from .notes import decode64, decode_hash, decode_number, encode64

RECEIPT_FORMAT = "c2sp.org/tlog-proof@v1"
SIZE_MEDIA_TYPE = "text/x.tlog.size"

_MAX_HASHES = 63


@dataclass(frozen=True)
class Receipt:
    """`extra` is unauthenticated, until its entry has passed `check_entry`."""

    index: int
    path: Sequence[bytes]
    checkpoint: Checkpoint
    extra: bytes | None = None

    @classmethod
    def parse(cls, text: str) -> "Receipt":
        lines, checkpoint = _split(text)
        if lines.pop(0) != RECEIPT_FORMAT:
            raise RefusedError(f"a receipt starts with the line {RECEIPT_FORMAT}")
        extra = None
        if lines and lines[0].startswith("extra "):
            extra = decode64(lines.pop(0).removeprefix("extra "), "the extra line")
        return cls(*_number_and_hashes("index", lines), checkpoint, extra)

    def encode(self) -> str:
        extra = "" if self.extra is None else f"extra {encode64(self.extra)}\n"
        proof = _joined("index", self.index, self.path, self.checkpoint)
        return f"{RECEIPT_FORMAT}\n{extra}{proof}"

    def check_entry(self, entry: bytes) -> None:
        size, root = self.checkpoint.size, self.checkpoint.root
        if not is_included(leaf_hash(entry), self.index, size, self.path, root):
            raise VerificationError("the receipt does not place it in the checkpoint", self.index)


@dataclass(frozen=True)
class AddCheckpoint:
    """Asks a witness to move from the size that it last cosigned to this checkpoint."""

    old_size: int
    proof: Sequence[bytes]
    checkpoint: Checkpoint

    @classmethod
    def parse(cls, text: str) -> "AddCheckpoint":
        lines, checkpoint = _split(text)
        return cls(*_number_and_hashes("old", lines), checkpoint)

    def encode(self) -> str:
        return _joined("old", self.old_size, self.proof, self.checkpoint)


def _split(text: str) -> tuple[list[str], Checkpoint]:
    proof, separator, checkpoint = text.partition("\n\n")
    if not separator:
        raise RefusedError("expected a proof, an empty line and a checkpoint")
    return proof.split("\n", _MAX_HASHES + 3), Checkpoint.parse(checkpoint)


def _number_and_hashes(label: str, lines: Sequence[str]) -> tuple[int, list[bytes]]:
    if not lines or not lines[0].startswith(f"{label} "):
        raise RefusedError(f"expected a line `{label} NUMBER`")
    if len(lines) - 1 > _MAX_HASHES:
        raise RefusedError(f"a proof has at most {_MAX_HASHES} hashes")
    number = decode_number(lines[0].removeprefix(f"{label} "), label)
    return number, [decode_hash(line) for line in lines[1:]]


def _joined(label: str, number: int, hashes: Sequence[bytes], checkpoint: Checkpoint) -> str:
    lines = "".join(f"{encode64(value)}\n" for value in hashes)
    return f"{label} {number}\n{lines}\n{checkpoint.encode()}"
