"""An agent's past under one policy: every attempt, run and incident, of all its manifests."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import chain

from ....ledger.format.canonical import digest
from ....ledger.log.events import Event
from ....ledger.log.views import View
from ....ledger.proofs.streams import subject_stream
from ....ledger.records.amendments import ERASURE
from ....ledger.records.kya import INCIDENT, RECEIPT, Manifest
from ...campaigns.announcements import Announcements
from ...campaigns.attempts import Attempt, Campaign, fold
from ...evidence.builds import manifests_of
from ...evidence.corrections import Corrections
from ...evidence.policy import Policy
from ...evidence.rules import Rules
from ...kya.incidents import BLOCKING, review
from ...verdict.incidents import Incidents, as_signed
from .forms import NamedManifest, PastAttempt, PastIncident, RecordState


class Past:
    """What keys outside the policy wrote is counted in `set_aside`, and listed nowhere.

    With `only`, it takes the runs of just those subjects. It always takes every incident.
    """

    def __init__(
        self,
        view: View,
        manifest: Manifest,
        policy: Policy,
        rules: Rules,
        only: Collection[str] | None = None,
    ) -> None:
        self._view, self._policy, self._rules = view, policy, rules
        known = manifests_of(view, manifest["agent"]["id"])
        self.manifests = {subject: event.claimed for subject, event in known.items()}
        self.manifests[digest(manifest)] = manifest
        self._announcements = Announcements(view)
        self.set_aside = Counter(attempts=0, runs=0, incidents=0)
        self.planned: list[tuple[Campaign, Attempt]] = []
        self._unplanned: list[list[Event]] = []
        for subject in self.manifests:
            if only is None or subject in only:
                self._take_runs(subject)
            reports = view.events(subject_stream(subject), INCIDENT)
            self.set_aside["incidents"] += sum(not policy.trusts(event) for event in reports)

    def attempts(self) -> list[PastAttempt]:
        """Return attempts and unplanned runs together, in the order of their latest records."""
        corrections = Corrections(self._view)
        rows = [self._attempt(campaign, entry, corrections) for campaign, entry in self.planned]
        rows += [
            self._run(run[0].payload["subjectDigest"], run, run, corrections)
            for run in self._unplanned
        ]
        return sorted(rows, key=lambda row: row["seq"])

    def incidents(self, now: str) -> list[PastIncident]:
        rows = chain.from_iterable(self._incidents(subject, now) for subject in self.manifests)
        return sorted(rows, key=lambda row: row["seq"])

    def _take_runs(self, subject: str) -> None:
        events = self._view.events(subject_stream(subject))
        receipts = [event for event in events if event.type == RECEIPT]
        listed: set[Event] = set()
        for campaign in fold(events, receipts)[0].values():
            for attempt in campaign.attempts.values():
                if attempt.subject != subject:
                    continue
                listed.update(attempt.receipts)
                if any(map(self._policy.trusts, _steps(campaign, attempt))):
                    self.planned.append((campaign, attempt))
                else:
                    self.set_aside["attempts"] += 1
        runs: dict[tuple[str, str], list[Event]] = {}
        for receipt in receipts:
            if receipt not in listed:
                runs.setdefault((receipt.key_id, receipt.claimed["runId"]), []).append(receipt)
        trusted = [run for run in runs.values() if self._policy.trusts(run[0])]
        self._unplanned += trusted
        self.set_aside["runs"] += len(runs) - len(trusted)

    def _attempt(
        self, campaign: Campaign, attempt: Attempt, corrections: Corrections
    ) -> PastAttempt:
        steps, ending = _steps(campaign, attempt), attempt.ending
        return {
            **self._run(
                attempt.subject, attempt.receipts, [*attempt.receipts, *steps], corrections
            ),
            "campaign": campaign.id,
            "name": campaign.plan.payload["name"],
            "attempt": attempt.id,
            "state": attempt.state,
            "reason": ending.payload["reason"] if ending else None,
            "afterTheFact": campaign.is_after_the_fact(attempt)
            and not self._announcements.cover(attempt),
            "at": ending.payload["endedAt"] if ending else steps[-1].at,
        }

    def _run(
        self,
        subject: str,
        receipts: Sequence[Event],
        records: Sequence[Event],
        corrections: Corrections,
    ) -> PastAttempt:
        last = records[-1]
        last.verify()
        payloads = [receipt.payload for receipt in receipts]
        doubts = {entry.seq for record in records for entry in corrections.of(record)}
        return {
            **self.about(subject),
            "campaign": None,
            "name": None,
            "attempt": None,
            "reason": None,
            "state": "unplanned",
            "afterTheFact": True,
            "seq": last.seq,
            "at": max((payload["observedAt"] for payload in payloads), default=last.at),
            "key": last.key_id,
            "trusted": self._policy.trusts(last),
            "runId": payloads[0]["runId"] if payloads else None,
            "sources": sorted({payload["source"] for payload in payloads}),
            "outcomes": dict(sorted(Counter(payload["outcome"] for payload in payloads).items())),
            "correctedAt": sorted(doubts),
        }

    def about(self, subject: str) -> NamedManifest:
        return {"subject": subject, "version": self.manifests[subject]["agent"]["version"]}

    def _incidents(self, subject: str, now: str) -> Iterator[PastIncident]:
        if not (events := self._view.events(subject_stream(subject), INCIDENT)):
            return
        found = Incidents.of(self._view, subject, self._policy, now, self._rules)
        reviewed = review(map(as_signed, found.considered), subject, self._policy.anchors, now)
        ignored = dict(reviewed.ignored)
        closers: set[str] = {event.record_digest for event in chain.from_iterable(found.closers)}
        closers |= {entry.digest for entry in chain.from_iterable(reviewed.closers.values())}
        for event in filter(self._policy.trusts, events):
            record = event.payload
            if record["kind"] == "report":
                state = self._state_of_report(event, found, record["id"] in reviewed.closers)
            elif record["kind"] == "resolution":
                state = "accepted" if event.record_digest in closers else "ignored"
            else:
                state = "ignored" if record["id"] in ignored else "noted"
            yield {
                **self.about(subject),
                "id": record["id"],
                "kind": record["kind"],
                "severity": record["severity"],
                "refId": record["refId"],
                "seq": event.seq,
                "record": event.record_digest,
                "at": record["reportedAt"],
                "key": event.key_id,
                "role": self._policy.roles[event.key_id],
                "state": state,
                "reason": ignored.get(record["id"]),
            }

    def _state_of_report(self, report: Event, found: Incidents, is_closed: bool) -> RecordState:
        if report in found.waived:
            return "waived"
        if report in found.open:
            return "open"
        if report.payload["severity"] in BLOCKING:
            return "resolved"
        if not self._rules.judges_builds:  # rules 1 do not follow lesser incidents
            return "noted"
        return "open" if report in found.lesser else "resolved" if is_closed else "noted"

    def incident_originals(self) -> dict[str, str]:
        """Return the original that holds each incident record's text, unless it was erased."""
        found = {}
        for stream in map(subject_stream, self.manifests):
            records = list(filter(self._policy.trusts, self._view.events(stream, INCIDENT)))
            erased = {each.payload["original"] for each in self._view.events(stream, ERASURE)}
            for event in records:
                if (original := event.payload["detailsDigest"]) not in erased:
                    found[str(event.record_digest)] = str(original)
        return found


def _steps(campaign: Campaign, attempt: Attempt) -> list[Event]:
    return [step for step in (campaign.plan, attempt.start, attempt.ending) if step]
