"""What an import answers, as `--json` prints it."""

from typing import Literal, NotRequired, TypedDict

from ...ledger.records.kya import CheckOutcome

ImportStatus = Literal["imported", "retried", "repeated", "conflict"]


class StarterFiles(TypedDict):
    manifest: NotRequired[str]
    profile: NotRequired[str]
    policy: NotRequired[str]


class ScorerCounts(TypedDict):
    """`judged` tells whether a receipt judges this scorer."""

    scorer: str | None
    judged: bool
    counts: dict[str, int]


class ImportedLog(TypedDict):
    path: str
    status: ImportStatus
    format: str
    task: str
    agent: str
    subject: str
    campaign: str
    attempt: str
    afterTheFact: bool
    brokeOff: str | None
    ranAt: str | None
    evaluatorDigest: str
    questions: str | None
    passRate: str
    counts: dict[str, int]
    scorers: list[ScorerCounts]
    checks: dict[str, CheckOutcome]
    conflicts: list[str]
    original: str | None
    files: StarterFiles
    notes: list[str]


class PassedOverLog(TypedDict):
    path: str
    reason: str


class ImportReport(TypedDict):
    """With one log, that log's members stand beside these."""

    head: str
    agent: str
    build: str
    counts: dict[str, int]
    conflicts: list[str]
    logs: list[ImportedLog]
    passedOver: list[PassedOverLog]
    otherFiles: list[str]
