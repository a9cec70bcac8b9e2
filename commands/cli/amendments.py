"""`kya correct` and `kya erase`."""

from pathlib import Path

import click

from ..operations import amendments
from .invocation import Invocation, writes
from .options import details_from, details_options, reason_option
from .values import DIGEST


@click.command()
@click.argument("record", metavar="EVENT")
@reason_option
@details_options
@writes
def correct(
    invocation: Invocation, record: str, reason: str, details: str | None, details_file: Path | None
) -> None:
    """Put an earlier record in doubt.

    EVENT is its number or a digest. Verdicts that rest on it stop being reliable.
    A correction never raises a score or clears a trigger.

    \b
    kya correct 12 --reason "the grader was misconfigured"
    """
    text = details_from(details, details_file) if details or details_file else None
    result = amendments.correct(invocation.ledger(), record, reason, text, invocation.key())
    said = f"Event {result['seq']} corrects the record {result['target']}."
    lines = [said, f"head  {result['head']}"]
    if amendments.holds_universes(invocation.ledger()):
        listing = invocation.suggest("universe", "list", "--affected-by", result["target"])
        lines.append(f"The universes that rest on it: {listing}")
    invocation.show(result, lines)


@click.command()
@click.argument("original", type=DIGEST)
@reason_option
@writes
def erase(invocation: Invocation, original: str, reason: str) -> None:
    """Delete an original, and record that it was done.

    Every head stays valid. `kya show` lists the originals that a record names.

    \b
    kya erase ORIGINAL --reason "erasure request 2291"
    """
    result = amendments.erase(invocation.ledger(), original, reason, invocation.key())
    said = f"Erased {original}. Backups, and exports made with originals, still hold it."
    if not result["deleted"]:
        said = (
            f"The erasure of {original} is on record, but no file was here to delete. If it is "
            "kept elsewhere, run this again on that machine, or with KYA_ORIGINALS set."
        )
    invocation.show(result, [said, f"head  {result['head']}"])
