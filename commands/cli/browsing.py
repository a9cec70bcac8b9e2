"""`kya head`, `kya log` and `kya show`."""

from pathlib import Path
from typing import Any

import click

from ...ledger.format.times import to_time
from ...projections.evidence.results import place
from ...projections.render.text.browsing import event_text, log_text
from ...projections.render.text.layout import completeness
from ..operations.events import list_events, show_event
from ..support.lookup import Filter
from .flags import option
from .invocation import Invocation, reads
from .key_names import listed_key_id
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
@option(
    "--from",
    "since",
    metavar="TIME",
    help="Start at this time. Events go by when they were committed.",
)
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
    signer = flags["signer"] and listed_key_id(invocation, flags["signer"])
    since = flags["since"] and to_time(flags["since"])
    result = list_events(
        invocation.ledger(),
        Filter(None, flags["kind"], signer, since, flags["before"]),
        flags["limit"],
        subject=subject,
        campaign=campaign,
        head=flags["head"],
        pin=flags["pin"],
    ).json
    invocation.show(result, log_text(result), yes=bool(result["events"]))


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
    shown = show_event(ledger, event, head=head, pin=pin)
    invocation.show(shown.json, event_text(shown.json, shown.event))
