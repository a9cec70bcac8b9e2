"""A page of the event log. The work for one page is bounded, however rare the matches are."""

from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import NamedTuple

from ...ledger.log.events import Event
from ...ledger.log.sources import WholeSource
from ...ledger.records.kya import RECEIPT
from ...projections.render.dashboard.events import log_page
from ...projections.render.html import blocks as b
from ..support.lookup import Filter
from .log_filters import events_of_streams, filter_of
from .queries import Query, number_in
from .reading import Reading

EVENTS_PER_PAGE = 50
_WALKED_PER_PAGE = 4000
_PROVEN_PER_PAGE = 400
_FIELDS = {
    "type": "Type contains",
    "agent": "Agent",
    "campaign": "Campaign's name or id",
    "subject": "Build or subject's id",
    "signer": "Signer's name or id",
    "since": "Since (date or time, UTC)",
    "before": "Before event",
}


class _Found(NamedTuple):
    """The matches from event `first` to event `last`, newest first."""

    events: list[Event]
    first: int
    last: int


def form(query: Query) -> b.Form:
    fields = [(name, label, query.get(name, "")) for name, label in _FIELDS.items()]
    return b.Form("/events", "Filter", fields)


def events(reading: Reading, query: Query) -> b.Page:
    wanted, head = filter_of(reading, query), reading.base.seal.seq
    last = min(head, number_in(query, "before", head + 1) - 1)
    in_streams = events_of_streams(reading, query)
    text = wanted.key_id or (RECEIPT if wanted.kind == "receipt" else wanted.kind)
    can_search = in_streams is None and text and isinstance(reading.ledger.source, WholeSource)
    if "after" in query:
        found = _newer(reading, in_streams, wanted, number_in(query, "after", 0))
    elif in_streams is not None:
        found = _older((e for e in in_streams if e.seq <= last), wanted, last, len(in_streams))
    elif can_search and text and "search" in query:
        found = _older(_searched(reading, text, last), wanted, last, _PROVEN_PER_PAGE)
    else:
        found = _older(reading.ledger.history(reading.base, last), wanted, last, _WALKED_PER_PAGE)

    filters = {name: value for name, value in query.items() if name not in ("before", "after")}
    older, links, after = {**filters, "before": found.first}, [], list[b.Block]()
    if found.last < head:
        links.append(b.Link("Newer events", "/events", {**filters, "after": found.last}))
    if found.first:
        links.append(b.Link("Older events", "/events", older))
    if found.first and len(found.events) < EVENTS_PER_PAGE and "after" not in query:
        after.append(b.Notice("plain", f"Events before {found.first} have not been looked at."))
        if can_search and "search" not in query:
            links.append(b.Link("Search them all", "/events", {**older, "search": 1}))
    after.append(b.Pager(links))
    if "search" in query:
        after.append(
            b.Paragraph(b.Aside("Each event shown is proven. A search proves no absence."))
        )
    return log_page(found.events, reading.signers, form(query), after)


def _older(candidates: Iterable[Event], wanted: Filter, last: int, limit: int) -> _Found:
    found: list[Event] = []
    for looked_at, event in enumerate(candidates):
        matches = wanted.accepts(event)
        if looked_at == limit or (matches and len(found) == EVENTS_PER_PAGE):
            return _Found(found, event.seq + 1, last)
        found += [event] if matches else []
    return _Found(found, 0, last)


def _newer(reading: Reading, in_streams: list[Event] | None, wanted: Filter, after: int) -> _Found:
    """The chain is walked from new to old, so this starts one page's walk further on."""
    last = reading.base.seal.seq
    candidates: Iterable[Event] | None = in_streams
    if candidates is None:
        last = min(last, after + _WALKED_PER_PAGE)
        candidates = reading.ledger.history(reading.base, last)
    found = list(filter(wanted.accepts, takewhile(lambda event: event.seq > after, candidates)))
    shown = found[-EVENTS_PER_PAGE:]
    return _Found(shown, after + 1, shown[0].seq if len(shown) < len(found) else last)


def _searched(reading: Reading, text: str, last: int) -> Iterator[Event]:
    ledger, source = reading.ledger, reading.ledger.source
    seqs = source.search(text, last + 1) if isinstance(source, WholeSource) else []
    return (next(ledger.history(reading.base, seq)) for seq in sorted(seqs, reverse=True))
