"""What an audit saw besides damage. None of it is tampering."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..records import RECORD_TYPES
from .events import Event

MOST_LISTED = 100


@dataclass
class Findings:
    events: int = 0
    seals: int = 0
    originals: int = 0
    clock_reversals: list[int] = field(default_factory=list)
    unknown_types: dict[str, bool] = field(default_factory=dict)  # type -> needs an upgrade
    taken_over: int = 0  # events that an earlier audit checked, and this one found unchanged


def findings_of_slice(events: Sequence[Event]) -> Findings:
    findings = Findings(seals=1)
    for event in events:
        count(findings, event)
    return findings


def count(findings: Findings, event: Event) -> None:
    findings.events += 1
    if event.type not in RECORD_TYPES:
        _note_unknown(findings, event.type, event.needs_upgrade)


def extend(findings: Findings, later: Findings) -> None:
    findings.events += later.events
    findings.clock_reversals = (findings.clock_reversals + later.clock_reversals)[:MOST_LISTED]
    for record_type, needs_upgrade in later.unknown_types.items():
        _note_unknown(findings, record_type, needs_upgrade)


def _note_unknown(findings: Findings, record_type: str, needs_upgrade: bool) -> None:
    unknown = findings.unknown_types
    unknown[record_type] = needs_upgrade or unknown.get(record_type, False)
