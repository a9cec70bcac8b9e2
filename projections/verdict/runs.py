"""A build's recent runs, by task and scorer, with all that a requirement could ask about one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...ledger.format.times import millis
from ...ledger.log.events import Event
from ...ledger.log.views import View
from ...ledger.proofs.streams import subject_stream
from ...ledger.records.campaign import ENDING, ENDING_V2, PLAN, RETRY, START
from ...ledger.records.kya import RECEIPT
from ..campaigns.accounts import Account
from ..campaigns.announcements import Announcements
from ..campaigns.attempts import Attempt, fold
from ..campaigns.task_results import TaskResults, results_of_checks, task_results
from ..evidence.builds import Counts
from ..evidence.policy import Policy
from .doubts import Doubts, unplanned
from .history import PlannedAttempt, campaign_of


@dataclass(frozen=True, kw_only=True)
class TaskRun:
    """`event` is the record that a policy would waive: the ending, or else the last receipt.

    `identity` is the same for one run, however often it was imported. A planned run `ages_from`
    its commit at the earliest, so that backdating it sheds nothing.
    """

    results: TaskResults
    event: Event
    receipts: Sequence[Event]
    identity: str
    ran_at: str
    ages_from: str
    reached_its_end: bool
    was_planned: bool
    is_in_doubt: bool
    is_of_this_version: bool


class RecentRecords:
    """What keys that count have committed about one subject, within the policy's longest age."""

    def __init__(self, view: View, subject: str, policy: Policy, counts: Counts, now: str) -> None:
        self._view, self._stream, self._policy = view, subject_stream(subject), policy
        self._counts, self._since = counts, millis(now) - policy.longest_age

    def plans(self) -> list[Event]:
        """The plans of the attempts that ended. Their campaigns' streams hold the item results."""
        campaigns = {ending.claimed["campaign"] for ending in self._recent(ENDING)}
        plans = self._view.events(self._stream, PLAN) if campaigns else []
        return [plan for plan in plans if plan.record_digest in campaigns]

    def unlisted_receipts(self) -> list[Event]:
        """The receipts that no ending by their own key lists."""
        receipts = self._recent(RECEIPT)
        endings = self._view.events(self._stream, ENDING) if receipts else []
        listed = {(each.key_id, name) for each in endings for name in each.claimed["receipts"]}
        return [each for each in receipts if (each.key_id, each.record_digest) not in listed]

    def attempts(self) -> Iterator[tuple[Account, Attempt]]:
        if not (wanted := {plan.record_digest for plan in self.plans()}):
            return
        steps = self._view.events(self._stream, PLAN, START, ENDING, ENDING_V2, RETRY)
        receipts, endings = self._view.events(self._stream, RECEIPT), set(self._recent(ENDING))
        campaigns, _ = fold((step for step in steps if campaign_of(step) in wanted), receipts)
        for campaign in campaigns.values():
            account = Account.within(self._view, campaign)
            ended = (each for each in campaign.attempts.values() if each.ending in endings)
            yield from ((account, attempt) for attempt in ended)

    def _recent(self, kind: str) -> list[Event]:
        events = self._view.events(self._stream, kind)
        return [each for each in events if millis(each.at) > self._since and self._counts(each)]


def runs_of_attempt(
    account: Account,
    attempt: Attempt,
    doubts: Doubts,
    announcements: Announcements,
    *,
    is_of_this_version: bool,
) -> Iterator[TaskRun]:
    """An attempt that was abandoned has no results, and is no run."""
    ending, planned = attempt.ending, PlannedAttempt(account.campaign, attempt)
    if not ending or attempt.state == "abandoned":
        return
    imported, ran_at = attempt.imported, ending.payload["endedAt"]
    was_planned = bool(attempt.receipts) and not any(
        unplanned(attempt.receipts, planned, announcements)
    )
    is_late = account.plan["afterTheFact"] and not was_planned
    is_in_doubt = doubts.are_raised_by(account, attempt)
    for results in task_results(account, attempt):
        yield TaskRun(
            results=results,
            event=ending,
            receipts=attempt.receipts,
            identity=f"{imported['format']} {imported['run']}"
            if imported
            else ending.record_digest,
            ran_at=ran_at,
            ages_from=ran_at if is_late else max(ran_at, ending.at),
            reached_its_end=attempt.state == "completed",
            was_planned=was_planned,
            is_in_doubt=is_in_doubt,
            is_of_this_version=is_of_this_version,
        )


def runs_of_receipts(view: View, unlisted: Sequence[Event]) -> Iterator[TaskRun]:
    """Nothing shows that a run outside any attempt reached its end, so it can only harm."""
    runs: dict[tuple[str, str, str], list[Event]] = {}
    for receipt in unlisted:
        key = receipt.key_id, receipt.payload["profileDigest"], receipt.payload["runId"]
        runs.setdefault(key, []).append(receipt)
    for (_, profile, _), receipts in runs.items():
        ran_at = max(receipt.payload["observedAt"] for receipt in receipts)
        yield TaskRun(
            results=results_of_checks(view, profile, receipts),
            event=receipts[-1],
            receipts=receipts,
            identity=receipts[-1].record_digest,
            ran_at=ran_at,
            ages_from=ran_at,
            reached_its_end=False,
            was_planned=False,
            is_in_doubt=False,
            is_of_this_version=True,
        )
