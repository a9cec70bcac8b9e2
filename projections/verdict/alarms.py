"""Alarms, and the grounds that they give a trigger."""

from collections.abc import Iterable
from typing import NamedTuple

from ...ledger.log.events import Event
from .forms import AlarmJson


class Alarm(NamedTuple):
    """`event` holds the record that a policy would have to waive."""

    event: Event
    reason: str

    def to_json(self) -> AlarmJson:
        self.event.verify()
        return {"seq": self.event.seq, "record": self.event.record_digest, "reason": self.reason}


class Grounds(NamedTuple):
    """A trigger fires if more than `allowed` alarms are not waived, or if there is a `why`."""

    alarms: Iterable[Alarm] = ()
    allowed: int = 0
    why: str | None = None


def incident_alarm(report: Event) -> Alarm:
    reason = "{severity} incident {id}, reported {reportedAt}".format_map(report.payload)
    return Alarm(report, reason)
