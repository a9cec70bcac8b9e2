"""Bring an agent's outline up to a head, from the one that was saved at an earlier head."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import orjson

from ...ledger.format.errors import VerificationError
from ...ledger.ledger import Ledger
from ...ledger.log.events import Event, Header, open_event
from ...ledger.log.views import Stream, StreamReader, View
from ...ledger.proofs.merkle import leaf_hash
from ...ledger.proofs.streams import StreamTip, subject_stream
from ...ledger.records.kya import MANIFEST
from ...projections.evidence.builds import subject_of
from ...projections.evidence.outline import LastPlan, Outline, SubjectOutline
from .cache_files import CacheFile

# Passing over this many events costs about as much as reading one subject again.
_EVENTS_TO_A_SUBJECT = 25
_STREAMS_AT_ONCE = 200


class Place(NamedTuple):
    seq: int
    head: str

    @classmethod
    def of(cls, view: View) -> "Place":
        return cls(view.seal.seq, view.head)


class Growth(NamedTuple):
    """The streams that have grown, and the new events of one of them."""

    streams: set[str]
    events: list[Event]


def outline_at(
    ledger: Ledger, reader: StreamReader, agent_stream: str, file: CacheFile, saved: bytes | None
) -> Outline:
    """Return the outline at the reader's head, once every stream in it is held to the pin."""
    view, pinned = reader.view, reader.pinned_tips
    place, outline = _parsed(saved) if saved else (None, Outline())
    if place and (growth := growth_since(place, ledger, view, outline, agent_stream)):
        of_agent = growth.events
        # Only a stream's events can show that it extends what the pin has seen.
        changed = {
            name
            for name, tip in outline.tips.items()
            if name in growth.streams or pinned.get(name, tip) != tip
        }
    else:
        of_agent = reader.complete(lambda _view: [agent_stream]).events(agent_stream)
        outline, changed = Outline(), set()
    changed |= {subject_stream(subject_of(each)) for each in of_agent if each.type == MANIFEST}
    if of_agent or changed:
        outline = outline.extended(of_agent, _in_passing(reader, sorted(changed)))
    as_pinned = pinned.get(agent_stream, StreamTip())
    if saved and as_pinned != outline.tip(as_pinned.length):  # the stream tells which is wrong
        return outline_at(ledger, reader, agent_stream, file, None)
    is_looking_back = place and place.seq > view.seal.seq and not reader.is_at_newest_head
    if place != Place.of(view) and not is_looking_back:
        file.write(_encoded(Place.of(view), outline))
    return outline


def growth_since(
    place: Place, ledger: Ledger, view: View, outline: Outline, stream: str = ""
) -> Growth | None:
    """The chain shows that no event is left out. None means that it is better to start afresh."""
    if not 0 <= view.seal.seq - place.seq <= _EVENTS_TO_A_SUBJECT * len(outline.subjects):
        return None
    growth = Growth(set(), [])
    try:
        events = ledger.stored_events(view, place.seq)
        if leaf_hash(next(events).header).hex() != place.head:
            return None
        for stored in events:
            growth.streams.update(streams := Header.decode(stored.header).streams)
            if stream in streams:
                growth.events.append(open_event(stored))
    except VerificationError:  # or the answer would depend on what was saved
        return None
    return growth


def _in_passing(reader: StreamReader, names: Sequence[str]) -> Iterator[Stream]:
    for first in range(0, len(names), _STREAMS_AT_ONCE):
        yield from reader.in_passing(names[first : first + _STREAMS_AT_ONCE])


def _encoded(place: Place, outline: Outline) -> bytes:
    members = outline.states, outline.has_unknown_records, outline.subjects, outline.last_plans
    return orjson.dumps([place, *members, outline.signings], default=list)


@lru_cache(maxsize=1)  # a page or a history reads several views at one head
def _parsed(saved: bytes) -> tuple[Place, Outline]:
    place, states, has_unknown_records, subjects, last_plans, signings = orjson.loads(saved)
    return Place(*place), Outline(
        states,
        has_unknown_records,
        dict(zip(subjects, map(SubjectOutline._make, subjects.values()), strict=True)),
        dict(zip(last_plans, map(LastPlan._make, last_plans.values()), strict=True)),
        [tuple(map(tuple, each)) for each in signings],
    )
