"""Digests of exactly the bytes that an audit passed, so that a later one can tell them again."""

import hashlib
import marshal
from collections.abc import Iterable

from ..format.canonical import Json
from ..format.shapes import HASH, Array, Integer, Object
from .findings import MOST_LISTED

# What a pin remembers of an audit that reached `head`.
AUDIT_NOTE = Object(
    {
        "head": HASH,
        "events": Integer(2),
        "seals": Integer(1),
        "clockReversals": Array(Integer(), 0, MOST_LISTED),
        "history": HASH,
        "tables": HASH,
    }
)
AuditNote = Json

_LIST_PREFIX_BYTES = 5


class Fingerprint:
    """It depends on the values and their order, and not on how they were batched."""

    def __init__(self) -> None:
        self._hash = hashlib.blake2b(digest_size=32)  # quick on every processor

    def add_lines(self, lines: Iterable[bytes]) -> None:
        """Canonical JSON holds no line feed, so as many lines with the same bytes are the same."""
        self._hash.update(b"\n".join([*lines, b""]))

    def add_rows(self, rows: list[object]) -> None:
        """The encoding is Python's own. Should it change, the next audit is a full one."""
        # Version 2 is the last whose bytes do not depend on which objects are shared.
        self._hash.update(memoryview(marshal.dumps(rows, 2))[_LIST_PREFIX_BYTES:])

    def hex(self) -> str:
        return self._hash.hexdigest()
