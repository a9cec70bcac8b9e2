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
from ..arguments import as_digest, as_subject
from ..lookup import Filter, find_event, original_state
from .invocation import Invocation, reads
from .options import DIGEST, at_head, pin_option
from .output import warn, write_bytes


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
@click.option("--subject", help="Only this subject's: a digest, a manifest or an agent's name.")
@click.option("--campaign", type=DIGEST, help="Only this campaign's.")
@click.option(
    "--type", "kind", help="Only types with this in their name, such as incident or seal."
)
@click.option("--signer", metavar="KEY", help="Only by this key: its name, public file or id.")
@click.option("--since", metavar="TIME", help="Only those committed at or after this time.")
@click.option("--before", type=click.IntRange(1), metavar="SEQ", help="Only before this event.")
@click.option("--limit", type=click.IntRange(1, 10**9), default=50, show_default=True)
@at_head
@reads
def log(invocation: Invocation, subject: str | None, campaign: str | None, **flags: Any) -> None:
    """List the latest events.

    \b
    kya log --subject support-bot --type incident
    """
    if subject and campaign:
        raise click.UsageError("Give --subject or --campaign, not both.")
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
@click.argument("event")
@click.option("--original", is_flag=True, help="Write the original of this digest to stdout.")
@at_head
@reads
def show(
    invocation: Invocation, event: str, original: bool, head: str | None, pin: Path | None
) -> None:
    """Show one event, by its number or a digest.

    \b
    kya show 12
    kya show --original DIGEST > run.eval
    """
    ledger = invocation.ledger()
    if original:
        with ledger.originals.open(as_digest(event, "original")) as file:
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
