"""`kya append`, `kya seal` and `kya accept-loss`."""

from pathlib import Path

import click

from ...projections.evidence.results import place
from ...projections.render.text.layout import head_row, table
from ..operations.appending import append_files
from .flags import option
from .invocation import Invocation, reads, writes
from .values import FILE, NamedText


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
    result = append_files(invocation.ledger(), files, invocation.key, pin).json
    repeats = f"; {result['repeats']} were already there" if result["repeats"] else ""
    lines = [f"Appended {result['added']} record(s){repeats}.", f"head  {result['head']}"]
    invocation.show(result, lines)


@click.command()
@option(
    "--timestamp",
    "url",
    type=NamedText("url"),
    help="An RFC 3161 authority. Its token over the head is stored, signed with your key.",
)
@option("--timestamp-root", "roots", multiple=True, help="The token must verify under it.")
@option("--timeout", default="30s")
@writes
def seal(invocation: Invocation, url: str | None, roots: tuple[Path, ...], timeout: float) -> None:
    """Commit a heartbeat, to show that nothing is newer.

    Readers take a head over 24 hours old for stale, so run this daily on a quiet ledger.
    Exits 2 if it sealed, but got no timestamp.

    \b
    kya seal
    kya seal --timestamp https://tsa.example.org/tsr
    """
    if url is None:
        if roots:
            raise click.UsageError("--timestamp-root goes with --timestamp.")
        head = invocation.ledger().append([]).head
        return invocation.show({"head": head}, ["Sealed.", f"head  {head}"])
    from ..operations.timestamps import seal_with_timestamp

    result = seal_with_timestamp(invocation.ledger(), url, invocation.key, roots, timeout)
    if token := result["timestamp"]:
        claim = "events 0 to {headSeq} existed by {by}".format_map(token)
        lines = [f"Sealed. The authority says that {claim}."]
        if not token["verified"]:
            lines.append("Its signature was not checked; give --timestamp-root for that.")
    else:
        lines = [f"Sealed, but with no timestamp: {result['problem']}."]
    return invocation.show(result, [*lines, f"head  {result['head']}"], yes=bool(token))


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
