"""Digests of exactly the bytes that an audit passed, so that a later one can tell them again."""

import hashlib
import marshal
from collections.abc import Iterable

from .canonical import Json
from .shapes import HASH, Array, Integer, Object

# What a pin remembers of an audit that reached `head`.
AUDIT_NOTE = Object(
    {
        "head": HASH,
        "events": Integer(2),
        "seals": Integer(1),
        "clockReversals": Array(Integer(), 0, 100),
        "history": HASH,
        "tables": HASH,
    }
)
AuditNote = Json

_LIST_PREFIX_BYTES = 5


class Fingerprint:
    """It depends on the values and their order, and not on how they were batched.

    The encoding is Python's own. Should it change, nothing matches, and the audit is a full one.
    """

    def __init__(self) -> None:
        self._hash = hashlib.blake2b(digest_size=32)  # quick on every processor

    def add(self, values: Iterable[object]) -> None:
        # Version 2 is the last whose bytes do not depend on which objects are shared.
        self._hash.update(memoryview(marshal.dumps([*values], 2))[_LIST_PREFIX_BYTES:])

    def hex(self) -> str:
        return self._hash.hexdigest()
