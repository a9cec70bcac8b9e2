"""`kya head`, `kya log` and `kya show`."""

import json
from itertools import islice
from pathlib import Path
from typing import Any

import click

from ...ledger.canonical import digest
from ...ledger.records import RECORD_TYPES, originals_named_by
from ...ledger.streams import campaign_stream, subject_stream
from ...ledger.times import to_time
from ...projections.campaigns.accounts import require_plan
from ...projections.results import place
from ...projections.text.events import listed, listed_row
from ...projections.text.layout import completeness, head_row, table
from ..arguments import as_subject
from ..lookup import Filter, find_event, original_state
from .flags import option
from .invocation import Invocation, reads
from .options import at_head, pin_option, refuse_both
from .output import warn, write_bytes
from .values import DIGEST, KEY


@click.command()
@pin_option
@reads
def head(invocation: Invocation, pin: Path | None) -> None:
    """Print the newest head's digest.

    \b
    kya head > head.txt
    """
    view = invocation.ledger().view(pin=pin)
    result = {**place(view), "origin": view.authority.origin}
    if not invocation.as_json:
        for line in [f"Event {view.seal.seq}, sealed {view.at}.", *completeness(result)]:
            warn(line)
    invocation.show(result, [view.head])


@click.command()
@option("--subject", help="List only its events.")
@option("--campaign", help="List only its events.")
@option("--type", "kind", help="Only types with this in their name, such as incident or seal.")
@option("--signer", type=KEY, help="Only by this key: its name, public file or id.")
@option("--from", "since", metavar="TIME", help="Only those committed at or after this time.")
@option(
    "--before", type=click.IntRange(1), metavar="SEQ", help="Only before the event of this number."
)
@option("--limit", default=50, help="It counts events.")
@at_head
@reads
def log(invocation: Invocation, subject: str | None, campaign: str | None, **flags: Any) -> None:
    """List the latest events.

    \b
    kya log --subject support-bot --type incident
    """
    refuse_both(subject, campaign)
    ledger, where = invocation.ledger(), {"head": flags["head"], "pin": flags["pin"]}
    if campaign:
        stream: str | None = campaign_stream(campaign)
        view = ledger.view(lambda _view: [campaign_stream(campaign)], **where)
        require_plan(view, campaign)
    elif subject is not None:
        about = as_subject(subject)
        view = ledger.view(about.needs, **where)
        stream = subject_stream(about.digest or digest(about.resolve(view)))
    else:
        stream, view = None, ledger.view(**where)
    signer = flags["signer"] and invocation.key_id(flags["signer"])
    since = flags["since"] and to_time(flags["since"])
    matching = Filter(stream, flags["kind"], signer, since, flags["before"]).newest_first(
        ledger, view
    )
    events = [listed(event) for event in islice(matching, flags["limit"])][::-1]
    result = {**place(view), "events": events, "more": next(matching, None) is not None}
    lines = [
        *([f"For earlier events, add --before {events[0]['seq']}."] if result["more"] else []),
        *(table(map(listed_row, events)) or ["No event matches."]),
        *table([head_row(result)]),
        *completeness(result),
    ]
    invocation.show(result, lines, yes=bool(events))


@click.command()
@click.argument("event", required=False)
@option("--original", type=DIGEST, help="An original, such as a log, to write to stdout instead.")
@at_head
@reads
def show(
    invocation: Invocation,
    event: str | None,
    original: str | None,
    head: str | None,
    pin: Path | None,
) -> None:
    """Show one event, by its number or a digest.

    \b
    kya show 12
    kya show --original DIGEST > run.eval
    """
    if (event is None) == (original is None):
        raise click.UsageError("Give an EVENT from `kya log`, or --original DIGEST.")
    ledger = invocation.ledger()
    if event is None:
        with ledger.originals.open(original or "") as file:
            write_bytes(file)
        return
    view = ledger.view(head=head, pin=pin)
    found = find_event(ledger, view, event)
    named = originals_named_by(found.payload) if found.type in RECORD_TYPES else []
    originals = {name: original_state(ledger, view, name) for name in named}
    result = {**place(view), **listed(found), "envelope": found.envelope, "originals": originals}
    rows = [
        *((name, result[name]) for name in ("seq", "at", "type", "event", "record", "key")),
        *(("stream", name) for name in result["streams"]),
        *(("original", f"{name} ({state})") for name, state in originals.items()),
        head_row(result),
    ]
    payload = json.dumps(found.payload, indent=2, ensure_ascii=False).split("\n")
    invocation.show(result, [*table(rows), *payload, *completeness(result)])
