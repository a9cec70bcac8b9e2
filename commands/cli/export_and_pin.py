"""`kya export` and `kya pin`: what passes between a ledger's operator and its readers."""

from pathlib import Path
from typing import Literal

import click

from ...projections.evidence.results import place
from ...projections.render.text.copies import bundle_text
from ...projections.render.text.layout import completeness, head_row, table
from ..operations.slices import export_bundle, slice_needs
from .flags import option
from .invocation import Invocation, reads
from .options import head_option, refuse_both
from .output import command_line


@click.command("export")
@option("--out", required=True, help="A file, or for csv a folder.")
@option(
    "--format",
    "form",
    type=click.Choice(["bundle", "sqlite", "csv"]),
    default="bundle",
    help="A bundle can be verified again. The others are tables of builds, runs and items.",
)
@option("--subject", help="Export only what a verdict on it needs, or only its rows.")
@option("--campaign", help="Export only what its replay needs.")
@option("--policy", help="For tables. Default: every key that the ledger has granted.")
@head_option
@option("--pin", help="Give the reader's, and the bundle proves that.")
@option("--with-originals", is_flag=True, help="Add the logs and texts, which are private.")
@reads
def export_(
    invocation: Invocation,
    out: Path,
    form: Literal["bundle", "sqlite", "csv"],
    subject: str | None,
    campaign: str | None,
    policy: Path | None,
    head: str | None,
    pin: Path | None,
    with_originals: bool,
) -> None:
    """Write the ledger as one file, or its results as tables.

    It holds no private key. Send the head by another route, or it proves nothing.

    A slice for --subject includes the item results of that agent's other builds, for the last 365
    days.

    The tables are builds, runs, items, incidents and stamp, joined by build_id and run_id. A run
    that does not count says why in left_out. They are not signed, so to check them, export again
    with --head. In CSV, text that a spreadsheet would run or convert, such as =A1 or 007, gets a
    leading apostrophe, as does text that begins with one.

    \b
    kya export --out evidence.jsonl
    kya export --subject support-bot --pin theirs.pin --out slice.jsonl
    kya export --format sqlite --out results.db
    """
    if form != "bundle":
        if campaign or with_originals:
            raise click.UsageError("--campaign and --with-originals are only for a bundle.")
        return _tables(invocation, out, form, subject, policy, head, pin)
    if policy:
        raise click.UsageError(
            "--policy is for --format sqlite or csv; a bundle holds all records."
        )
    refuse_both(subject, campaign)
    result, lacking = export_bundle(
        invocation.ledger(), out, subject, campaign, head=head, pin=pin, originals=with_originals
    )
    lines = list(bundle_text(result, lacking))
    if subject is None:
        lines.append(f"An auditor runs: {command_line('replay', result['head'], '--ledger', out)}")
    return invocation.show(result, lines)


def _tables(
    invocation: Invocation,
    out: Path,
    form: Literal["sqlite", "csv"],
    agent: str | None,
    policy: Path | None,
    head: str | None,
    pin: Path | None,
) -> None:
    from ...projections.render.changes.words import several, whose_records  # a pin needs neither
    from ..operations.tables import export_tables

    ledger = invocation.ledger()
    result = export_tables(ledger, out, form, agent=agent, policy=policy, head=head, pin=pin)
    sizes = ", ".join(several(rows, name.removesuffix("s")) for name, rows in result.rows.items())
    lines = [f"Wrote to {out}: {sizes}.", whose_records(result.members)]
    invocation.show(
        result.json, [*lines, *table([head_row(result.json)]), *completeness(result.json)]
    )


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
