"""Where events and proofs come from. A source only claims; `views` decides what is proven."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial
from itertools import chain
from typing import Protocol

from ..format.errors import VerificationError
from ..proofs.index import Index, IndexProof
from ..proofs.merkle import Frontier, leaf_hash, prove_inclusion
from ..proofs.streams import stream_key
from ..records.structure import SEAL
from .events import Event, Header, StoredEvent, open_event
from .storage import LOWEST_STORED_LEVEL, Tables

ClaimedStream = tuple[IndexProof, Sequence[StoredEvent]]

_PAGE_EVENTS = 2000
_PAGE_BYTES = 4 << 20


class Source(Protocol):
    def newest_seal(self) -> StoredEvent: ...

    def seal(self, head: str) -> StoredEvent:
        """Return the seal with this event digest, or raise VerificationError."""

    def streams(self, names: Sequence[str], seal: Event) -> list[ClaimedStream]:
        """Return each stream's events at that seal, with the proof of its state."""

    def inclusion(self, seq: int, seal: Event) -> Sequence[bytes]:
        """Return the path from an earlier event to the seal's root."""


class FullSource(Source, Protocol):
    """A source that has every event: a store, a whole bundle or a server."""

    def events(self, start: int, stop: int) -> Iterator[StoredEvent]:
        """Yield a whole range in order, or raise VerificationError."""

    def search(self, text: str, before: int) -> list[int]:
        """Scan for the events whose header or record holds this digest."""


class WholeSource:
    """A source that holds every event, in a store's tables."""

    def __init__(self, reading: Callable[[], AbstractContextManager[Tables]]) -> None:
        self.reading = reading

    def newest_seal(self) -> StoredEvent:
        with self.reading() as tables:
            return newest_seal_in(tables).stored

    def seal(self, head: str) -> StoredEvent:
        with self.reading() as tables:
            seq = tables.lookup(bytes.fromhex(head))
            found = None if seq is None else event_at(tables, seq)
            # The lookup goes by half of the digest, and the other half may be mistyped.
            if not found or leaf_hash(found.header).hex() != head:
                raise no_such_head(head, tables)
            return found

    def streams(self, names: Sequence[str], seal: Event) -> list[ClaimedStream]:
        with self.reading() as tables:
            index = index_at(tables, seal.seq)
            keys = map(stream_key, names)
            return [(index.prove(key), _stream(tables, key, seal.seq)) for key in keys]

    def inclusion(self, seq: int, seal: Event) -> Sequence[bytes]:
        with self.reading() as tables:
            return prove_inclusion(partial(subtree, tables), seq, seal.seq)

    def events(self, start: int, stop: int) -> Iterator[StoredEvent]:
        return chain.from_iterable(self.pages(start, stop))

    def pages(self, start: int, stop: int) -> Iterator[list[StoredEvent]]:
        """Yield a range in order. History never changes, so no snapshot is held in between."""
        while start < stop:
            with self.reading() as tables:
                page = page_of(tables, start, min(stop, start + _PAGE_EVENTS))
            if not page:
                raise VerificationError("it is missing", start)
            yield page
            start += len(page)

    def search(self, text: str, before: int) -> list[int]:
        with self.reading() as tables:
            return tables.search(text, before)


def no_such_head(head: str, tables: Tables) -> VerificationError:
    return VerificationError(
        f"head {head} is not in this ledger, which ends at event {tables.size() - 1}: "
        "check the digest; if it is right, the ledger was cut, rolled back or forked"
    )


def event_at(tables: Tables, seq: int) -> StoredEvent:
    for _, header, record in tables.events(seq, seq + 1):
        return StoredEvent(header, record)
    raise VerificationError("it is missing", seq)


def subtree(tables: Tables, level: int, index: int) -> bytes:
    if level >= LOWEST_STORED_LEVEL:
        node = tables.tree_node(level, index)
        if node is None:
            raise VerificationError("the stored event tree lacks a node")
        return node
    frontier = Frontier()
    for header in tables.headers(index << level, (index + 1) << level):
        frontier.add(leaf_hash(header))
    return frontier.root()


def page_of(tables: Tables, start: int, stop: int) -> list[StoredEvent]:
    """Return the events from `start` up to the first gap, or as many as make a page."""
    page: list[StoredEvent] = []
    size = 0
    for expected, (seq, header, record) in enumerate(tables.events(start, stop), start):
        if seq != expected or size > _PAGE_BYTES:
            break
        page.append(StoredEvent(header, record))
        size += len(record)
    return page


def newest_seal_in(tables: Tables) -> Event:
    last = tables.size() - 1
    if last < 0:
        raise VerificationError("the ledger was emptied: it has no events, not even a genesis")
    event = open_event(event_at(tables, last), last)
    if event.type != SEAL:
        raise VerificationError("the ledger was cut after it: no seal follows", last)
    return event


def _stream(tables: Tables, key: bytes, before: int) -> list[StoredEvent]:
    events = []
    for seq, stored in tables.stream_events(key, before):
        if not stored:
            raise VerificationError("it is missing", seq)
        events.append(stored)
    return events


def index_at(tables: Tables, seq: int) -> Index:
    """Only the newest index is stored. Rebuild an older one by undoing what came since."""
    newest = newest_seal_in(tables)
    touched = {
        name for raw in tables.headers(seq + 1, newest.seq) for name in Header.decode(raw).streams
    }
    return index_without(tables, newest, touched, seq)


def index_without(tables: Tables, newest: Event, touched: Iterable[str], seq: int) -> Index:
    """Return the newest index, with these streams set back to where they stood at `seq`."""
    index = Index(tables.index_node, bytes.fromhex(newest.claimed["index"]))
    index.update({key: tables.stream_tip(key, seq).state for key in map(stream_key, touched)})
    return index
