"""Audit a ledger, and say what was checked."""

from collections.abc import Sequence
from pathlib import Path

from ...ledger.format.errors import UpgradeNeededError
from ...ledger.ledger import Ledger
from ...projections.evidence.results import Result, place
from .timestamps import load_roots, times_in


def audit_ledger(
    ledger: Ledger,
    *,
    head: str | None,
    pin: Path | None,
    since: Path | None,
    roots: Sequence[Path] = (),
) -> Result:
    trusted = load_roots(roots)
    audited = ledger.audit(head=head, pin=pin, since=since)
    findings = audited.findings
    for name, needs_upgrade in findings.unknown_types.items():
        if needs_upgrade:
            raise UpgradeNeededError(f"every event is intact, but the record type {name}")
    result = {
        **place(audited.view),
        "origin": audited.view.authority.origin,
        "consistent": True,
        "verified": audited.view.pinned,
        "whole": audited.whole,
        "events": findings.events,
        "auditedEarlier": findings.taken_over,
        "seals": findings.seals,
        "originals": findings.originals,
        "clockReversals": findings.clock_reversals,
        "unknownTypes": sorted(findings.unknown_types),
    }
    if trusted:
        result["timestamps"] = times_in(ledger, audited.view.head, trusted)
    return Result(result)
