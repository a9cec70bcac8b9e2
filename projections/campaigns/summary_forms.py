"""A campaign's summary, and what a run or a second judging adds to it, as types."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, TypedDict

from ...ledger.records.kya import CheckOutcome, EvidenceSource
from .attempts import AttemptState
from .scenarios.forms import RejudgedAs

if TYPE_CHECKING:  # a summary reads no log, and starts sooner without it
    from .rereading import LogFinding, RereadJson


class CitedEvent(TypedDict):
    seq: int
    at: str
    record: str
    key: str


class CitedCorrection(CitedEvent):
    reason: str


class CitedConflict(CitedEvent):
    problem: str


class AttemptSummary(TypedDict):
    id: str
    subject: str
    state: AttemptState
    retryOf: str | None
    assessor: str | None
    start: CitedEvent | None
    ending: CitedEvent | None
    reason: str | None
    afterTheFact: bool
    imported: Mapping[str, object] | None
    runId: str | None
    sources: list[EvidenceSource]
    checks: dict[str, CheckOutcome]
    items: dict[str, int] | None
    editedItems: int
    corrections: list[CitedCorrection]


class CampaignProgress(TypedDict):
    counts: dict[str, int]
    closed: bool
    allCompleted: bool
    attempts: list[AttemptSummary]
    executions: dict[str, int]
    conflicts: list[CitedConflict]
    setAside: int


class PlanSummary(TypedDict):
    """The plan's other members stand beside these."""

    campaign: str
    planSeq: int
    planner: str
    name: str
    afterTheFact: bool
    deadline: str


class CampaignSummary(PlanSummary, CampaignProgress):
    pass


class RanCheck(TypedDict):
    id: str
    outcome: CheckOutcome
    reasons: list[str]


class RanAttempt(TypedDict):
    attempt: str
    state: str
    reason: str | None
    checks: list[RanCheck]
    errorDetails: dict[str, str]


class CampaignRunJson(CampaignSummary):
    ran: list[RanAttempt]
    stopped: str | None


class RejudgedReceipt(TypedDict):
    attempt: str
    check: str
    outcome: CheckOutcome
    finding: "RejudgedAs | LogFinding"
    detail: str
    reasons: list[str] | None


class RejudgedJson(TypedDict):
    campaign: str
    allReplayed: bool
    counts: dict[str, int]
    falseReveals: list[str]
    receipts: list[RejudgedReceipt]


class RejudgedLogsJson(RejudgedJson):
    logs: "list[RereadJson]"
