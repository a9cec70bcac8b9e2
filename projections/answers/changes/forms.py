"""The JSON of `kya diff`, `kya history` and an export of tables."""

from typing import Literal, TypedDict

from ....ledger.records.kya import Severity
from ...verdict.forms import Exclusion, Flaw
from ...verdict.weighing import Grade

Movement = Literal["worse", "better", "unclear"]
ItemChange = Literal["regressed", "fixed", "flaky", "failing", "unscored", "added", "removed"]
# Why the new build has no usable run of a task.
Lack = Literal["no-run", "no-usable-run", "mostly-unscored"]
IncidentState = Literal["open", "resolved", "waived"]


class ReadingJson(TypedDict):
    """`policy` is a digest. Without one, the records of the keys in `signers` count."""

    schema: str
    rules: int
    ledger: str
    head: str
    headSeq: int
    headAt: str
    completeness: str
    policy: str | None
    signers: list[str]
    setAside: int


class TablesJson(ReadingJson):
    """`rows` counts each table's rows."""

    out: str
    format: str
    rows: dict[str, int]


class CountsJson(TypedDict):
    """`counted` is the sum of the five before it. `ungraded` results lack a threshold."""

    passed: int
    failed: int
    errors: int
    skipped: int
    ungraded: int
    counted: int
    meanScore: float | None


class TaskRunJson(CountsJson):
    seq: int
    record: str
    ranAt: str
    signer: str
    questions: str | None
    flaws: list[Flaw]
    leftOut: Exclusion | None


class BuildTaskJson(CountsJson):
    """`passRate` is the policy's bar, and `rate` is None where results lack a threshold."""

    task: str
    scorer: str | None
    rate: float | None
    passRate: str | None
    passScore: str | None
    runs: list[TaskRunJson]


class BuildIncidentJson(TypedDict):
    id: str
    seq: int
    severity: Severity
    state: IncidentState
    reportedAt: str
    signer: str
    detailsDigest: str


class NamedBuildJson(TypedDict):
    """`subjects` are the digests of its manifests."""

    build: str
    version: str
    subjects: list[str]
    models: list[str]


class BuildHistoryJson(NamedBuildJson):
    firstRanAt: str | None
    lastRanAt: str | None
    tasks: list[BuildTaskJson]
    incidents: list[BuildIncidentJson]


class ItemInBuildJson(CountsJson):
    """`passK[k - 1]` estimates the chance that k tries in a row all pass."""

    build: str
    outcomes: list[Grade]
    passK: list[float]


class ItemHistoryJson(TypedDict):
    """`failingSince` names the first of the newest builds in which it never passed."""

    id: str
    task: str
    scorer: str | None
    builds: list[ItemInBuildJson]
    passK: list[float]
    failingSince: str | None


class HistoryJson(ReadingJson):
    """`builds` are in the order that they first ran. `items` is empty unless one was asked for."""

    agent: str
    builds: list[BuildHistoryJson]
    items: list[ItemHistoryJson]


class ChangedItemJson(TypedDict):
    id: str
    change: ItemChange
    old: CountsJson
    new: CountsJson


class SideJson(CountsJson):
    runs: int
    flawedRuns: int


class RateChangeJson(TypedDict):
    """Means over the shared items. `change` is new minus old, within `low` and `high` at 95%."""

    old: float
    new: float
    change: float
    low: float
    high: float


class TaskDiffJson(TypedDict):
    """With the `basis` of scores there is no threshold, and `rate` holds mean scores.

    `wouldNotice` is how many more items would have had to break for an unclear task to be worse,
    or None if no number would do. `items` has the counts of every item in the lists.
    """

    task: str
    scorer: str | None
    verdict: Movement
    lacks: Lack | None
    basis: Literal["passes", "scores"]
    passScore: str | None
    shared: int
    old: SideJson
    new: SideJson
    rate: RateChangeJson | None
    p: float | None
    wouldNotice: int | None
    questionsChanged: bool
    regressed: list[str]
    fixed: list[str]
    flaky: list[str]
    failing: list[str]
    unscored: list[str]
    added: list[str]
    removed: list[str]
    items: list[ChangedItemJson]


class DiffJson(ReadingJson):
    """`regression` is true if a task is worse, or the new build lacks one."""

    old: NamedBuildJson
    new: NamedBuildJson
    regression: bool
    tasks: list[TaskDiffJson]
