"""A server as a source of claims. What is too much for one reply is asked for page by page."""

from collections.abc import Iterator, Sequence
from threading import Lock

from ...format.errors import StorageError, VerificationError
from ...log.events import Event, StoredEvent
from ...log.sources import ClaimedStream, WholeSource
from ...proofs.index import IndexProof
from ...stores.sqlite import ScratchStore
from . import wire
from .connection import Connection, OldHeadError

# A server that lies could make a stream go on for ever.
MAX_STREAMS_BYTES = 1 << 30


class RemoteSource:
    def __init__(self, base: str, token: str | None) -> None:
        self.connection = Connection(base, token)
        self._ask = self.connection.ask
        self._copy: ScratchStore | None = None
        self._copied_up_to: Event | None = None
        self._copying = Lock()

    def close(self) -> None:
        self.connection.close()
        with self._copying:
            self._drop_copy()

    def newest_seal(self) -> StoredEvent:
        return self._ask(wire.NEWEST_HEAD, wire.HeadMessage).seal.stored()

    def seal(self, head: str) -> StoredEvent:
        return self._ask(wire.HEAD.format(head=head), wire.HeadMessage).seal.stored()

    def streams(self, names: Sequence[str], seal: Event) -> list[ClaimedStream]:
        if (copied := self._copied_up_to) and copied.digest == seal.digest:
            return self._streams_from_copy(names, seal)
        try:
            return self._streams_by_page(names, seal)
        except OldHeadError:
            return self._streams_from_copy(names, seal)

    def inclusion(self, seq: int, seal: Event) -> Sequence[bytes]:
        route = wire.INCLUSION.format(head=seal.digest, seq=seq)
        return wire.from_hex(self._ask(route, wire.ProofMessage).path)

    def events(self, start: int, stop: int) -> Iterator[StoredEvent]:
        while start < stop:
            count = min(stop - start, wire.MAX_EVENTS)
            page = self._ask(f"{wire.EVENTS}?start={start}&count={count}", wire.EventsMessage)
            self.connection.require(len(page.events) <= count, "more events than were asked for")
            if not page.events:
                raise VerificationError("it is missing", start)
            yield from (event.stored() for event in page.events)
            start += len(page.events)

    def search(self, text: str, before: int) -> list[int]:
        route, start = wire.MENTIONS.format(digest=text), 0
        seqs: list[int] = []
        while start < before:
            page = self._ask(f"{route}?before={before}&start={start}", wire.MentionsMessage)
            stop = before if page.resume is None else min(page.resume, before)
            fits = start < stop and all(start <= seq < stop for seq in page.seqs)
            self.connection.require(fits, "a scan of other events than were asked for")
            seqs += page.seqs
            start = stop
        return seqs

    def _streams_by_page(self, names: Sequence[str], seal: Event) -> list[ClaimedStream]:
        route, require = wire.STREAMS.format(head=seal.digest), self.connection.require
        claims: list[tuple[IndexProof, list[StoredEvent]]] = []
        begun: list[StoredEvent] = []
        start = size = 0
        while asked := list(names[len(claims) : len(claims) + wire.MAX_STREAMS]):
            page = self._ask(
                f"{route}?start={start}", wire.StreamsMessage, wire.NamesMessage(asked)
            )
            require(len(page.streams) <= len(asked), "more streams than were asked for")
            if len(page.streams) < (len(asked) if page.resume is None else 1):
                raise VerificationError("the server left out a stream that it was asked for")
            for stream in page.streams:
                begun += (event.stored() for event in stream.events)
                size += sum(len(event.header) + len(event.record) for event in stream.events)
                claims.append((stream.proof(), begun))
                begun = []
            if page.resume is not None:
                has_advanced = len(page.streams) > 1 or start < page.resume < seal.seq
                require(has_advanced, "pages that do not advance")
                _, begun = claims.pop()
            start = page.resume or 0
            if size > MAX_STREAMS_BYTES:
                raise StorageError(
                    f"{self.connection.base} sends over {MAX_STREAMS_BYTES:,} bytes of streams"
                )
        return list(claims)

    def _streams_from_copy(self, names: Sequence[str], seal: Event) -> list[ClaimedStream]:
        """The server will not rebuild so old an index, so build it here, from the events."""
        from ...audit.full import Auditor

        with self._copying:
            if not (self._copy and self._copied_up_to and seal.seq <= self._copied_up_to.seq):
                self._drop_copy()
                self._copy = ScratchStore()
                with self._copy.writing() as tables:
                    auditor = Auditor.extending(tables, None)
                    auditor.walk(self.events(0, seal.seq + 1))
                    auditor.finish_at(seal)
                self._copied_up_to = seal
            return WholeSource(self._copy.reading).streams(names, seal)

    def _drop_copy(self) -> None:
        if self._copy:
            self._copy.close()
        self._copy = self._copied_up_to = None
