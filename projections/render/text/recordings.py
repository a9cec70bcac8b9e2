"""What was recorded for runtime evidence: a catalog's snapshot, or imported tool calls."""

from collections.abc import Iterator

from ....ledger.format.canonical import Json
from .layout import counted, table

_DEPRECATED_SHOWN = 8


def snapshot_text(result: Json) -> list[str]:
    deprecated = result["deprecated"]
    rows = [
        ("catalog", f"{result['name']} ({result['format']})"),
        ("failed", result["failure"] and f"{result['failure']}; answers that need it are UNKNOWN"),
        ("assets", f"{result['assets']}, of which {len(deprecated)} deprecated"),
        ("deprecated", ", ".join(deprecated[:_DEPRECATED_SHOWN]) or None),
        ("head", result["head"]),
    ]
    return table(rows)


def calls_text(result: Json) -> Iterator[str]:
    if result["status"] == "repeated":
        yield "Nothing changed: these calls are already in the ledger."
    else:
        yield "Imported tool calls ({format}) for {agent} {version}.".format_map(result)
    not_run, unread = result["notRun"], result["unreadArguments"]
    rows = [
        ("calls", counted(result["counts"])),
        ("also", f"{not_run} request(s) by the model that no tool ran" if not_run else None),
        ("unknown", f"{unread} had arguments or SQL that could not be read" if unread else None),
        *(("note", note) for note in result["notes"]),
        *((name, result[name]) for name in ("subject", "head")),
    ]
    yield from table(rows)
