"""Doubts about the very records that a verdict rests on: corrected, compromised or unplanned."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from ...ledger.log.events import Event
from ...ledger.log.views import View
from ..campaigns.accounts import Account
from ..campaigns.announcements import Announcements
from ..campaigns.attempts import Attempt
from ..evidence.corrections import Corrections
from ..evidence.documents import document_events, manifest_events
from ..evidence.policy import Policy
from .alarms import Alarm
from .assessment import Assessment
from .history import PlannedAttempt


class Doubts:
    def __init__(self, view: View, policy: Policy) -> None:
        self._view, self._policy = view, policy
        self._corrections = Corrections(view)

    def about_run(self, assessment: Assessment, planned: PlannedAttempt | None) -> Iterator[Alarm]:
        signed = assessment.selected
        if planned and (ending := planned.attempt.ending):
            signed += filter(None, (planned.campaign.plan, planned.attempt.start, ending))
            for chunk in ending.payload["items"]:
                yield from self._corrected(self._corrections.naming(chunk), "its item results")
        for event in signed:
            yield from self._about(event)
        # Documents are taken by digest, so who signed them does not matter.
        context = assessment.context
        documents = manifest_events(self._view, context.subject)
        documents += document_events(self._view, self._policy.profile)
        if assessment.selected:
            documents += document_events(self._view, context.evaluator)
        for event in documents:
            yield from self._corrected(self._corrections.of(event), _named(event))

    def are_raised_by(self, account: Account, attempt: Attempt) -> bool:
        """Whether a correction or a compromise that is not waived touches an attempt's records."""
        if not (self._corrections or self._view.authority.retired):
            return False
        steps = filter(None, (account.campaign.plan, attempt.start, attempt.ending))
        documents = manifest_events(self._view, attempt.subject)
        documents += document_events(self._view, account.plan["profileDigest"])
        documents += document_events(self._view, account.plan["evaluatorDigest"])
        alarms = chain(
            *map(self._about, (*steps, *attempt.receipts, *account.chunks(attempt))),
            *(self._corrected(self._corrections.of(event), _named(event)) for event in documents),
        )
        return any(alarm.event.record_digest not in self._policy.waivers for alarm in alarms)

    def about_resolutions(self, closers: Iterable[Sequence[Event]]) -> Iterator[Alarm]:
        """An incident stays closed while one of its resolutions is beyond doubt."""
        for resolutions in closers:
            doubts = [list(self._about(resolution)) for resolution in resolutions]
            if all(doubts):
                for alarms in doubts:
                    yield from alarms

    def _about(self, event: Event) -> Iterator[Alarm]:
        yield from self._corrected(self._corrections.of(event), _named(event))
        if retirement := self._corrections.compromise_of(event):
            since = retirement.payload["compromisedSince"]
            yield Alarm(retirement, f"the key {event.key_id} is compromised since event {since}")

    def _corrected(self, corrections: Iterable[Event], what: str) -> Iterator[Alarm]:
        for correction in filter(self._policy.trusts, corrections):
            yield Alarm(correction, f"corrects {what}: {correction.payload['reason']}")


def unplanned(
    selected: Sequence[Event], planned: PlannedAttempt | None, announcements: Announcements
) -> Iterator[Alarm]:
    """Yield an alarm unless the run's plan and start were committed before it began."""
    if not selected or (planned and announcements.cover(planned.attempt)):
        return
    start = planned and planned.attempt.start
    if not planned or not start:
        yield Alarm(selected[-1], "no planned attempt lists this run")
        return
    imported = planned.attempt.imported
    # A commit takes its latest record's time, so a start in the run's own commit is not earlier.
    if (
        planned.campaign.is_after_the_fact(planned.attempt)
        or (imported and imported["startedAt"] < start.at)
        or any(receipt.payload["observedAt"] <= start.at for receipt in selected)
    ):
        yield Alarm(selected[-1], f"its start was committed at {start.at}, after the run began")


def _named(event: Event) -> str:
    return f"the {event.type} at event {event.seq}"
