"""`kya import`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from ...ledger.canonical import Json
from ...projections.text.kya_campaigns import stored_text
from ...projections.text.layout import counted, indented, table
from ..imports.importer import import_log
from ..kya_campaigns import holds_campaign_file, store
from .invocation import Invocation, writes
from .modes import require_flags
from .options import DIGEST, FILE, pairs, together

log_options = together(
    click.option("--pass-rate", metavar="RATE", help="Share of planned items to pass. Default: 1."),
    click.option("--scorer", "scorers", multiple=True, help="Inspect: a score that counts."),
    click.option("--pass-score", metavar="NUMBER", help="Inspect: the least score that passes."),
    click.option("--provider", help="promptfoo: the provider to take."),
    click.option(
        "--map",
        "item_checks",
        multiple=True,
        metavar="PATTERN=CHECK",
        callback=pairs,
        help="With --profile: the check for items whose id matches, if they name none.",
    ),
)

_OPENINGS = {
    "imported": "Imported {task} ({format}) for {agent}",
    "retried": "Imported a retry of {task} ({format}) for {agent}",
    "repeated": "Nothing changed: this run of {task} is already in the ledger",
    "conflict": "Conflict: this run of {task} is already in the ledger with other outcomes",
}


@click.command("import")
@click.argument("file", type=FILE)
@click.option("--agent", help="The name of the agent that the log measured.")
@click.option("--agent-version", help="Its build, such as a commit. A new one is a new system.")
@click.option("--manifest", type=FILE, help="The subject's own manifest, in place of --agent.")
@click.option("--profile", type=FILE, help="Sort the items under this profile's checks.")
@log_options
@click.option("--ran-at", metavar="TIME", help="When it ran, if the file does not say.")
@click.option("--campaign", type=DIGEST, help="Fill an attempt of this plan.")
@click.option("--attempt", help="Which attempt. Default: the next open one.")
@writes
def import_(invocation: Invocation, file: Path, **flags: Any) -> None:
    """Record an Inspect AI, JUnit or promptfoo log.

    One of KYA's own campaign files is stored whole. Exits 2 if the ledger already
    holds this run with other outcomes.

    \b
    kya import run.eval --agent support-bot --pass-rate 0.9
    """
    if holds_campaign_file(file):
        require_flags(flags, "Storing a KYA campaign file", [])
        stored = store(invocation.ledger(), file, key=invocation.key()).json
        invocation.show(stored, stored_text(stored), yes=stored["valid"])
        return
    result = import_log(invocation.ledger(), file, **flags, key=invocation.key()).json
    invocation.show(result, _text(result, invocation), yes=not result["conflicts"])


def _text(result: Json, invocation: Invocation) -> Iterator[str]:
    late = ", after the fact" if result["afterTheFact"] and result["original"] else ""
    opening = _OPENINGS[result["status"]].format_map(result)
    if result["conflicts"]:
        yield f"{opening}."
        yield from indented(result["conflicts"][:10])
        yield "The first import stands, and a correction now puts it in doubt."
        yield f"head  {result['head']}"
        return
    yield f"{opening}{late}."
    rate = f"(pass rate {result['passRate']})"
    broke_off = result["brokeOff"] and f"errored: {result['brokeOff']}"
    rows = [
        ("items", counted(result["counts"])),
        *(("check", f"{name}: {outcome} {rate}") for name, outcome in result["checks"].items()),
        ("attempt", broke_off),
        *(("note", note) for note in result["notes"]),
        ("subject", result["subject"]),
        ("campaign", result["campaign"]),
        ("head", result["head"]),
    ]
    yield from table(rows)
    files = result["files"]
    asked = ("--subject", files["manifest"], "--policy", files["policy"])
    yield f"Next: {invocation.suggest('currency', *asked)}"
