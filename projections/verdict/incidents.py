"""A subject's incident records, cut to what KYA's currency check should see."""

from collections.abc import Sequence
from typing import NamedTuple

from ...ledger.format.times import CLOCK_SKEW, later
from ...ledger.log.events import Event
from ...ledger.log.views import View
from ...ledger.proofs.streams import subject_stream
from ...ledger.records.kya import INCIDENT
from ..evidence.policy import Policy
from ..evidence.rules import Rules
from ..kya.currency import MAX_INCIDENTS
from ..kya.incidents import BLOCKING, review
from ..kya.verification import Signed


class Incidents(NamedTuple):
    """`open` holds the high and critical reports that nothing resolves, and `lesser` the others.

    `closers` holds, for each resolved blocking report, the resolutions that close it.
    """

    considered: list[Event]
    open: list[Event]
    lesser: list[Event]
    waived: list[Event]
    closers: list[list[Event]]
    set_aside: int

    @classmethod
    def of(cls, view: View, subject: str, policy: Policy, now: str, rules: Rules) -> "Incidents":
        history = view.events(subject_stream(subject), INCIDENT)
        trusted = list(filter(policy.trusts, history))
        waived = [
            event
            for event in trusted
            if event.record_digest in policy.waivers and event.payload["kind"] == "report"
        ]
        admitted = _in_order([event for event in trusted if event not in waived])
        events: dict[str, Event] = {event.record_digest: event for event in admitted}
        redated = _redated(admitted) if rules.forgives_wrong_clocks else {}
        signed = (redated.get(event) or as_signed(event) for event in admitted)
        found = review(signed, subject, policy.anchors, now)
        unresolved = [
            events[each.digest] for each in found.live if each.payload["id"] not in found.closers
        ]
        still_open = [each for each in unresolved if each.payload["severity"] in BLOCKING]
        lesser = [each for each in unresolved if each.payload["severity"] not in BLOCKING]
        closers = [
            [events[resolution.digest] for resolution in found.closers[report.payload["id"]]]
            for report in found.blocking
            if report.payload["id"] in found.closers
        ]
        # KYA goes by the dates as they were signed, and would find these still open.
        closed = {event.payload["id"] for event in redated} & found.closers.keys()
        considered = [event for event in admitted if _report_id(event) not in closed]
        if len(considered) > MAX_INCIDENTS:  # past KYA's limit, only open reports still matter
            considered = still_open[:MAX_INCIDENTS]
        return cls(considered, still_open, lesser, waived, closers, len(history) - len(considered))


def as_signed(event: Event) -> Signed:
    return Signed(event.payload, event.key_id, event.record_digest)


def is_misdated(report: Event, later_time: str) -> bool:
    """Whether a report claims a time well after one that came later, as a wrong clock makes it."""
    return bool(report.payload["reportedAt"] > later(later_time, CLOCK_SKEW))


def _redated(events: Sequence[Event]) -> dict[Event, Signed]:
    """Date a misdated report just before its resolution, as the ledger's order has them."""
    reports: dict[str, Event] = {}
    redated: dict[Event, Signed] = {}
    for event in events:
        incident = event.payload
        if incident["kind"] == "report":
            reports[incident["id"]] = event
        elif incident["kind"] == "resolution":
            report = reports[incident["refId"]]
            if is_misdated(report, event.at):
                so_far = redated.get(report) or as_signed(report)
                at = min(so_far.payload["reportedAt"], later(incident["reportedAt"], -1))
                redated[report] = Signed(
                    {**report.payload, "reportedAt": at}, report.key_id, report.record_digest
                )
    return redated


def _report_id(event: Event) -> str:
    return str(event.payload["refId"] or event.payload["id"])


def _in_order(events: Sequence[Event]) -> list[Event]:
    """Drop a resolution committed before its report: nobody can close an incident in advance."""
    reported, kept = set(), []
    for event in events:
        incident = event.payload
        if incident["kind"] == "report":
            reported.add(incident["id"])
        if incident["kind"] != "resolution" or incident["refId"] in reported:
            kept.append(event)
    return kept
