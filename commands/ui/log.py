"""A page of the event log. The work for one page is bounded, however rare the matches are."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from ...ledger.errors import RefusedError
from ...ledger.events import Event
from ...ledger.records.kya import RECEIPT
from ...ledger.sources import WholeSource
from ...ledger.streams import campaign_stream, subject_stream
from ...ledger.times import to_time
from ...projections.dashboard.events import log_page
from ...projections.html import blocks as b
from ...projections.verdict.question import Subject
from ..arguments import as_digest
from ..lookup import Filter
from .queries import agent_in, number_in
from .reading import Reading

EVENTS_PER_PAGE = 50
_WALKED_PER_PAGE = 4000
_PROVEN_PER_PAGE = 400
_FIELDS = {
    "type": "Type contains",
    "agent": "Agent",
    "campaign": "Campaign's digest",
    "subject": "Subject's digest",
    "signer": "Signer's key id",
    "since": "Since (ISO time)",
    "before": "Before event",
}


def events(reading: Reading, query: Mapping[str, str]) -> b.Page:
    wanted = Filter(
        kind=query.get("type"),
        key_id=as_digest(query["signer"], "signer") if "signer" in query else None,
        since=to_time(query["since"]) if "since" in query else None,
    )
    last = min(reading.base.seal.seq, number_in(query, "before", reading.base.seal.seq + 1) - 1)
    in_streams = _of_streams(reading, query)
    text = wanted.key_id or (RECEIPT if wanted.kind == "receipt" else wanted.kind)
    can_search = in_streams is None and text and isinstance(reading.ledger.source, WholeSource)
    if in_streams is not None:
        found, resume = _page((e for e in in_streams if e.seq <= last), wanted, len(in_streams))
    elif can_search and text and "search" in query:
        found, resume = _page(_searched(reading, text, last), wanted, _PROVEN_PER_PAGE)
    else:
        found, resume = _page(reading.ledger.history(reading.base, last), wanted, _WALKED_PER_PAGE)
    after: list[b.Block] = []
    if resume:
        older = b.Link("Older events", "/events", {**query, "before": resume})
        links = [older]
        if len(found) < EVENTS_PER_PAGE:
            after.append(b.Notice("plain", f"Events before {resume} have not been looked at."))
            if can_search and "search" not in query:
                links.append(
                    replace(older, label="Search them all", query={**older.query, "search": 1})
                )
        after.append(b.Pager(links))
    if "search" in query:
        after.append(b.Text(b.Aside("Each event shown is proven. A search proves no absence.")))
    fields = [(name, label, query.get(name, "")) for name, label in _FIELDS.items()]
    return log_page(found, b.Form("/events", "Filter", fields), after)


def _page(
    candidates: Iterable[Event], wanted: Filter, limit: int
) -> tuple[list[Event], int | None]:
    """Return the matches, and if events remain, the one before which the next page begins."""
    found: list[Event] = []
    for looked_at, event in enumerate(candidates):
        matches = wanted.accepts(event)
        if looked_at == limit or (matches and len(found) == EVENTS_PER_PAGE):
            return found, event.seq + 1
        found += [event] if matches else []
    return found, None


def _of_streams(reading: Reading, query: Mapping[str, str]) -> list[Event] | None:
    named = [name for name in ("agent", "campaign", "subject") if name in query]
    if len(named) > 1:
        raise RefusedError(f"filter by {named[0]} or by {named[1]}, not both")
    if not named:
        return None
    (name,) = named
    if name == "agent":
        view = reading.view(Subject(agent=agent_in(query, name)).needs)
    else:
        stream = {"campaign": campaign_stream, "subject": subject_stream}[name]
        view = reading.view(lambda _view: [stream(as_digest(query[name], name))])
    ours = set(view.streams) - set(reading.base.streams)
    return [event for event in view.all_events()[::-1] if ours.intersection(event.header.streams)]


def _searched(reading: Reading, text: str, last: int) -> Iterator[Event]:
    ledger, source = reading.ledger, reading.ledger.source
    seqs = source.search(text, last + 1) if isinstance(source, WholeSource) else []
    return (next(ledger.history(reading.base, seq)) for seq in sorted(seqs, reverse=True))
