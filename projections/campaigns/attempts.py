"""The rules of a campaign, as a fold over its records. They do not depend on any policy."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, cast

from ...ledger.format.canonical import Json
from ...ledger.log.events import Event
from ...ledger.records.campaign import ENDING, ENDING_V2, PLAN, RETRY, START, AttemptStart, Plan
from ...ledger.records.kya import ReceiptPayload

AttemptState = Literal["planned", "started", "completed", "errored", "abandoned"]


@dataclass
class Attempt:
    id: str
    subject: str
    retry_of: str | None = None
    start: Event[AttemptStart] | None = None
    ending: Event | None = None
    retry: Event | None = None
    receipts: list[Event[ReceiptPayload]] = field(default_factory=list)

    @property
    def state(self) -> AttemptState:
        """One of planned, started, completed, errored and abandoned."""
        if self.ending:
            return cast(AttemptState, self.ending.payload["status"])
        return "started" if self.start else "planned"

    @property
    def imported(self) -> Json | None:
        imported: Json | None = self.ending.payload["imported"] if self.ending else None
        return imported

    @property
    def retry_id(self) -> str:
        planned_id, _, retries = self.id.partition("+")
        return f"{planned_id}+{int(retries or 0) + 1}"


class Conflict(NamedTuple):
    """A record that breaks a rule. It changes nothing, and can only withhold a pass."""

    event: Event
    problem: str


class Campaign:
    def __init__(self, plan: Event[Plan]) -> None:
        self.plan = plan
        self.id = plan.record_digest
        self.attempts = {
            entry["id"]: Attempt(entry["id"], entry["subjectDigest"])
            for entry in plan.claimed["attempts"]
        }
        self._runs: set[tuple[str, str]] = set()

    def is_after_the_fact(self, attempt: Attempt) -> bool:
        """Whether the run had begun before this plan was committed."""
        began = attempt.imported["startedAt"] if attempt.imported else self.plan.at
        return bool(self.plan.payload["afterTheFact"] or began < self.plan.at)

    def why_refused(self, step: Json, key_id: str) -> str | None:
        """Return why a start, an ending or a retry by this key cannot come next, or None."""
        name = step["attemptId"]
        attempt = self.attempts.get(name)
        may_run = key_id in self.plan.claimed["assessors"]
        if not may_run and key_id != self.plan.key_id:
            return f"the plan does not name the key {key_id}"
        if not attempt or attempt.subject != step["subjectDigest"]:
            return f"the plan has no attempt {name} for this subject"
        if step["schema"] == RETRY:
            return _why_not_retried(attempt)
        if attempt.ending:
            return f"attempt {name} already ended as {attempt.state}"
        if step.get("status") == "abandoned":
            return None
        if not may_run:
            return f"the plan does not name the key {key_id} as an assessor"
        if step["schema"] == START:
            return f"attempt {name} was already started" if attempt.start else None
        if not attempt.start:
            return f"attempt {name} was never started"
        if attempt.start.key_id != key_id:
            return f"attempt {name} was started by another key, and others can only abandon it"
        return None

    def follow(self, event: Event, receipts: Mapping[str, Event]) -> str | None:
        """Take in the next step, or return the rule that it breaks."""
        if problem := self.why_refused(event.claimed, event.key_id):
            return problem
        attempt = self.attempts[event.payload["attemptId"]]
        if event.type == START:
            attempt.start = event
        elif event.type == RETRY:
            attempt.retry = event
            self.attempts[attempt.retry_id] = Attempt(attempt.retry_id, attempt.subject, attempt.id)
        else:
            return self._end(attempt, event, receipts)
        return None

    def _end(self, attempt: Attempt, ending: Event, receipts: Mapping[str, Event]) -> str | None:
        names = ending.payload["receipts"]
        listed = [receipts[name] for name in names if name in receipts]
        if len(listed) < len(names) or not all(
            self._is_from(attempt, receipt, ending) for receipt in listed
        ):
            return f"the ending of {attempt.id} lists a receipt that is absent or not its own"
        runs = {(attempt.subject, receipt.claimed["runId"]) for receipt in listed}
        if len(runs) > 1 or runs & self._runs:
            return f"the receipts of {attempt.id} are not those of one new run"
        self._runs |= runs
        attempt.ending, attempt.receipts = ending, listed
        return None

    def _is_from(self, attempt: Attempt, receipt: Event, ending: Event) -> bool:
        plan, claimed = self.plan.claimed, receipt.claimed
        return (
            attempt.start is not None
            and attempt.start.seq < receipt.seq < ending.seq
            and receipt.key_id == ending.key_id
            and claimed["subjectDigest"] == attempt.subject
            and claimed["profileDigest"] == plan["profileDigest"]
            and claimed["evaluatorDigest"] == plan["evaluatorDigest"]
        )


def _why_not_retried(attempt: Attempt) -> str | None:
    if attempt.state not in ("errored", "abandoned"):
        return f"attempt {attempt.id} is {attempt.state}; only an errored or abandoned one retries"
    return f"attempt {attempt.id} was retried as {attempt.retry_id}" if attempt.retry else None


def fold(
    events: Iterable[Event], receipts: Iterable[Event]
) -> tuple[dict[str, Campaign], list[Conflict]]:
    """Follow a campaign's stream, or a subject's, which shows only that subject's attempts move."""
    by_digest: dict[str, Event] = {receipt.record_digest: receipt for receipt in receipts}
    campaigns: dict[str, Campaign] = {}
    conflicts = []
    for event in events:
        if event.type == PLAN:
            campaigns[event.record_digest] = Campaign(event)
        elif event.type in (START, ENDING, ENDING_V2, RETRY):
            campaign = campaigns.get(event.claimed["campaign"])
            problem = campaign.follow(event, by_digest) if campaign else "no plan precedes it"
            if problem:
                conflicts.append(Conflict(event, problem))
    return campaigns, conflicts
