"""The JSON of a detection and of a writeback, and the states in them, as types."""

from typing import Literal, TypedDict

from ...ledger.records.kya import EvidenceSource
from ...ledger.records.runtime import ClaimedTool, Rung, SourceClass
from ...ledger.records.writeback import WritebackOperation
from ..kya.reports import Decision

RuntimeStatus = Literal["VERIFIED", "NEEDS_REVIEW", "UNVERIFIED", "UNKNOWN"]
ClaimDimension = Literal["tools", "writes", "datasets"]
# From the least to the most.
Coverage = Literal["absent", "unavailable", "self_reported", "partial", "observed"]
Permission = Literal["allowed", "degraded", "blocked"]
RungReached = Literal[Rung, "blocked", "nothing_claimed"]
FindingSeverity = Literal["HIGH", "MEDIUM"]
Detector = Literal["permission-drift", "deprecated-dataset"]
BreachKind = Literal["undeclared-tool", "undeclared-write", "undeclared-dataset", "deprecated"]
WritebackState = Literal["PENDING", "APPROVED", "REJECTED", "FAILED", "APPLIED"]


class RecordLink(TypedDict):
    seq: int
    record: str


class DeclaredConduct(TypedDict):
    tools: list[ClaimedTool]
    readOnly: bool
    datasets: list[str] | None
    canonicalOnly: bool
    catalog: str


class ClaimJson(DeclaredConduct):
    """`event` is None for what the manifest says."""

    event: RecordLink | None


class ImpactJson(TypedDict):
    asset: str
    owners: list[str]
    replacement: str | None
    direction: Literal["downstream"]
    hopLimit: int
    affected: list[str] | None
    snapshot: RecordLink | None


class DriftFindingJson(TypedDict):
    detector: Detector
    kind: BreachKind
    name: str
    severity: FindingSeverity
    detail: str
    impact: ImpactJson | None
    rung: Rung
    calls: int
    events: list[RecordLink]


class CoverageJson(TypedDict):
    coverage: Coverage
    decision: Permission
    ceiling: Rung | None
    gap: str | None
    rule: str


class WaivedRecordJson(RecordLink):
    reason: str
    waiver: str


# `class` is a keyword, so it cannot be a member in a class statement.
RecordedRunJson = TypedDict(
    "RecordedRunJson",
    {
        "seq": int,
        "record": str,
        "run": str,
        "key": str,
        "surface": str,
        "source": EvidenceSource,
        "statedClass": SourceClass,
        "class": SourceClass,
        "coverage": Coverage,
        "startedAt": str,
        "endedAt": str,
        "counts": dict[str, int],
    },
)


class CatalogJson(TypedDict):
    name: str
    snapshot: RecordLink | None
    takenAt: str | None
    problem: str | None


class TaskEvalsJson(TypedDict):
    decision: Decision
    outcome: str
    checks: int
    passed: int
    failed: list[str]
    reportDigest: str


class ReviewJson(RecordLink):
    key: str
    target: str | None
    opinion: Literal["confirmed", "disputed"]
    reason: str
    rung: RungReached


class DriftSummary(TypedDict):
    status: RuntimeStatus
    rung: RungReached
    claim: ClaimJson
    findings: list[DriftFindingJson]
    gaps: list[str]
    coverage: dict[ClaimDimension, CoverageJson]
    runs: list[RecordedRunJson]
    runsSetAside: dict[str, int]


class DetectionBody(DriftSummary):
    at: str
    subject: str
    agent: str
    version: str
    policyDigest: str
    waived: list[WaivedRecordJson]
    catalogs: list[CatalogJson]
    evals: TaskEvalsJson | None
    reviews: list[ReviewJson]


class DetectionHead(TypedDict):
    schema: str
    rules: int
    ledger: str
    head: str
    headSeq: int
    headAt: str
    completeness: Literal["checked", "not checked"]


class DetectionJson(DetectionHead, DetectionBody):
    pass


class WritebackStepJson(RecordLink):
    operation: WritebackOperation
    state: Literal["started", "verified", "failed"]
    detail: str | None
    at: str
