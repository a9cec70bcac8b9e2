"""The private interface behind which a database holds a ledger. Nothing read from it is trusted."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Protocol

from ..proofs.streams import StreamTip
from .events import StoredEvent

# Lower subtrees are hashed from at most 15 headers, which is cheaper than storing them.
LOWEST_STORED_LEVEL = 4
# Lookups use half a digest. What they find is always checked in full.
KEY_BYTES = 16

DERIVED_TABLES = ("lookup", "stream_events", "tree_nodes", "index_nodes")

# An event's seq, header and record.
EventRow = tuple[int, bytes, bytes]
# A stream's key, an event's seq, and the stream's length and state with that event.
Membership = tuple[bytes, int, int, bytes]


@dataclass
class Rows:
    """New rows, by table. Only `events` is history; the rest can be derived from it."""

    events: list[EventRow] = field(default_factory=list)
    lookup: dict[bytes, int] = field(default_factory=dict)
    stream_events: list[Membership] = field(default_factory=list)
    tree_nodes: list[tuple[int, int, bytes]] = field(default_factory=list)


def last_seq(level: int, index: int) -> int:
    """Key a subtree by its last leaf, so that new nodes always land at the end of the table."""
    return ((index + 1) << level) - 1


class Tables(Protocol):
    """One consistent snapshot of a store."""

    def size(self) -> int:
        """Return one more than the highest seq, or 0."""

    def events(self, start: int, stop: int) -> Iterator[EventRow]: ...

    def headers(self, start: int, stop: int) -> Iterator[bytes]: ...

    def stream_events(
        self, key: bytes, before: int, start: int = 0
    ) -> Iterator[tuple[int, StoredEvent | None]]:
        """Yield a stream's events in order, with None where the event itself is gone."""

    def stream_tip(self, key: bytes, before: int) -> StreamTip: ...

    def lookup(self, key: bytes) -> int | None:
        """Find a record by its repeat key, or a seal by its event digest."""

    def search(self, text: str, before: int) -> list[int]:
        """Scan for the events whose header or record holds this text."""

    def tree_node(self, level: int, index: int) -> bytes | None: ...

    def index_node(self, path: str) -> bytes | None: ...

    def prefetch(self, repeat_keys: Collection[bytes], stream_keys: Collection[bytes]) -> None:
        """Take a hint of the records and streams that are about to be added. No answer changes."""

    def dump(self, table: str) -> Iterable[tuple[object, ...]]:
        """Return every row of a derived table, in key order."""

    def insert(self, rows: Rows) -> None: ...

    def set_index_nodes(self, nodes: Mapping[str, bytes]) -> None: ...


class Store(Protocol):
    def reading(self) -> AbstractContextManager[Tables]:
        """Open a snapshot, without changing or creating anything. Keep it short."""

    def writing(self) -> AbstractContextManager[Tables]:
        """Exclude other writers. On a normal exit, everything is on disk; else nothing is."""

    def close(self) -> None: ...
