"""An agent's past under one policy: every attempt, run and incident, of all its manifests."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

from ...ledger.canonical import Json, digest
from ...ledger.events import Event
from ...ledger.records.kya import INCIDENT, RECEIPT
from ...ledger.streams import subject_stream
from ...ledger.views import View
from ..campaigns.attempts import Attempt, Campaign, fold
from ..corrections import Corrections
from ..kya.incidents import BLOCKING, review
from ..policy import Policy
from ..verdict.incidents import Incidents, as_signed
from ..verdict.question import manifests_of


class Past:
    """What keys outside the policy wrote is counted in `set_aside`, and listed nowhere."""

    def __init__(self, view: View, manifest: Json, policy: Policy) -> None:
        self._view, self._policy = view, policy
        known = manifests_of(view, manifest["agent"]["id"])
        self.manifests = {subject: event.claimed for subject, event in known.items()}
        self.manifests[digest(manifest)] = manifest
        self.set_aside = Counter(attempts=0, runs=0, incidents=0)
        self.planned: list[tuple[Campaign, Attempt]] = []
        self._unplanned: list[list[Event]] = []
        for subject in self.manifests:
            self._take_runs(subject)
            reports = view.events(subject_stream(subject), INCIDENT)
            self.set_aside["incidents"] += sum(not policy.trusts(event) for event in reports)

    def attempts(self) -> list[Json]:
        """Return attempts and unplanned runs together, in the order of their latest records."""
        corrections = Corrections(self._view)
        rows = [self._attempt(campaign, entry, corrections) for campaign, entry in self.planned]
        rows += [self._run(receipts, receipts, corrections) for receipts in self._unplanned]
        return sorted(rows, key=lambda row: row["seq"])

    def incidents(self, now: str) -> list[Json]:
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

    def _attempt(self, campaign: Campaign, attempt: Attempt, corrections: Corrections) -> Json:
        steps, ending = _steps(campaign, attempt), attempt.ending
        return {
            **self._run(attempt.receipts, [*attempt.receipts, *steps], corrections),
            **self.about(attempt.subject),
            "campaign": campaign.id,
            "name": campaign.plan.payload["name"],
            "attempt": attempt.id,
            "state": attempt.state,
            "reason": ending and ending.payload["reason"],
            "afterTheFact": campaign.is_after_the_fact(attempt),
            "at": ending.payload["endedAt"] if ending else steps[-1].at,
        }

    def _run(
        self, receipts: Sequence[Event], records: Sequence[Event], corrections: Corrections
    ) -> Json:
        last = records[-1]
        last.verify()
        payloads = [receipt.payload for receipt in receipts]
        doubts = {entry.seq for record in records for entry in corrections.of(record)}
        return {
            **(self.about(payloads[0]["subjectDigest"]) if payloads else {}),
            **dict.fromkeys(("campaign", "name", "attempt", "reason")),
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

    def about(self, subject: str) -> Json:
        return {"subject": subject, "version": self.manifests[subject]["agent"]["version"]}

    def _incidents(self, subject: str, now: str) -> Iterator[Json]:
        found = Incidents.of(self._view, subject, self._policy, now)
        reviewed = review(map(as_signed, found.considered), subject, self._policy.kya, now)
        ignored = dict(reviewed.ignored)
        closers = {event.record_digest for event in chain.from_iterable(found.closers)}
        closers |= {entry.digest for entry in chain.from_iterable(reviewed.closers.values())}
        events = self._view.events(subject_stream(subject), INCIDENT)
        for event in filter(self._policy.trusts, events):
            record = event.payload
            if record["kind"] == "report":
                state = _state_of_report(event, found)
            elif record["kind"] == "resolution":
                state = "accepted" if event.record_digest in closers else "ignored"
            else:
                state = "ignored" if record["id"] in ignored else "noted"
            yield {
                **self.about(subject),
                **{name: record[name] for name in ("id", "kind", "severity", "refId")},
                "seq": event.seq,
                "record": event.record_digest,
                "at": record["reportedAt"],
                "key": event.key_id,
                "role": self._policy.roles[event.key_id],
                "state": state,
                "reason": ignored.get(record["id"]),
            }


def _steps(campaign: Campaign, attempt: Attempt) -> list[Event]:
    return [step for step in (campaign.plan, attempt.start, attempt.ending) if step]


def _state_of_report(report: Event, found: Incidents) -> str:
    if report in found.waived:
        return "waived"
    if report in found.open:
        return "open"
    return "resolved" if report.payload["severity"] in BLOCKING else "noted"
