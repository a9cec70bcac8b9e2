"""The JSON of a verdict, as types. Members that rules 1 lack are not required."""

from typing import Literal, NotRequired, TypedDict

from ...ledger.format.canonical import Json
from ..kya.reports import AssessmentReport

Status = Literal["met", "unmet", "undecided", "absent"]
Cause = Literal[
    "no-run",
    "several-scorers",
    "no-whole-run",
    "must-pass",
    "rate",
    "collapse",
    "confidence",
    "unfinished",
    "total-items",
]
# Why a run is only listed. `harmless` is one that is not whole, and does not fall short.
Exclusion = Literal["waived", "revoked", "other-signer", "repeat", "harmless"]
# Why a run is not whole, and so can only harm.
Flaw = Literal[
    "broke-off",
    "corrected",
    "other-version",
    "future",
    "backdated",
    "source",
    "unplanned",
    "no-items",
    "questions",
    "too-few",
    "skips",
    "no-threshold",
    "must-pass-absent",
    "outage",
]
Change = Literal["rate", "items", "task", "questions", "questions-named"]


class CitedRecord(TypedDict):
    seq: int
    record: str


class AlarmJson(CitedRecord):
    reason: str


class ToleratedJson(AlarmJson):
    trigger: str


class WaivedJson(ToleratedJson):
    waiver: str


class TriggerJson(TypedDict):
    id: str
    code: str
    detail: str
    records: list[AlarmJson]
    remedy: NotRequired[str]


class TallyJson(TypedDict):
    passed: int
    counted: int
    runs: int


class IntervalJson(TypedDict):
    """A 95% interval of a pass rate, out of 1000."""

    low: int
    high: int


class RunJson(CitedRecord):
    ranAt: str
    passed: int
    counted: int
    items: int
    flaws: list[Flaw]
    leftOut: Exclusion | None


class NotPassedJson(TypedDict):
    id: str
    outcome: str


class OtherChecksJson(TypedDict):
    seq: int
    profileDigest: str
    evaluatorDigest: str
    changed: list[Change]
    passRate: str | None


class OtherQuestionsJson(TypedDict):
    seq: int
    questions: str
    items: int


class TotalJson(TypedDict):
    """The distinct items of all the runs, where the policy sets `total_items`."""

    items: int
    required: int


class PoolJson(TypedDict):
    """How the pooled rule came to a status. `runList` holds the newest runs, oldest first."""

    cause: Cause | None
    passScore: str | None
    confidence: str | None
    minItems: int
    total: TotalJson | None
    by: str | None
    maxAgeSeconds: int
    scorers: list[str]
    sources: list[str]
    mustPassFailed: list[str]
    collapse: TallyJson | None
    evidence: str | None
    tookRerun: bool
    plannedRuns: int
    runsLeftOut: int
    runList: list[RunJson]
    otherQuestions: OtherQuestionsJson | None
    questionSet: NotRequired[str]  # where the policy requires several of this task


class RequirementJson(TallyJson):
    """The bar is `passRate`, or for a profile whose checks have none, `minScore`."""

    task: str
    scorer: str | None
    status: Status
    interval: IntervalJson | None
    passRate: str | None
    minScore: int | None
    notPassed: list[NotPassedJson]
    itemsNotPassed: int
    sizeIsOwnWord: bool
    otherChecks: OtherChecksJson | None
    pool: PoolJson | None


class OtherTaskJson(TallyJson):
    """`unrated` counts the results that have a score, and no threshold to pass."""

    task: str
    scorer: str | None
    unrated: int


class RuntimeJson(TypedDict):
    status: str
    reasons: list[str]


class LesserIncidentJson(CitedRecord):
    id: str
    severity: str


class EditedPassesJson(TypedDict):
    count: int
    items: list[str]


class RetiredKeyJson(TypedDict):
    id: str
    name: str | None
    seq: int


class RemarksJson(TypedDict, total=False):
    otherTasks: list[OtherTaskJson]
    runtime: RuntimeJson | None
    lesserIncidents: list[LesserIncidentJson]
    editedPasses: EditedPassesJson
    setAside: dict[str, int]
    retiredKeys: list[RetiredKeyJson]
    otherBuildsFellShort: int
    newerBuild: str | None


class VerdictJson(RemarksJson):
    """The members that views read. `assessment` is there if the policy requires a KYA profile."""

    rules: int
    head: str
    headSeq: int
    headAt: str
    completeness: Literal["checked", "not checked"]
    at: str
    subject: str
    policyDigest: str
    reliable: bool
    triggers: list[TriggerJson]
    waived: list[WaivedJson]
    tolerated: list[ToleratedJson]
    openAttempts: int
    plannedInAdvance: bool | None
    live: NotRequired[bool]
    build: NotRequired[str]
    requirements: NotRequired[list[RequirementJson]]
    validUntil: NotRequired[str | None]
    witnesses: NotRequired[Json]
    assessment: NotRequired[AssessmentReport]
    passRate: NotRequired[str | None]
    changedFields: NotRequired[list[Json]]
    receiptsSetAside: NotRequired[dict[str, int]]
