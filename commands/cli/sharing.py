"""`kya export` and `kya pin`: what passes between a ledger's operator and its readers."""

from pathlib import Path

import click

from ...projections.results import place
from ...projections.text.layout import head_row, table
from ..answers.slicing import slice_needs
from .flags import option
from .invocation import Invocation, reads
from .options import head_option, refuse_both
from .output import command_line


@click.command("export")
@option("--out", required=True, help="The bundle's file.")
@option("--subject", help="Export only what a verdict on it needs.")
@option("--campaign", help="Export only what its replay needs.")
@head_option
@option("--pin", help="Give the reader's, and the bundle proves that.")
@option("--with-originals", is_flag=True, help="Add the logs and texts, which are private.")
@reads
def export_(
    invocation: Invocation,
    out: Path,
    subject: str | None,
    campaign: str | None,
    head: str | None,
    pin: Path | None,
    with_originals: bool,
) -> None:
    """Write the ledger, or a slice, as one file.

    It holds no private key. Send the head by another route, or it proves nothing.

    \b
    kya export --out evidence.jsonl
    kya export --subject support-bot --pin theirs.pin --out slice.jsonl
    """
    refuse_both(subject, campaign)
    ledger = invocation.ledger()
    needs = slice_needs(subject, campaign)
    exported = ledger.export(out, needs, head=head, pin=pin, originals=with_originals)
    result = {
        **place(exported.view),
        "out": str(out),
        "whole": needs is None,
        "events": exported.events,
        "originals": exported.originals,
    }
    what = "the whole ledger" if needs is None else "a slice"
    lines = [
        f"Wrote {what} to {out}: {exported.events} events, {exported.originals} original(s).",
        *table([head_row(result)]),
    ]
    if subject is None:
        lines.append(f"An auditor runs: {command_line('replay', result['head'], '--ledger', out)}")
    invocation.show(result, lines)


@click.command()
@option("--out", required=True, help="The pin's file. One that exists is advanced.")
@option("--subject", help="Its records are pinned too.")
@head_option
@reads
def pin(invocation: Invocation, out: Path, subject: str | None, head: str | None) -> None:
    """Remember this history, to notice a cut or a fork later.

    \b
    kya pin --out my.pin
    """
    view = invocation.ledger().pin(out, slice_needs(subject, None) or (lambda _view: ()), head=head)
    result = {**place(view), "out": str(out), "origin": view.authority.origin}
    lines = [f"Pinned in {out}.", *table([("ledger", result["ledger"]), head_row(result)])]
    if not view.pinned:
        lines.append("This trusts the ledger as it is now. Compare the head with its operator's.")
    invocation.show(result, lines)
