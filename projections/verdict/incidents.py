"""A subject's incident records, cut to what KYA's currency check should see."""

from collections.abc import Sequence
from typing import NamedTuple

from ...ledger.events import Event
from ...ledger.records.kya import INCIDENT
from ...ledger.streams import subject_stream
from ...ledger.views import View
from ..kya.currency import MAX_INCIDENTS
from ..kya.incidents import review
from ..kya.verification import Signed
from ..policy import Policy


class Incidents(NamedTuple):
    """`closers` holds, for each resolved blocking report, the resolutions that close it."""

    considered: list[Event]
    open: list[Event]
    waived: list[Event]
    closers: list[list[Event]]
    set_aside: int

    @classmethod
    def of(cls, view: View, subject: str, policy: Policy, now: str) -> "Incidents":
        history = view.events(subject_stream(subject), INCIDENT)
        trusted = list(filter(policy.trusts, history))
        waived = [
            event
            for event in trusted
            if event.record_digest in policy.waivers and event.payload["kind"] == "report"
        ]
        admitted = _in_order([event for event in trusted if event not in waived])
        events = {event.record_digest: event for event in admitted}
        found = review(map(as_signed, admitted), subject, policy.kya, now)
        still_open = [events[report.digest] for report in found.open]
        closers = [
            [events[resolution.digest] for resolution in found.closers[report.payload["id"]]]
            for report in found.blocking
            if report.payload["id"] in found.closers
        ]
        # Past KYA's limit, only the open reports can still matter.
        considered = admitted if len(admitted) <= MAX_INCIDENTS else still_open[:MAX_INCIDENTS]
        return cls(considered, still_open, waived, closers, len(history) - len(considered))


def as_signed(event: Event) -> Signed:
    return Signed(event.payload, event.key_id, event.record_digest)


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
