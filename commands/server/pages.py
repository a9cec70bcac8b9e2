"""Reads from the store that stop at a limit, however long the history is."""

from collections.abc import Sequence
from typing import NamedTuple

from ...ledger.exchange.remote import wire
from ...ledger.format.errors import VerificationError
from ...ledger.log.events import Event, Header, StoredEvent
from ...ledger.log.sources import ClaimedStream, WholeSource, index_without, newest_seal_in
from ...ledger.log.storage import Tables
from ...ledger.proofs.index import Index
from ...ledger.proofs.streams import stream_key
from . import limits
from .problems import HttpError

# What a sibling takes in a reply.
_HASH_BYTES = 67


class CostlyReadError(Exception):
    """This read has to wait its turn among the costly ones."""


class StreamsPage(NamedTuple):
    """With `resume`, the last stream goes on at that event, and those after it are left out."""

    streams: list[ClaimedStream]
    resume: int | None
    size: int


class _RebuiltIndex(NamedTuple):
    between: tuple[int, str]
    root: bytes
    changed: dict[str, bytes]


class StreamPages:
    def __init__(self, source: WholeSource) -> None:
        self._source = source
        # A reader asks several times at one head.
        self._rebuilt: _RebuiltIndex | None = None

    def read(
        self, names: Sequence[str], seal: Event, start: int, most_bytes: int, *, quickly: bool
    ) -> StreamsPage:
        """`start` is where the first stream begins. A page holds at least one event, if any."""
        streams: list[ClaimedStream] = []
        size = 0
        with self._source.reading() as tables:
            index = self._index_at(tables, seal.seq, quickly)
            for key in map(stream_key, names):
                proof, events = index.prove(key), list[StoredEvent]()
                streams.append((proof, events))
                size += _HASH_BYTES * (len(proof.siblings) + 2)
                for seq, stored in tables.stream_events(key, seal.seq, start):
                    if not stored:
                        raise VerificationError("it is missing", seq)
                    if size > most_bytes and (events or len(streams) > 1):
                        return StreamsPage(streams, seq, size)
                    events.append(stored)
                    size += len(stored.header) + len(stored.record)
                start = 0
        return StreamsPage(streams, None, size)

    def _index_at(self, tables: Tables, seq: int, quickly: bool) -> Index:
        newest, rebuilt = newest_seal_in(tables), self._rebuilt
        if rebuilt and rebuilt.between == (seq, newest.digest):
            index = Index(tables.index_node, rebuilt.root)
            index.changed = rebuilt.changed
            return index
        if quickly and newest.seq - seq > limits.QUICKLY_UNDONE_EVENTS:
            raise CostlyReadError
        index = index_without(tables, newest, _touched(tables, seq, newest.seq), seq)
        if not quickly:
            self._rebuilt = _RebuiltIndex((seq, newest.digest), index.root, index.changed)
        return index


class BundleSource(WholeSource):
    """Serves one bundle, and refuses once the streams that it took are too large."""

    def __init__(self, source: WholeSource, pages: StreamPages) -> None:
        super().__init__(source.reading)
        self._pages = pages
        self._left = limits.WHOLE_REPLY_BYTES

    def streams(self, names: Sequence[str], seal: Event) -> list[ClaimedStream]:
        claims: list[ClaimedStream] = []
        for first in range(0, len(names), wire.MAX_STREAMS):
            some = names[first : first + wire.MAX_STREAMS]
            page = self._pages.read(some, seal, 0, self._left, quickly=False)
            self._left -= page.size
            if self._left < 0:
                raise too_much("write it with `kya export --ledger URL`")
            claims += page.streams
        return claims


def too_much(advice: str) -> HttpError:
    return HttpError(
        422, "too-much", f"the reply would be over {limits.WHOLE_REPLY_BYTES:,} bytes; {advice}"
    )


def scan(source: WholeSource, digest: str, start: int, before: int) -> wire.MentionsMessage:
    wanted, seqs, size = digest.encode(), list[int](), 0
    with source.reading() as tables:
        for count, (seq, header, record) in enumerate(tables.events(start, before)):
            if count >= limits.SCANNED_EVENTS or size > limits.SCANNED_BYTES:
                return wire.MentionsMessage(seqs, seq)
            size += len(header) + len(record)
            if wanted in header or wanted in record:
                seqs.append(seq)
    return wire.MentionsMessage(seqs)


def _touched(tables: Tables, seq: int, newest: int) -> set[str]:
    old_head = HttpError(
        422,
        wire.OLD_HEAD,
        f"over {limits.UNDONE_EVENTS:,} events or {limits.UNDONE_STREAMS:,} streams came after "
        f"this head; rebuild its index from {wire.EVENTS}, as `kya` does",
    )
    if newest - seq > limits.UNDONE_EVENTS:
        raise old_head
    names: set[str] = set()
    for header in tables.headers(seq + 1, newest):
        names.update(Header.decode(header).streams)
        if len(names) > limits.UNDONE_STREAMS:
            raise old_head
    return names
