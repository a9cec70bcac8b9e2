"""`kya holdout`."""

from collections.abc import Iterator
from pathlib import Path

import click

from ...ledger.canonical import Json, digest
from ...ledger.records.scenarios import HOLDOUTS_STREAM
from ...projections.holdouts.history import Holdout, all_holdouts
from ...projections.results import place
from ...projections.text.layout import completeness, indented, short, table
from ..evaluations.holdouts import Shown, commit_holdout, open_holdout, reveal_holdout, shown_cases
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
    ledger = invocation.ledger()
    view = ledger.view(lambda _view: [HOLDOUTS_STREAM], head=head, pin=pin)
    listed = [_entry(each, shown_cases(ledger, each)) for each in all_holdouts(view)]
    result = {**place(view), "holdouts": listed}
    lines = [line for entry in listed for line in _text(entry)] or ["There is no holdout yet."]
    sound = bool(listed) and not any(entry["falseReveals"] for entry in listed)
    invocation.show(result, [*lines, *completeness(result)], yes=sound)


def _entry(found: Holdout, shown: Shown) -> Json:
    return {
        "holdout": found.digest,
        "suiteId": found.commitment["suiteId"],
        "cases": found.commitment["caseCount"],
        "committedSeq": found.committed.seq,
        "key": found.committed.key_id,
        "revealSeqs": [event.seq for event in found.reveals],
        "revealed": len(found.revealed),
        "confirmed": len(shown.cases),
        "falseReveals": shown.false,
        "setAside": len(found.set_aside),
    }


def _text(entry: Json) -> Iterator[str]:
    yield "{holdout}  {suiteId}".format_map(entry)
    facts = ["{cases} case(s), committed at event {committedSeq}".format_map(entry)]
    if entry["revealSeqs"]:
        revealed = "{revealed} revealed from event {revealSeqs[0]}, {confirmed} confirmed here"
        facts.append(revealed.format_map(entry))
    yield f"  {'; '.join(facts)}{'' if entry['revealSeqs'] else '; never opened'}"
    yield from indented(entry["falseReveals"])
