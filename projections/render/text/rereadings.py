"""What reading stored logs again found, as text."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ...campaigns.rereading import LogFinding, RereadJson
from ...campaigns.summary_forms import RejudgedLogsJson
from .layout import completeness, counted, head_row, indented, table

_SHOWN = 20
ADVICE: dict[LogFinding, str] = {
    "misread": (
        "A misreading is a difference between two readers, and no sign of fraud. Importing the "
        "log again records the right reading, and `kya correct` puts the old one in doubt."
    ),
    "no-original": (
        "A log may be erased, not exported (`kya export --with-originals`), "
        "or kept where KYA_ORIGINALS should point."
    ),
}


def reread_text(result: RejudgedLogsJson) -> Iterator[str]:
    logs = result["logs"]
    counts: Counter[str] = Counter(log["finding"] for log in logs)
    if result["allReplayed"]:
        items = sum(log["items"] for log in logs)
        yield f"Read {len(logs)} log(s) again. All {items} result(s) are what was signed."
    else:
        yield f"Not every log could be confirmed: {counted(counts) or 'no attempt has one yet'}."
    for log in sorted(logs, key=lambda log: log["finding"] != "contradicted"):
        if log["finding"] != "replayed":
            yield f"  {log['attempt']}  {finding_words(log)}"
            yield from indented(indented(differences(log, _SHOWN)))
    yield from (advice for finding, advice in ADVICE.items() if counts[finding])
    yield "This checks the reading. That the log is of a real run is the assessor's word."
    yield from table([head_row(result)])
    yield from completeness(result)


def replayed_words(logs: Sequence[RereadJson]) -> str:
    replayed = sum(log["finding"] == "replayed" for log in logs)
    return f"{replayed} of {len(logs)} imported run(s) replayed from their logs"


def finding_words(log: RereadJson) -> str:
    return f"{log['finding']}{', and corrected' if log['corrected'] else ''}: {log['detail']}"


def differences(log: RereadJson, shown: int) -> Iterator[str]:
    yield from log["differences"][:shown]
    if log["differenceCount"] > shown:
        yield f"and {log['differenceCount'] - shown} more"
