"""`kya mirror`."""

import time
from datetime import timedelta
from pathlib import Path

import click

from ...ledger import Mirrored
from ...ledger.errors import StorageError
from ...projections.results import place
from ...projections.text.layout import completeness, head_row, table
from .flags import option
from .invocation import Invocation, json_option, pass_invocation, usable
from .options import pin_option
from .output import warn
from .values import DURATION, WHERE


@click.command()
@click.argument("source", type=WHERE)
@click.argument("dest", type=WHERE)
@option("--follow", is_flag=True, help="Keep copying until stopped, through any outage.")
@option("--every", type=DURATION, default="5s", help="How often --follow looks.")
@pin_option
@json_option
@pass_invocation
def mirror(
    invocation: Invocation, source: str, dest: str, follow: bool, every: timedelta, pin: Path | None
) -> None:
    """Copy a ledger to a folder or a database, verifying it.

    SOURCE is a folder, a whole bundle, a server or a database. A second run copies what is
    new, and exits 3 unless SOURCE extends DEST. Keys and originals are not copied.

    \b
    kya mirror .kya postgresql://kya@db/evidence
    kya mirror https://ledger.example.org backup --follow
    """
    if not (source and dest):
        raise click.UsageError("SOURCE or DEST is empty.")
    if not every:
        raise click.UsageError("--every is at least 1s.")
    invocation.ledger_flag, to = source, usable(dest)
    ledger = invocation.ledger()
    _report(invocation, ledger.mirror(to.full, pin=pin), to.shown, first=True)
    while follow:
        time.sleep(every.total_seconds())
        try:
            mirrored = ledger.mirror(to.full, pin=pin)
        except StorageError as error:
            warn(f"kya: {error}; trying again")
            continue
        if mirrored.events:
            _report(invocation, mirrored, to.shown, first=False)


def _report(invocation: Invocation, mirrored: Mirrored, dest: str, *, first: bool) -> None:
    result = {**place(mirrored.view), "to": dest, "events": mirrored.events}
    said = f"Verified and copied {mirrored.events} event(s) to {dest}."
    caveat = completeness(result) if first else []
    invocation.show(result, [said, *table([head_row(result)]), *caveat])
