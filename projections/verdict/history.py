"""What else happened to a subject: a later pass erases no failure and no missing attempt."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from ...ledger.log.events import Event
from ...ledger.log.views import View
from ...ledger.proofs.streams import subject_stream
from ...ledger.records.campaign import ENDING, ENDING_V2, PLAN, RETRY, START
from ...ledger.records.kya import RECEIPT, KyaPolicy, Profile
from ..campaigns.attempts import Attempt, Campaign, fold
from ..evidence.policy import Policy
from ..kya.scoring import Weights
from .alarms import Alarm

# Subject, profile, evaluator and run id.
RunKey = tuple[str, str, str, str]


class PlannedAttempt(NamedTuple):
    campaign: Campaign
    attempt: Attempt


class History:
    """One subject's runs and attempts, as far as the policy's keys speak of them.

    What has wholly aged out can raise no alarm and is left out, unless it is the `selected` run.
    """

    def __init__(
        self, view: View, subject: str, policy: Policy, now: str, selected: Sequence[Event]
    ) -> None:
        self._view, self._policy, self._now, self._selected = view, policy, now, selected
        stream = subject_stream(subject)
        first = _first_that_matters(view.events(stream), policy, now, selected)
        receipts = view.events(stream, RECEIPT)
        steps = _of_live_campaigns(
            view.events(stream, PLAN, START, ENDING, ENDING_V2, RETRY), first, policy, now
        )
        campaigns, self._conflicts = fold(steps, receipts)
        runs = {receipt.claimed["runId"] for receipt in receipts if receipt.seq >= first}
        runs.update(
            receipt.claimed["runId"]
            for campaign in campaigns.values()
            for attempt in campaign.attempts.values()
            for receipt in attempt.receipts
        )
        self._receipts = [receipt for receipt in receipts if receipt.claimed["runId"] in runs]
        self._attempts = {
            campaign: [entry for entry in campaign.attempts.values() if entry.subject == subject]
            for campaign in campaigns.values()
        }
        self._by_run = {
            _run_of(attempt.receipts[0]): PlannedAttempt(campaign, attempt)
            for campaign, attempts in self._attempts.items()
            for attempt in attempts
            if attempt.receipts and policy.trusts(attempt.receipts[0])
        }

    def planned_as(self, receipts: Sequence[Event]) -> PlannedAttempt | None:
        """Return the attempt whose ending lists all of these receipts."""
        planned = self._by_run.get(_run_of(receipts[0])) if receipts else None
        return planned if planned and set(receipts) <= set(planned.attempt.receipts) else None

    def adverse(self, profile: Profile) -> Iterator[Alarm]:
        """Yield one alarm for each attempt that broke off, and each other run that failed."""
        judged = {_run_of(receipt) for receipt in self._selected}
        for attempt, alarm in self._broken_off():
            judged |= {_run_of(receipt) for receipt in attempt.receipts}
            yield from filter(None, [alarm])
        for key, receipts in self._runs().items():
            latest = max(receipt.claimed["observedAt"] for receipt in receipts)
            if key not in judged and self._is_recent(latest, self._by_run.get(key)):
                yield from self._if_failed(key, receipts, profile)

    def abandoned(self) -> Iterator[Alarm]:
        """Such an attempt has no results to pool, and may hide anything."""
        found = (alarm for attempt, alarm in self._broken_off() if attempt.state == "abandoned")
        return filter(None, found)

    def open_attempts(self) -> Iterator[tuple[Campaign, int]]:
        """Yield each recent plan that a trusted key made or worked under, if attempts are open."""
        for campaign, attempts in self._attempts.items():
            if _has_lapsed(campaign.plan, self._policy, self._now):
                continue
            steps = [step for entry in attempts for step in (entry.start, entry.ending) if step]
            count = sum(not self._is_accounted_for(attempt) for attempt in attempts)
            if count and any(map(self._policy.trusts, [campaign.plan, *steps])):
                yield campaign, count

    def unaccounted(self) -> Iterator[Alarm]:
        for campaign, count in self.open_attempts():
            name, deadline = campaign.plan.payload["name"], campaign.plan.payload["deadline"]
            if deadline < self._now:
                yield Alarm(campaign.plan, f"{name}: {count} attempt(s) not ended by {deadline}")

    def conflicts(self) -> Iterator[Alarm]:
        for conflict in self._conflicts:
            event = conflict.event
            if self._policy.trusts(event) and not self._policy.has_aged_out(event.at, self._now):
                yield Alarm(event, conflict.problem)

    def _broken_off(self) -> Iterator[tuple[Attempt, Alarm | None]]:
        """Yield each attempt that a trusted key ended early, with an alarm unless it aged out."""
        for campaign, attempts in self._attempts.items():
            for attempt in attempts:
                ending = attempt.ending
                if ending and self._policy.trusts(ending) and attempt.state != "completed":
                    name = campaign.plan.payload["name"]
                    alarm = Alarm(ending, f"attempt {attempt.id} of {name}: {attempt.state}")
                    is_recent = self._is_recent(
                        ending.payload["endedAt"], PlannedAttempt(campaign, attempt)
                    )
                    yield attempt, alarm if is_recent else None

    def _is_accounted_for(self, attempt: Attempt) -> bool:
        ending = attempt.ending
        if not ending or self._view.authority.is_compromised(ending):
            return False
        # A key that cannot score cannot complete an attempt: its failures would go unseen.
        completed = attempt.state == "completed"
        return self._policy.trusts_to_score(ending) if completed else self._policy.trusts(ending)

    def _is_recent(self, time: str, planned: PlannedAttempt | None) -> bool:
        """A planned attempt ages from its commit at the earliest, so backdating sheds nothing."""
        if planned and planned.attempt.ending and not planned.campaign.plan.payload["afterTheFact"]:
            time = max(time, planned.attempt.ending.at)
        return not self._policy.has_aged_out(time, self._now)

    def _runs(self) -> dict[RunKey, list[Event]]:
        """Within an attempt every source counts, or a failure could be relabelled a fixture."""
        sources = self._policy.scoring_sources
        revoked = self._policy.revoked_receipts
        runs: dict[RunKey, list[Event]] = {}
        for receipt in filter(self._policy.trusts_to_score, self._receipts):
            key, claimed = _run_of(receipt), receipt.claimed
            if claimed["id"] not in revoked and (
                claimed["source"] in sources or key in self._by_run
            ):
                runs.setdefault(key, []).append(receipt)
        return runs

    def _if_failed(self, key: RunKey, receipts: list[Event], profile: Profile) -> Iterator[Alarm]:
        _, profile_digest, _, run_id = key
        causes = [receipt for receipt in receipts if receipt.claimed["outcome"] != "pass"]
        unmet = {receipt.payload["checkId"]: receipt.payload["outcome"] for receipt in causes}
        if profile_digest == self._policy.profile:
            planned = self._by_run.get(key)
            if planned and planned.attempt.ending:
                listed = {receipt.claimed["checkId"] for receipt in planned.attempt.receipts}
                omitted = [check["id"] for check in profile["checks"] if check["id"] not in listed]
                unmet = {**dict.fromkeys(omitted, "missing"), **unmet}
                causes += [planned.attempt.ending] if omitted else []
            if _would_pass(unmet, profile, self._policy.kya):
                return
        if causes:
            listing = ", ".join(f"{check} {outcome}" for check, outcome in list(unmet.items())[:3])
            more = f" and {len(unmet) - 3} more" if len(unmet) > 3 else ""
            yield Alarm(max(causes, key=lambda event: event.seq), f"run {run_id}: {listing}{more}")


def _first_that_matters(
    events: Sequence[Event], policy: Policy, now: str, selected: Sequence[Event]
) -> float:
    """No record is dated after its commit, so all before this position have aged out."""
    has_aged_out = cache(lambda time: policy.has_aged_out(time, now))
    recent = next((event.seq for event in events if not has_aged_out(event.header.at)), math.inf)
    return min([recent, *(receipt.seq for receipt in selected)])


def _of_live_campaigns(
    steps: Sequence[Event], first: float, policy: Policy, now: str
) -> list[Event]:
    live = {
        campaign_of(step)
        for step in steps
        if step.seq >= first or (step.type == PLAN and not _has_lapsed(step, policy, now))
    }
    return [step for step in steps if campaign_of(step) in live]


def campaign_of(step: Event) -> str:
    return step.record_digest if step.type == PLAN else str(step.claimed["campaign"])


def _has_lapsed(plan: Event, policy: Policy, now: str) -> bool:
    return policy.has_aged_out(max(plan.claimed["deadline"], plan.at), now)


def _run_of(receipt: Event) -> RunKey:
    claimed = receipt.claimed
    return (
        claimed["subjectDigest"],
        claimed["profileDigest"],
        claimed["evaluatorDigest"],
        claimed["runId"],
    )


def _would_pass(unmet: dict[str, str], profile: Profile, policy: KyaPolicy) -> bool:
    """Whether the policy lets a run through that passed every check but these."""
    required = {entry["checkId"] for entry in policy.get("mandatoryMinimums", ())}
    required |= {check["id"] for check in profile["checks"] if check["critical"]}
    weights = Weights.of(
        {
            **check,
            "status": "fail" if check["id"] in unmet else "pass",
            "evidenceId": None,
            "keyId": None,
            "independence": None,
        }
        for check in profile["checks"]
    )
    return required.isdisjoint(unmet) and weights.score()["earned"] >= policy["minScore"]
