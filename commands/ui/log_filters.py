"""The event log's filters. Each takes what the tables show: a short id, a name or a date."""

import re
from collections.abc import Iterator
from itertools import islice

from ...ledger.format.canonical import digest
from ...ledger.format.errors import RefusedError
from ...ledger.format.shapes import HASH
from ...ledger.format.times import to_time
from ...ledger.log.events import Event
from ...ledger.log.views import View
from ...ledger.proofs.streams import campaign_stream, subject_stream
from ...ledger.records.campaign import ENDING, PLAN, subjects_of
from ...ledger.records.kya import MANIFEST, RECEIPT
from ...projections.evidence.subjects import Subject
from ..support.lookup import Filter
from .queries import Query, agent_in
from .reading import Reading

_SHORT_ID = re.compile("[0-9a-f]{6,63}")
_IN_UTC = re.compile(r"(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d(?::\d\d)?))?(?: UTC)?", re.IGNORECASE)
_LOOKED_AT = 20_000
_MOST_CAMPAIGNS = 200


def filter_of(reading: Reading, query: Query) -> Filter:
    return Filter(
        kind=query.get("type"),
        key_id=_signer(reading, query["signer"]) if "signer" in query else None,
        since=_time(query["since"]) if "since" in query else None,
    )


def events_of_streams(reading: Reading, query: Query) -> list[Event] | None:
    """Return, newest first, the events of the agent, campaign or subject that was asked for."""
    named = [name for name in ("agent", "campaign", "subject") if name in query]
    if len(named) > 1:
        raise RefusedError(f"filter by {named[0]} or by {named[1]}, not both")
    if "campaign" in named:
        return _of_campaigns(reading, _campaigns(reading, query["campaign"]))
    if "agent" in named:
        view = reading.view(Subject(agent=agent_in(query, "agent")).needs)
        return _in_streams(view, set(view.streams) - set(reading.base.streams))
    if "subject" in named:
        streams = set(map(subject_stream, _subjects(reading, query["subject"])))
        return _in_streams(reading.view(lambda _view: streams), streams)
    return None


def _in_streams(view: View, streams: set[str]) -> list[Event]:
    events = {event for stream in streams for event in view.events(stream)}
    return sorted(events, key=lambda event: -event.seq)


def _of_campaigns(reading: Reading, campaigns: list[str]) -> list[Event]:
    """Receipts are filed under their subject, so the endings say which are the campaign's."""
    streams = set(map(campaign_stream, campaigns))

    def needs(view: View) -> Iterator[str]:
        yield from streams
        for plan in view.all_events(PLAN):
            if plan.record_digest in campaigns:
                yield from map(subject_stream, subjects_of(plan.claimed))

    view = reading.view(needs)
    own = _in_streams(view, streams)
    listed = {name for each in own if each.type == ENDING for name in each.claimed["receipts"]}
    receipts = [each for each in view.all_events(RECEIPT) if each.record_digest in listed]
    return sorted([*own, *receipts], key=lambda event: -event.seq)


def _campaigns(reading: Reading, text: str) -> list[str]:
    """A name means every campaign that has it."""
    if HASH.matches(start := text.lower()):
        return [start]
    is_id = _SHORT_ID.fullmatch(start)
    found = [
        str(plan.record_digest)
        for plan in _newest(reading, PLAN)
        if plan.claimed["name"] == text or (is_id and plan.record_digest.startswith(start))
    ]
    if len(found) > _MOST_CAMPAIGNS:
        raise RefusedError(f"{len(found):,} campaigns have that name; give one's id")
    return _required(found, "campaign", text)


def _subjects(reading: Reading, text: str) -> list[str]:
    if HASH.matches(start := text.lower()):
        return [start]
    if _SHORT_ID.fullmatch(start):
        known = (digest(event.claimed) for event in _newest(reading, MANIFEST))
        return _required([each for each in known if each.startswith(start)], "subject", text)
    agent, _, version = text.partition("@")
    about = Subject(agent=agent_in({"subject": agent}, "subject"), version=version or None)
    return _required(list(about.candidates(reading.view(about.needs))), "subject", text)


def _signer(reading: Reading, text: str) -> str:
    if HASH.matches(start := text.lower()):
        return start
    names = reading.signers.items()
    found = {key for key, name in names if text in (name, f"{name} {key[:12]}")}
    if not found and _SHORT_ID.fullmatch(start):
        found = {key for key in reading.signers if key.startswith(start)}
        events = () if found else islice(reading.ledger.history(reading.base), _LOOKED_AT)
        found.update(event.key_id for event in events if event.key_id.startswith(start))
    if len(found) > 1:
        raise RefusedError(f"{len(found)} keys are known as {text}; give one's id")
    return _required(list(found), "signer", text)[0]


def _time(text: str) -> str:
    shown = _IN_UTC.fullmatch(text)
    return to_time(f"{shown[1]}T{shown[2] or '00:00'}Z" if shown else text)


def _newest(reading: Reading, kind: str) -> Iterator[Event]:
    ledger, view = reading.ledger, reading.base
    events = ledger.mentions(view, f'"{kind}"') if ledger.is_stored else ledger.history(view)
    return (event for event in islice(events, _LOOKED_AT) if event.type == kind)


def _required(found: list[str], what: str, text: str) -> list[str]:
    if not found:
        raise RefusedError(
            f"no {what} was found by the name or short id {text!r:.80}; "
            "check it, or give the whole digest"
        )
    return found
