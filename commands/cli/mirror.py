"""`kya mirror`."""

import os
import time
from datetime import timedelta
from functools import partial
from pathlib import Path

import click

from ...ledger import Mirrored
from ...ledger.format.errors import StorageError
from ...ledger.machine.addresses import DEFAULT_FOLDER
from ...projections.evidence.results import place
from ...projections.render.text.layout import completeness, head_row, table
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
    new, and exits 3 unless SOURCE extends DEST. Originals are copied, a database's into KYA_HOME,
    or else .kya. Keys are not.

    \b
    kya mirror .kya postgresql://kya@db/evidence
    kya mirror https://ledger.example.org backup --follow
    """
    if not (source and dest):
        raise click.UsageError("SOURCE or DEST is empty.")
    if not every:
        raise click.UsageError("--every is at least 1s.")
    invocation.ledger_flag, to = source, usable(dest)
    home = os.environ.get("KYA_HOME") or DEFAULT_FOLDER
    copy = partial(invocation.ledger().mirror, to.full, pin=pin, home=home)
    _report(invocation, copy(), to.shown, first=True)
    while follow:
        time.sleep(every.total_seconds())
        try:
            mirrored = copy()
        except StorageError as error:
            warn(f"kya: {error}; trying again")
            continue
        if mirrored.events or mirrored.originals:
            _report(invocation, mirrored, to.shown, first=False)


def _report(invocation: Invocation, mirrored: Mirrored, dest: str, *, first: bool) -> None:
    result = {
        **place(mirrored.view),
        "to": dest,
        "events": mirrored.events,
        "originals": mirrored.originals,
    }
    originals = f" and {mirrored.originals} original(s)" if mirrored.originals else ""
    said = f"Verified and copied {mirrored.events} event(s){originals} to {dest}."
    caveat = completeness(result) if first else []
    invocation.show(result, [said, *table([head_row(result)]), *caveat])
