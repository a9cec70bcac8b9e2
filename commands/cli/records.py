"""`kya append`, `kya seal` and `kya accept-loss`."""

from functools import cache
from pathlib import Path

import click

from ...projections.results import place
from ...projections.text.layout import head_row, table
from ..statements.appending import offered_in
from .flags import option
from .invocation import Invocation, now_option, reads, writes
from .values import FILE

_POSITIONS_LISTED = 10_000


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=FILE)
@option("--pin")
@writes
def append(invocation: Invocation, files: tuple[Path, ...], pin: Path | None) -> None:
    """Commit records from files, all or none.

    A file holds one JSON document, an array or JSON Lines. Bare documents are signed with
    your key. A record that is already there changes nothing.

    \b
    kya append manifest.json profile.json receipts.jsonl
    """
    appended = invocation.ledger().append(offered_in(files, cache(invocation.key)), pin=pin)
    result = {
        "head": appended.head,
        "added": appended.added,
        "repeats": appended.repeats,
        "seqs": list(appended.seqs) if len(appended.seqs) <= _POSITIONS_LISTED else None,
    }
    repeats = f"; {appended.repeats} were already there" if appended.repeats else ""
    lines = [f"Appended {appended.added} record(s){repeats}.", f"head  {appended.head}"]
    invocation.show(result, lines)


@click.command()
@now_option
@reads
def seal(invocation: Invocation) -> None:
    """Commit a heartbeat, to show that nothing is newer.

    Readers take a head over 24 hours old for stale, so run this daily on a quiet ledger.

    \b
    kya seal
    """
    head = invocation.ledger().append([]).head
    invocation.show({"head": head}, ["Sealed.", f"head  {head}"])


@click.command("accept-loss")
@reads
def accept_loss(invocation: Invocation) -> None:
    """Allow appends after a restore that lost events.

    This forks the history: every pin past this head will fail until its owner pins again.

    \b
    kya accept-loss
    """
    result = place(invocation.ledger().accept_loss())
    said = "Appends will go on from this head. Tell every reader who pinned a later one."
    invocation.show(result, [said, *table([head_row(result)])])
