"""What the recordings of a build come to, for a verdict that weighs them with other evidence."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Final, cast

from ...ledger.log.events import Event
from ...ledger.log.views import View
from ...ledger.records.kya import Manifest
from ...ledger.records.runtime import Rung
from ..evidence.policy import Policy
from ..evidence.rules import Rules
from . import gate
from .conduct import Conduct, Finding, conducts_of
from .forms import RuntimeStatus
from .standing import RuntimeTrust

VERIFIED: Final = "VERIFIED"
NEEDS_REVIEW: Final = "NEEDS_REVIEW"
UNVERIFIED: Final = "UNVERIFIED"
UNKNOWN: Final = "UNKNOWN"

_REASONS_PER_RECORD = 5


@dataclass(frozen=True)
class RuntimeStanding:
    """Each mapping goes from the record that a policy would waive to the reason for it.

    `status` is None if no run of the build counts. `shortfall` leaves findings aside, and says
    why the build is not verified even so. `drift` holds the waived records too.
    """

    status: RuntimeStatus | None
    reasons: Sequence[str]
    shortfall: tuple[RuntimeStatus, Sequence[str]] | None
    drift: Mapping[Event, str]
    waived_runs: Mapping[Event, str]
    unvetted_drift: Mapping[Event, str]


def runtime_standing(
    view: View, policy: Policy, subject: Mapping[str, object], now: str, rules: Rules
) -> RuntimeStanding:
    """The view needs the agent's subjects, and the catalogs of trusted and unvetted keys' runs."""
    standing, manifest = RuntimeTrust(view, policy, rules), cast(Manifest, subject)
    own, *_ = conducts = conducts_of(standing, manifest, now)
    short = shortfall(own, policy.min_rung)
    status, reasons = short or (VERIFIED, [])
    if findings := [each for conduct in conducts for each in conduct.findings()]:
        status, reasons = NEEDS_REVIEW, list(map(_reason, findings))
    is_recorded = any(conduct.watches for conduct in conducts)
    unvetted = []
    if rules.hears_granted_keys:
        unvetted = [Conduct(standing, manifest, now, lambda run: policy.is_unvetted(view, run))]
    runs = (watch.run for watch in own.watches)
    return RuntimeStanding(
        status=status if is_recorded else None,
        reasons=reasons if is_recorded else [],
        shortfall=short,
        drift=_drift(conducts),
        waived_runs={run.first: f"the run {run.id}" for run in runs if own.is_waived(run.first)},
        unvetted_drift=_drift(unvetted),
    )


def shortfall(conduct: Conduct, min_rung: Rung) -> tuple[RuntimeStatus, list[str]] | None:
    """Return the status and reasons of a build that lacks findings, but is not verified."""
    gaps = list(dict.fromkeys(gap.detail for gaps in conduct.gaps.values() for gap in gaps))
    if problems := conduct.catalog_problems():
        return UNKNOWN, problems + gaps
    if not gate.meets(conduct.decisions().values(), min_rung):
        return UNVERIFIED, gaps or [f"the policy asks for the rung {min_rung}"]
    return None


def _drift(conducts: Iterable[Conduct]) -> dict[Event, str]:
    reasons: dict[Event, list[str]] = {}
    for finding in _all_findings(conducts):
        for event in finding.events.values():
            reasons.setdefault(event, []).append(_reason(finding))
    return {event: "; ".join(found[:_REASONS_PER_RECORD]) for event, found in reasons.items()}


def _all_findings(conducts: Iterable[Conduct]) -> Iterator[Finding]:
    for conduct in conducts:
        yield from conduct.findings() + conduct.findings(waived=True)


def _reason(finding: Finding) -> str:
    return f"{finding.breach.severity}: {finding.detail}"
