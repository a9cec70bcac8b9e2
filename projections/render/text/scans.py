"""What a scan found. No match is shown."""

from collections.abc import Iterator

from ....ledger.format.canonical import Json
from .layout import counted

_SHOWN = 50


def scan_text(report: Json) -> Iterator[str]:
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
