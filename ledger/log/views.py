"""Views: the proven events of some streams at one head. Every source is distrusted alike."""

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice
from operator import attrgetter
from typing import TypeVar, overload

from ..format.canonical import Digest
from ..format.errors import ForkError, RollbackError, VerificationError
from ..format.times import Timestamp
from ..proofs.index import IndexProof
from ..proofs.merkle import is_extended
from ..proofs.streams import LEDGER_STREAM, StreamTip, stream_key
from ..records.filing import RecordName
from ..records.structure import SEAL, Seal
from .authority import Authority
from .events import Event, StoredEvent, open_event
from .pins import Pin
from .sources import Source

_SEQ = attrgetter("seq")
# A commit can expect only so many streams, and a rival writer is at work on a recent one.
_MOST_UNREAD_EXPECTED = 500
_A = TypeVar("_A")
_B = TypeVar("_B")
_C = TypeVar("_C")
_D = TypeVar("_D")


@dataclass(frozen=True)
class Stream:
    events: Sequence[Event]
    tip: StreamTip
    proof: IndexProof

    @classmethod
    def unproven(cls, events: Sequence[Event], tip: StreamTip) -> "Stream":
        """For some of a stream's events, each of which was proven in another stream."""
        return cls(events, tip, IndexProof((), None))

    def before(self, seal: Event) -> Sequence[Event]:
        return self.events[: bisect_left(self.events, seal.seq, key=_SEQ)]

    def of_types(self, types: Sequence[str]) -> list[Event]:
        found = [self._by_type[kind] for kind in set(types) if kind in self._by_type]
        return sorted(chain(*found), key=_SEQ) if len(found) > 1 else list(chain(*found))

    @cached_property
    def _by_type(self) -> dict[str, list[Event]]:
        by_type: dict[str, list[Event]] = defaultdict(list)
        for event in self.events:
            by_type[event.type].append(event)
        return by_type


@dataclass(frozen=True)
class View:
    """All the events of each stream read, at the head `seal`.

    `pinned` tells whether that head was held to one that the reader brought along. `unread`
    holds the tips of streams that are known not to bear on the question, the last changed first.
    """

    seal: Event[Seal]
    authority: Authority
    streams: Mapping[str, Stream]
    pinned: bool
    unread: Mapping[str, StreamTip] = field(default_factory=dict)

    @classmethod
    def under(cls, seal: Event, streams: Mapping[str, Stream], *, pinned: bool) -> "View":
        """Raise unless the key records among these proven streams entitle the seal's signer."""
        authority = Authority.after(streams[LEDGER_STREAM].events)
        authority.check_seal(seal)
        return cls(seal, authority, streams, pinned)

    @property
    def head(self) -> Digest:
        return self.seal.digest

    @property
    def at(self) -> Timestamp:
        return self.seal.at

    @overload
    def events(self, stream: str, a: RecordName[_A], /) -> list[Event[_A]]: ...
    @overload
    def events(
        self, stream: str, a: RecordName[_A], b: RecordName[_B], /
    ) -> list[Event[_A | _B]]: ...
    @overload
    def events(
        self, stream: str, a: RecordName[_A], b: RecordName[_B], c: RecordName[_C], /
    ) -> list[Event[_A | _B | _C]]: ...
    @overload
    def events(
        self,
        stream: str,
        a: RecordName[_A],
        b: RecordName[_B],
        c: RecordName[_C],
        d: RecordName[_D],
        /,
    ) -> list[Event[_A | _B | _C | _D]]: ...
    @overload
    def events(self, stream: str, *types: str) -> list[Event]: ...
    def events(self, stream: str, *types: str) -> list[Event]:
        """Return a stream's events, or those of some types. One not read is never "empty"."""
        found = self.streams[stream]
        return found.of_types(types) if types else list(found.events)

    @overload
    def all_events(self, a: RecordName[_A], /) -> list[Event[_A]]: ...
    @overload
    def all_events(self, a: RecordName[_A], b: RecordName[_B], /) -> list[Event[_A | _B]]: ...
    @overload
    def all_events(
        self, a: RecordName[_A], b: RecordName[_B], c: RecordName[_C], /
    ) -> list[Event[_A | _B | _C]]: ...
    @overload
    def all_events(
        self, a: RecordName[_A], b: RecordName[_B], c: RecordName[_C], d: RecordName[_D], /
    ) -> list[Event[_A | _B | _C | _D]]: ...
    @overload
    def all_events(self, *types: str) -> list[Event]: ...
    def all_events(self, *types: str) -> list[Event]:
        """Return in order the events of every stream read and the seal, or those of some types."""
        events = set(chain.from_iterable(self.events(name, *types) for name in self.streams))
        return sorted(events, key=_SEQ) + [self.seal] * (not types or SEAL in types)

    def unpinned(self) -> "View":
        return replace(self, pinned=False)

    def lengths(self, *names: str) -> dict[str, int]:
        """Return what `append` should expect, for a command that decided on these streams."""
        unread = () if names else islice(self.unread.items(), _MOST_UNREAD_EXPECTED)
        read = {name: self.streams[name].tip.length for name in names or self.streams}
        return {name: tip.length for name, tip in unread} | read

    def as_pin(self) -> Pin:
        read = {name: stream.tip for name, stream in self.streams.items()}
        return Pin(self.seal, {**self.unread, **read})


# Names the streams that a question needs, given those read so far. It is asked until it has all.
Needs = Callable[[View], Iterable[str]]


class Shortcut(ABC):
    """Needs that know a way to the same answers without reading every stream that they name."""

    @abstractmethod
    def __call__(self, view: View) -> Iterable[str]: ...

    @abstractmethod
    def read(self, reader: "StreamReader") -> View: ...


def read_view(
    source: Source, needs: Needs, head: str | None = None, pin: Pin | None = None
) -> View:
    """Return a view at `head`, or else at the newest head, which must extend `pin`."""
    reader = StreamReader(source, head, pin)
    return needs.read(reader) if isinstance(needs, Shortcut) else reader.complete(needs)


def check_extension(source: Source, pinned: Event, seal: Event) -> None:
    """Raise unless the history under `seal` begins with all of the history under `pinned`."""
    ledger_id, pinned_id = seal.payload["ledger"], pinned.payload["ledger"]
    if ledger_id != pinned_id:
        raise ForkError(f"this is ledger {ledger_id}, but the pin is for ledger {pinned_id}")
    if seal.seq < pinned.seq:
        raise RollbackError(
            f"the ledger ends at event {seal.seq}, but the pin has seen event {pinned.seq}: "
            f"this copy was rolled back or is out of date, and lacks events {seal.seq + 1} to "
            f"{pinned.seq}"
        )
    if seal.digest == pinned.digest:
        return
    if seal.seq == pinned.seq or not is_extended(
        bytes.fromhex(pinned.payload["root"]),
        bytes.fromhex(pinned.digest),
        pinned.seq,
        seal.seq,
        source.inclusion(pinned.seq, seal),
        bytes.fromhex(seal.payload["root"]),
    ):
        raise ForkError(
            f"the ledger forked at or before event {pinned.seq}: its head {seal.digest} does not "
            f"extend the pinned head {pinned.digest}"
        )


class StreamReader:
    """Proves streams at one head, holds each to the pin, and adds them to `view`."""

    def __init__(self, source: Source, head: str | None, pin: Pin | None) -> None:
        self._source = source
        self.pinned_tips = pin.streams if pin else {}
        self.is_at_newest_head = head is None
        self._opened: dict[int, Event] = {}
        self._streams: dict[str, Stream] = {}
        self._seal = seal = open_event(source.seal(head) if head else source.newest_seal())
        if seal.type != SEAL or head not in (None, seal.digest):
            raise VerificationError("it is not the seal that was asked for", seal.seq)
        # Before any stream, so that a rollback is named as one.
        if pin:
            check_extension(source, pin.seal, seal)
        self._streams.update(self._proven([LEDGER_STREAM], self._opened))
        self.view = View.under(seal, self._streams, pinned=bool(head or pin))

    def complete(self, needs: Needs) -> View:
        while missing := sorted(set(needs(self.view)) - self._streams.keys()):
            self.read(missing)
        return self.view

    def read(self, names: Sequence[str]) -> None:
        if names:
            self._streams.update(zip(names, self._admitted(names, self._opened), strict=True))

    def in_passing(self, names: Sequence[str]) -> Iterator[Stream]:
        """Yield streams that are checked like any other, and take no room in the view."""
        return self._admitted(names, {})

    def forget(self, name: str) -> None:
        """Make room. The stream is read again if it is needed."""
        self._streams.pop(name, None)
        self._opened = {e.seq: e for each in self._streams.values() for e in each.events}

    def _admitted(self, names: Sequence[str], opened: dict[int, Event]) -> Iterator[Stream]:
        authority = self.view.authority
        for _, stream in self._proven(names, opened):
            for event in stream.events if authority.retired else ():
                if problem := authority.why_silenced(event.key_id, event.seq):
                    raise VerificationError(problem, event.seq)
            yield stream

    def _proven(
        self, names: Sequence[str], opened: dict[int, Event]
    ) -> Iterator[tuple[str, Stream]]:
        claims = self._source.streams(names, self._seal)
        root = bytes.fromhex(self._seal.payload["index"])
        for name, (proof, stored) in zip(names, claims, strict=True):
            events = self._open_in_order(name, stored, opened)
            pinned = self.pinned_tips.get(name, StreamTip())
            as_pinned = tip_of(events[: pinned.length])
            tip = tip_of(events[pinned.length :], as_pinned)
            if tip.state != proof.state_under(root, stream_key(name)):
                raise VerificationError(
                    f"the stream {name} is not as sealed at event {self._seal.seq}: of its events "
                    f"({_listed(events)}), one was dropped, added or changed"
                )
            if as_pinned != pinned:
                raise ForkError(
                    f"the stream {name} no longer begins with the {pinned.length} event(s) "
                    "that the pin has seen"
                )
            yield name, Stream(events, tip, proof)

    def _open_in_order(
        self, name: str, stored: Sequence[StoredEvent], opened: dict[int, Event]
    ) -> list[Event]:
        events, previous = [], -1
        for event in map(open_event, stored):
            # One object for each event, so that its signature is checked once.
            known = opened.setdefault(event.seq, event)
            if known.digest != event.digest:
                raise VerificationError("two different events claim this place", event.seq)
            if name not in event.header.streams or not previous < event.seq < self._seal.seq:
                raise VerificationError(f"it is out of place in the stream {name}", event.seq)
            events.append(known)
            previous = event.seq
        return events


def tip_of(events: Iterable[Event], start: StreamTip = StreamTip()) -> StreamTip:  # noqa: B008
    return start.after(*(bytes.fromhex(event.digest) for event in events))


def _listed(events: Sequence[Event]) -> str:
    if not events:
        return "none here"
    return f"{len(events)} here, from event {events[0].seq} to {events[-1].seq}"
