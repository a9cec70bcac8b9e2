"""The JSON of a dossier, as types. Members that rules 1 lack are not required."""

from typing import Literal, NotRequired, TypedDict

from ....ledger.format.canonical import Json
from ....ledger.records.kya import EvidenceSource, Manifest, Profile
from ...campaigns.rereading import RereadJson
from ...kya.reports import AssessmentReport
from ...runtime.forms import (
    DriftSummary,
)
from ...verdict.forms import CitedRecord, IntervalJson, VerdictJson
from ...verdict.weighing import Grade
from ..scores.forms import DoubtJson, ResultCounts

RecordState = Literal["open", "resolved", "waived", "noted", "accepted", "ignored"]


class CheckFinding(TypedDict):
    checkId: str
    title: str
    dimension: str
    critical: bool
    evidenceId: str | None
    source: str
    verificationReach: str


class FailureMode(CheckFinding):
    reasonCodes: list[str]
    rootCause: str


class ReplayCoverage(TypedDict):
    plannedChecks: int
    reportedPasses: int
    verifiedStructuredPasses: int
    verifiedOriginals: int


class RejectedObservation(TypedDict):
    index: int
    digest: str
    code: str


class ObservationCounts(TypedDict):
    provided: int
    verifiedOriginals: int
    structuredReplays: int
    rejected: list[RejectedObservation]


class KnownShare(TypedDict):
    known: int
    planned: int
    coverage: float


class ReportedCost(KnownShare):
    reportedSubtotalUsd: float | None
    reportedTotalUsd: float | None
    aggregation: str


class ReportedTime(KnownShare):
    reportedSubtotalMs: float | None
    reportedTotalMs: float | None
    aggregation: str


class Measurements(TypedDict):
    cost: ReportedCost
    latency: ReportedTime
    label: str


class BlindSpot(TypedDict):
    id: str
    checkIds: list[str]
    category: str
    title: str
    detail: str
    nextEvidence: str


class ControlsPassed(TypedDict):
    passed: int
    possible: int
    allPassed: bool


class CitedControlRun(TypedDict):
    catalogDigest: str
    runDigest: str
    summary: ControlsPassed
    fixtureOnly: bool
    commercialRuntimesMeasured: bool
    executionAuthenticated: bool


class UnsealedDossier(TypedDict):
    schema: Literal["kya.dossier/v1"]
    assessorSourceDigest: str
    inputsDigest: str
    observationsDigest: str
    benchmarkRunDigests: list[str]
    assessment: AssessmentReport
    assurance: dict[str, bool | str]
    reportedPasses: list[CheckFinding]
    strengths: list[CheckFinding]
    failureModes: list[FailureMode]
    coverage: ReplayCoverage
    observations: ObservationCounts
    measurements: Measurements
    blindSpots: list[BlindSpot]
    benchmarks: list[CitedControlRun]
    limitations: list[str]


class KyaDossier(UnsealedDossier):
    dossierDigest: str


class NamedManifest(TypedDict):
    subject: str
    version: str


class PastAttempt(NamedManifest):
    """An attempt of a campaign or, without a `campaign`, a run that no plan lists."""

    campaign: str | None
    name: str | None
    attempt: str | None
    reason: str | None
    state: str
    afterTheFact: bool
    seq: int
    at: str
    key: str
    trusted: bool
    runId: str | None
    sources: list[str]
    outcomes: dict[str, int]
    correctedAt: list[int]


class PastIncident(NamedManifest, CitedRecord):
    id: str
    kind: str
    severity: str
    refId: str | None
    at: str
    key: str
    role: str
    state: RecordState
    reason: str | None


class OriginalAtHand(TypedDict):
    digest: str
    held: bool
    erasedAt: int | None


class CampaignOfSubject(TypedDict):
    campaign: str
    name: str
    subject: str


class UnscoredCampaign(CampaignOfSubject):
    problem: str


class ScoredCampaign(CampaignOfSubject):
    problem: None
    at: str
    version: str
    closed: bool
    sources: list[EvidenceSource]
    counts: ResultCounts
    doubts: list[DoubtJson]
    score: int
    ci95: IntervalJson
    items: int
    method: str
    cost: ReportedCost
    duration: ReportedTime


class ItemsOfCheck(TypedDict):
    checkId: str
    counts: dict[str, int]
    firstUnpassed: list[str]


class CitedProblem(TypedDict):
    seq: int
    problem: str


class CampaignFindings(TypedDict):
    scores: list[ScoredCampaign | UnscoredCampaign]
    items: list[ItemsOfCheck]
    contradictions: list[CitedProblem]


class SignedDisclosure(TypedDict):
    seq: int
    at: str
    key: str
    id: str
    kind: str
    assessorKeyId: str
    operatorDigest: str
    relationships: list[str]
    refId: str | None
    expiresAt: str


class PolicyKey(TypedDict):
    id: str
    role: str
    revoked: bool


class TestedRun(TypedDict):
    """`outcomes` covers all of its results, whether or not it `counts`."""

    seq: int
    campaign: str | None
    ranAt: str
    key: str
    model: str
    harness: str
    outcomes: dict[Grade, int]
    counts: bool


class UnpassedItem(TypedDict):
    id: str
    outcomes: dict[Grade, int]


class TestedTask(TypedDict):
    """`outcomes` and `notPassed` cover the results that count, and `notCounted` the others.

    An item has a result for each try of each run. `items` counts distinct ones.
    """

    task: str
    scorer: str | None
    required: bool
    items: int
    outcomes: dict[Grade, int]
    runs: list[TestedRun]
    notPassed: list[UnpassedItem]
    itemsNotPassed: int
    notCounted: list[UnpassedItem]
    itemsNotCounted: int


class RereadRun(RereadJson, TypedDict):
    """An imported run of the build, held to its stored log. `seq` is its ending's."""

    seq: int
    task: str


class LedgerDossier(VerdictJson, TypedDict):
    """`dossier` is KYA's, or None under a policy that requires no KYA profile."""

    schema: Literal["kya-ledger.dossier-result/v1"]
    ledger: str
    evaluatorDigest: NotRequired[str]
    trustedKeys: list[PolicyKey]
    manifest: Manifest
    policy: Json
    profile: Profile | None
    dossier: KyaDossier | None
    originals: list[OriginalAtHand]
    unreadableOriginal: str | None
    attempts: list[PastAttempt]
    incidents: list[PastIncident]
    laterManifests: list[NamedManifest]
    drift: DriftSummary | None
    campaigns: CampaignFindings | None
    disclosures: list[SignedDisclosure] | None
    tasks: NotRequired[list[TestedTask]]
    logs: NotRequired[list[RereadRun]]
    signers: NotRequired[dict[str, str]]
    incidentTexts: NotRequired[dict[str, str]]
