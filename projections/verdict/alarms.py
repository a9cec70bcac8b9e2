"""Alarms, the triggers that they raise, and the waivers that silence them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...ledger.canonical import Json
from ...ledger.events import Event
from ..kya.currency import trigger_code
from ..policy import Policy

_MAX_LISTED = 100


class Alarm(NamedTuple):
    """`event` holds the record that a policy would have to waive."""

    event: Event
    reason: str

    def to_json(self) -> Json:
        self.event.verify()
        return {"seq": self.event.seq, "record": self.event.record_digest, "reason": self.reason}


def trigger(name: str, detail: str, alarms: Sequence[Alarm] = ()) -> Json:
    """Return a trigger in KYA's form, with the first of the records behind it."""
    records = [alarm.to_json() for alarm in alarms[:_MAX_LISTED]]
    return {"id": name, "code": trigger_code(name), "detail": detail, "records": records}


class Alarms:
    """Collects triggers. What the policy waives or tolerates is kept too, to be printed."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self.triggers: list[Json] = []
        self.waived: list[Json] = []
        self.tolerated: list[Json] = []

    def consider(self, name: str, what: str, alarms: Iterable[Alarm], allowed: int = 0) -> None:
        """Raise the trigger if more than `allowed` alarms stand. `what` follows their count."""
        distinct = {alarm.event.seq: alarm for alarm in alarms}
        standing = []
        for _, alarm in sorted(distinct.items()):
            if waiver := self._policy.waivers.get(alarm.event.record_digest):
                self.waived.append({"trigger": name, **alarm.to_json(), "waiver": waiver})
            else:
                standing.append(alarm)
        if len(standing) > allowed:
            self.triggers.append(trigger(name, f"{len(standing)} {what}", standing))
        else:
            self.tolerated += [{"trigger": name, **alarm.to_json()} for alarm in standing]
