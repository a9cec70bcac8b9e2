"""The `drift` trigger: runtime evidence contradicts the declaration."""

from ...ledger.canonical import Json
from ...ledger.events import Event
from ...ledger.records.runtime import TRACE
from ...ledger.views import View
from ..policy import Policy
from ..runtime.standing import Standing
from .alarms import Alarm, Alarms, trigger


def raise_drift(view: View, policy: Policy, manifest: Json, alarms: Alarms, now: str) -> None:
    if not view.all_events(TRACE) and not policy.requires_verified_runtime:
        return
    from ..runtime.detection import conducts_of, shortfall  # only now: start-up counts

    conducts = conducts_of(Standing(view, policy), manifest, now)
    reasons: dict[Event, list[str]] = {}
    for conduct in conducts:
        for finding in conduct.findings() + conduct.findings(waived=True):
            breach = finding.breach
            for event in finding.events.values():
                reasons.setdefault(event, []).append(f"{breach.severity}: {breach.detail}")
    alarms.consider(
        "drift",
        "record(s) show calls that contradict the declaration",
        (Alarm(event, "; ".join(found[:5])) for event, found in reasons.items()),
    )
    if not policy.requires_verified_runtime:
        return
    for run in (watch.run for watch in conducts[0].watches):
        if conducts[0].is_waived(run.first):
            alarms.consider("runtime-unverified", "", [Alarm(run.first, f"the run {run.id}")])
    if short := shortfall(conducts[0], policy.min_rung):
        status, (reason, *_) = short
        alarms.triggers.append(trigger("runtime-unverified", f"{status}: {reason}"))
