"""A listing of events, and one event in full."""

import json
from collections.abc import Iterator

from ....ledger.format.canonical import Json
from ....ledger.log.events import Event
from .events import listed_row
from .layout import completeness, head_row, table


def log_text(result: Json) -> Iterator[str]:
    if result["more"]:
        yield f"For earlier events, add --before {result['events'][0]['seq']}."
    yield from table(map(listed_row, result["events"])) or ["No event matches."]
    yield from table([head_row(result)])
    yield from completeness(result)


def event_text(result: Json, event: Event) -> list[str]:
    rows = [
        *((name, result[name]) for name in ("seq", "at", "type", "event", "record", "key")),
        *(("stream", name) for name in result["streams"]),
        *(("original", f"{name} ({state})") for name, state in result["originals"].items()),
        head_row(result),
    ]
    payload = json.dumps(event.payload, indent=2, ensure_ascii=False).split("\n")
    return [*table(rows), *payload, *completeness(result)]
