"""Standing as text."""

from collections.abc import Iterator

from ....ledger.format.canonical import Json
from ....ledger.records.disclosure import DECLARATION, OWN, WITHDRAWAL, Disclosure
from ...answers.disclosures.forms import ListedStatement, RecordedStandingJson, StandingsJson
from .layout import completeness, counted, head_row, indented, short, table

_EARLIER_SHOWN = 5


def standing_text(result: StandingsJson) -> list[str]:
    rows = [
        ("operator", result["operatorDigest"]),
        ("set aside", counted(result["setAside"]) or None),
        ("as of", result["checkedAt"]),
        head_row(result),
    ]
    return [
        *(line for each in result["standings"] for line in _assessor(each)),
        "",
        *table(rows),
        *completeness(result),
        "This is advice, and changes no verdict. A tie that nobody declared goes unseen.",
    ]


def _assessor(found: RecordedStandingJson) -> Iterator[str]:
    reasons = ", ".join(found["reasons"])
    yield f"{found['keyId']}: {f'not standing ({reasons})' if reasons else 'good standing'}"
    rows = [
        *(_row("discloses", entry) for entry in found["governing"]),
        *(_row(f"{short(entry['key'])} declares", entry) for entry in found["declared"]),
        *(_row("once disclosed", entry) for entry in found["earlier"][-_EARLIER_SHOWN:]),
    ]
    yield from indented(table(rows))
    if len(found["earlier"]) > _EARLIER_SHOWN:
        yield "  and earlier ones, which --json lists"


def _row(verb: str, entry: ListedStatement) -> tuple[str, ...]:
    ended = entry["priorEngagementEndedAt"]
    said = ", ".join(entry["relationships"]) + (f" (ended {ended:.10})" if ended else "")
    return verb, said, "event {seq}, {issuedAt:.10} to {expiresAt:.10}".format_map(entry)


def filed_text(filed: Json) -> list[str]:
    payload: Disclosure = filed["payload"]
    is_own = filed["key"] == payload["assessorKeyId"]
    said = {
        OWN: "Disclosed.",
        DECLARATION: "Declared, for all who trust this key to say so.",
        WITHDRAWAL: "Withdrawn." + is_own * " This key has no standing until it files again.",
    }
    rows = [
        ("assessor", payload["assessorKeyId"]),
        ("operator", payload["operatorDigest"]),
        ("event", filed["seq"]),
        ("head", filed["head"]),
    ]
    return [said[payload["kind"]], *table(rows)]
