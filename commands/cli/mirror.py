"""`kya mirror`."""

from datetime import timedelta
from pathlib import Path

import click

from ...ledger.format.errors import StorageError
from ...projections.render.text.copies import mirrored_text
from ...projections.render.text.layout import completeness
from ..operations.mirrors import follow_ledger, mirror_ledger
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
    ledger = invocation.ledger()
    first = mirror_ledger(ledger, to, pin).json
    invocation.show(first, [*mirrored_text(first), *completeness(first)])
    if follow:
        for copied in follow_ledger(ledger, to, pin, every, _report_outage):
            invocation.show(copied.json, mirrored_text(copied.json))


def _report_outage(error: StorageError) -> None:
    warn(f"kya: {error}; trying again")
