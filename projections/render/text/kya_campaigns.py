"""A stored KYA campaign file as text."""

from ....ledger.format.canonical import Json
from .layout import counted, head_row, indented, table


def stored_text(result: Json) -> list[str]:
    """Describe what `kya import` made of the file."""
    first = "Stored a KYA campaign file." if result["added"] else "This file was already stored."
    rows = [("plan", result["planDigest"]), ("copies", result["copies"]), head_row(result)]
    if summary := result["summary"]:
        states = ("planned", "completed", "errored", "abandoned", "unaccounted")
        counts = {name: summary[name] for name in states if summary[name]}
        rows[:0] = [("campaign", summary["campaignId"]), ("attempts", counted(counts))]
    return [
        first,
        *indented("{code}: {message}".format_map(problem) for problem in result["problems"]),
        *table(rows),
        "Only its signatures and its chain were checked. To hold it to a policy, run:",
        f"  kya campaign verify-ledger --stored {result['planDigest']} --policy FILE",
    ]
