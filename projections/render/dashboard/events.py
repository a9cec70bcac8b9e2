"""The event log, and one event in full."""

import json
from collections.abc import Sequence

from ....ledger.log.events import Event
from ....ledger.records.structure import SEAL
from ..dossier.words import Signers, aside, moment, signer, table_or
from ..html import blocks as b
from ..text.events import listed, listed_row

_SUMMARY_LENGTH = 160


def log_page(
    events: Sequence[Event], names: Signers, form: b.Form, after: Sequence[b.Block]
) -> b.Page:
    columns = ("Event", "Committed", "Type", "Summary", "Signer")
    table = table_or("No event matches.", columns, [_row(event, names) for event in events])
    heads = b.Link("List the heads", "/events", {"type": "seal"})
    lead: list[b.Block] = [
        form,
        b.Paragraph(b.Aside(("Seals show only when asked for. ", heads, "."))),
    ]
    return b.Page("Ledger", "Events", lead, [b.Section("Newest first", [table, *after])])


def event_page(event: Event, names: Signers, said: str | None) -> b.Page:
    """`said` is the text of an incident, if the reader may see it."""
    entry = listed(event)
    facts: list[tuple[str, b.Inline]] = [
        ("Committed", moment(event.at)),
        ("Type", event.type),
        (
            "Signer",
            (
                b.Link(b.Code(event.key_id), "/events", {"signer": event.key_id}),
                aside(names.get(event.key_id)),
            ),
        ),
        ("Event", b.Code(event.digest)),
        ("Record", b.Code(event.record_digest)),
        *(("Stream", _stream(name)) for name in entry["streams"]),
    ]
    links = [
        b.Link("The log from here", "/events", {"before": event.seq + 1}),
        b.Link("The dashboard as it was", "/", {"at": event.seq}),
    ]
    checked = "Its signature and its place under the head were checked. Trust is a policy's matter."
    payload = json.dumps(event.payload, indent=2, ensure_ascii=False).split("\n")
    sections = [b.Section("Header", [b.Facts(facts)]), b.Section("Record", [b.Listing(payload)])]
    if said is not None:
        sections.insert(0, b.Section("What it says", [b.Paragraph(b.Quote(said))]))
    lead: list[b.Block] = [
        b.Paragraph(checked),
        b.Pager(links if event.type == SEAL else links[:1]),
    ]
    return b.Page("Ledger", f"Event {event.seq}", lead, sections)


def _row(event: Event, names: Signers) -> tuple[b.Inline, ...]:
    entry = listed(event)
    summary: b.Inline = entry["summary"][:_SUMMARY_LENGTH]
    if event.type == SEAL:
        summary = b.Link("See the dashboard at this head", "/", {"at": event.seq})
    number = b.Link(str(event.seq), "/event", {"ref": event.seq})
    return number, moment(event.at), str(listed_row(entry)[2]), summary, signer(event.key_id, names)


def _stream(name: str) -> b.Inline:
    kind, _, key = name.partition(":")
    if kind in ("agent", "campaign"):
        return b.Link(b.Code(name), f"/{kind}", {"id": key})
    return b.Link(b.Code(name), "/events", {"subject": key}) if kind == "subject" else b.Code(name)
