"""The JSON of claims, and of the answers about them, as types."""

from typing import Literal, NotRequired, TypedDict

from ...kya.reports import EvidenceMode
from ...verdict.forms import IntervalJson, Status
from ..second_opinion import OpinionJson

BitState = Literal["valid", "suspended", "revoked"]


class SignedPlace(TypedDict):
    """The head, rules and policy that a signed document was computed from."""

    ledger: str
    head: str
    headSeq: int
    headAt: str
    rules: int
    relyingPolicyDigest: str
    termsDigest: str


class RequirementClaim(TypedDict):
    task: str
    scorer: str | None
    status: Status
    passed: int
    counted: int
    runs: int
    interval: IntervalJson | None
    passRate: str | None
    minScore: int | None
    passScore: str | None
    confidence: str | None
    by: str | None


class AssessedClaims(TypedDict, total=False):
    """Those of KYA's assessment that are read here. A policy with requirements gives none."""

    reportDigest: str
    policyDigest: str
    evaluatorDigest: str
    acceptedEvidenceDigests: list[str]
    decision: str
    score: dict[str, int]
    independentCoverage: float
    blockerCodes: list[str]


class BuildClaims(TypedDict, total=False):
    """Rules 1 have none of these."""

    build: str
    live: bool
    requirements: list[RequirementClaim]
    runtime: str | None
    editedPasses: int
    lesserIncidents: int
    setAside: dict[str, int]


class VerdictClaims(SignedPlace, AssessedClaims, BuildClaims):
    agentId: str
    subjectDigest: str
    assessedAt: str
    expiresAt: str
    reliable: bool
    triggers: list[str]
    waived: int
    tolerated: int
    evidenceMode: EvidenceMode
    measured: bool
    plannedInAdvance: bool
    notAsserted: list[str]


class KyaClaims(TypedDict):
    """Those that are read of a credential in KYA's own form."""

    subjectDigest: str
    policyDigest: str
    profileId: str
    decision: str
    evidenceMode: EvidenceMode


class SlotJson(TypedDict):
    url: str
    index: int


class IssuedJson(TypedDict):
    issuer: str
    claims: VerdictClaims
    validUntil: str
    status: SlotJson | None


class IssuedAssessmentJson(TypedDict):
    issuer: str
    claims: KyaClaims
    validUntil: str
    head: None


class BitJson(TypedDict):
    """Under a JSON policy a bit is of a run, by an evaluator, and otherwise of a build."""

    agentId: str
    subject: str
    evaluatorDigest: str | None
    index: int
    status: BitState
    reasons: list[str]
    build: NotRequired[str]


class WrittenListJson(TypedDict):
    id: str
    file: str


class PublishedJson(SignedPlace):
    validUntil: str
    lists: list[WrittenListJson]
    runs: list[BitJson]


class ProblemJson(TypedDict):
    code: str
    message: str


class CheckedListJson(TypedDict):
    id: str
    validFrom: str
    headSeq: NotRequired[int]


class VerificationJson(TypedDict):
    """With no `head`, the claims are KYA's own, or the document did not open."""

    valid: bool
    errors: list[ProblemJson]
    issuer: str | None
    claims: VerdictClaims | KyaClaims | None
    validUntil: str | None
    head: str | None
    replayed: dict[str, object] | None
    underNewestRules: OpinionJson | None
    statusLists: list[CheckedListJson]
    notChecked: list[str]
