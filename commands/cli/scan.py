"""`kya scan`."""

from collections.abc import Iterator
from pathlib import Path

import click

from ...ledger.canonical import Json
from ...projections.text.layout import counted
from .flags import option
from .invocation import Invocation, json_option, pass_invocation
from .output import REFUSED
from .values import FILE

_SHOWN = 50


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=FILE)
@option(
    "--rules",
    type=click.Choice(["all", "pii"]),
    default="all",
    help="pii keeps secrets and personal data, and drops the checks of KYA's fields.",
)
@option(
    "--ext",
    metavar="LIST",
    default="json,jsonl,ndjson",
    help="Which files to read in folders, or '*' for all.",
)
@json_option
@pass_invocation
def scan(invocation: Invocation, paths: tuple[Path, ...], rules: str, ext: str) -> None:
    """Look for secrets and personal data in files.

    Exits 2 on a finding, or else 1 if a file could not be read. No match is ever printed.

    \b
    kya scan receipts.jsonl logs/
    kya scan .kya/originals --ext '*' --rules pii
    """
    from ..privacy.scan import scan as scan_paths

    report = scan_paths(paths, rules=rules, extensions=[each.strip() for each in ext.split(",")])
    invocation.show(report, _text(report), yes=not report["findings"])
    if report["errors"]:
        raise click.exceptions.Exit(REFUSED)


def _text(report: Json) -> Iterator[str]:
    summary = report["summary"]
    for finding in report["findings"][:_SHOWN]:
        yield "{file}: {path}: {rule}  {redacted}".format_map(finding)
    if summary["findings"] > _SHOWN:
        yield f"and {summary['findings'] - _SHOWN} more; see --json"
    for error in report["errors"]:
        yield "{file}: not scanned: {message}".format_map(error)
    found = counted(summary["byRule"]) or "nothing"
    unread = f", and could not read {summary['errors']}" if report["errors"] else ""
    yield f"Found {found} in {summary['files']} file(s){unread}."
    yield "Names, postal addresses and encoded data go unseen."
