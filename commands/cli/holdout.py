"""`kya holdout`."""

from pathlib import Path

import click

from ...ledger.format.canonical import digest
from ...projections.render.text.holdouts import holdouts_text
from ...projections.render.text.layout import completeness, short, table
from ..operations.campaigns.holdouts import (
    commit_holdout,
    list_holdouts,
    open_holdout,
    reveal_holdout,
)
from .flags import option
from .groups import Group
from .invocation import Invocation, ledger_option, reads, writes
from .options import at_head
from .values import FILE


@click.group(cls=Group)
@ledger_option
def holdout() -> None:
    """Commit to secret scenarios, and reveal them later."""


@holdout.command()
@click.argument("suite", type=FILE)
@option("--out", help="The opening's file. Default: in the ledger's folder.")
@writes
def commit(invocation: Invocation, suite: Path, out: Path | None) -> None:
    """Commit to a suite's scenarios without showing them.

    \b
    kya holdout commit secret-suite.json
    """
    committed = commit_holdout(invocation.ledger(), suite, invocation.key(), out)
    result = {
        "head": committed.appended.head,
        "holdout": digest(committed.commitment),
        "commitment": committed.commitment,
        "opening": str(committed.opening_path),
    }
    name = out or short(digest(committed.commitment))
    lines = [
        f"Committed to {committed.commitment['caseCount']} case(s). Keep the opening secret.",
        *table((member, result[member]) for member in ("holdout", "opening", "head")),
        f"Next: {invocation.suggest('campaign', 'plan', '--agent', 'NAME', '--holdout', name)}",
    ]
    invocation.show(result, lines)


@holdout.command()
@click.argument("name", metavar="HOLDOUT")
@option("--case", "cases", type=int, multiple=True, help="Only this case, counted from 1.")
@writes
def reveal(invocation: Invocation, name: str, cases: tuple[int, ...]) -> None:
    """Open a holdout, which no later plan can then use.

    HOLDOUT is its suite id, its digest or its opening's file.

    \b
    kya holdout reveal secret-suite
    """
    ledger = invocation.ledger()
    opened = open_holdout(ledger, name)
    head = reveal_holdout(ledger, opened, invocation.key(), cases).head
    count = len(set(cases)) or opened.holdout.commitment["caseCount"]
    said = f"Revealed {count} case(s). `kya export --with-originals` hands them to an auditor."
    result = {"head": head, "holdout": opened.holdout.digest, "revealed": count}
    invocation.show(result, [said, f"head  {head}"])


@holdout.command("list")
@at_head
@reads
def list_(invocation: Invocation, head: str | None, pin: Path | None) -> None:
    """List every holdout, opened or not, and check each reveal.

    Exits 2 if there is none, or if a reveal is false.

    \b
    kya holdout list
    """
    listing = list_holdouts(invocation.ledger(), head=head, pin=pin)
    lines = [*holdouts_text(listing.json["holdouts"]), *completeness(listing.json)]
    invocation.show(listing.json, lines, yes=listing.sound)
