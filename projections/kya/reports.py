"""KYA's assessment, currency result and comparison, as types."""

from typing import Literal, TypedDict, get_args

from ...ledger.format.canonical import Digest
from ...ledger.records.kya import CheckOutcome, Dimension, EvidenceSource, KeyRole, WeightedCheck

Decision = Literal["qualified", "blocked", "insufficient-evidence", "expired", "revoked"]
DECISIONS: tuple[Decision, ...] = get_args(Decision)
CheckStatus = Literal[CheckOutcome, "unknown"]
EvidenceMode = Literal[EvidenceSource, "mixed", "none"]
KyaTriggerId = Literal[
    "clock-regression",
    "subject-changed",
    "policy-changed",
    "subject-revoked",
    "assessment-expired",
    "assessment-aged",
    "incident-open",
]


class CheckResult(TypedDict):
    status: CheckStatus
    evidenceId: str | None
    keyId: str | None
    independence: KeyRole | None


class JudgedCheck(WeightedCheck, CheckResult):
    pass


class WeightedScore(TypedDict):
    earned: int
    possible: int
    upperBound: int


class DimensionScore(WeightedScore):
    id: Dimension
    coverage: float
    weight: int


class RejectedEvidence(TypedDict):
    index: int
    id: str | None
    reason: str


class UnsealedReport(TypedDict):
    schema: Literal["kya.assessment/v1"]
    subjectDigest: Digest
    scopeDigest: Digest
    profileDigest: Digest
    policyDigest: Digest
    evidenceBundleDigest: Digest
    evaluatorDigest: str
    assessedAt: str
    agentId: str
    agentName: str
    principalId: str
    scopeId: str
    profileId: str
    validUntil: str
    selectedRunId: str | None
    ambiguousRuns: bool
    decision: Decision
    evidenceMode: EvidenceMode
    score: WeightedScore
    coverage: float
    independentCoverage: float
    dimensions: list[DimensionScore]
    checks: list[JudgedCheck]
    blockers: list[str]
    blockerCodes: list[str]
    rejectedEvidence: list[RejectedEvidence]
    acceptedEvidenceDigests: list[str]
    limitations: list[str]


class AssessmentReport(UnsealedReport):
    """`kya.assessment/v1`. Of one that was handed in, only the members checked are sure to be."""

    reportDigest: Digest


class IgnoredIncident(TypedDict):
    id: str | None
    reason: str


class IncidentSummary(TypedDict):
    considered: int
    open: list[str]
    resolved: list[str]
    appealed: list[str]
    observed: list[str]
    ignored: list[IgnoredIncident]


class KyaTrigger(TypedDict):
    id: KyaTriggerId
    code: str
    detail: str


class CurrencyReport(TypedDict):
    schema: Literal["kya.currency/v1"]
    assessmentDigest: Digest
    checkedAt: str
    current: bool
    reliable: bool
    action: Literal["reassess", "none"]
    triggers: list[KyaTrigger]
    incidents: IncidentSummary
    authenticated: bool
    limits: list[str]


class ComparisonReport(TypedDict):
    schema: Literal["kya.comparison/v1"]
    left: Digest
    right: Digest
    scoreDelta: int
    decisionChanged: bool
    measurement: str
