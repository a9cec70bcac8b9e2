"""A relying party's policy: around one of KYA's in `/v1`, and with requirements in `/v2`."""

from fractions import Fraction
from typing import Literal, NotRequired, TypedDict

from ..format.canonical import Digest, Json
from ..format.keys import KeyId
from ..format.shapes import (
    BOOLEAN,
    HASH,
    ID,
    Array,
    Integer,
    Nullable,
    Object,
    OneOf,
    Pattern,
    Shape,
    Text,
    require,
)
from .filing import RecordName, RecordType, as_document
from .kya import (
    AGE_IN_SECONDS,
    KYA_POLICY_SHAPE,
    TRUSTED_KEY,
    EvidenceSource,
    KyaPolicy,
    MandatoryMinimum,
    TrustedKey,
)
from .runtime import RUNGS, SOURCE_CLASS, Rung, SourceClass
from .witnessing import WITNESS_DEMAND, WitnessDemand
from .writeback import URN

LEDGER_POLICY: "RecordName[LedgerPolicyV1]" = RecordName("kya-ledger.policy/v1")
REQUIREMENTS_POLICY: "RecordName[LedgerPolicyV2]" = RecordName("kya-ledger.policy/v2")

MAX_REQUIREMENTS = 256
MAX_PATTERNS = 1024

_WAIVER = Object({"record": HASH, "reason": Text(512)})
_OBSERVER = Object({"keyId": HASH, "class": SOURCE_CLASS}, {"routingEnforcedBy": Text(256)})
_OF_THE_LEDGER: dict[str, Shape] = {
    "maxHeadAgeSeconds": AGE_IN_SECONDS,
    "maxAdverseRuns": Integer(),
    "requirePlannedRuns": BOOLEAN,
    "observers": Array(_OBSERVER, 0, 256, distinct="keyId"),
    "minRung": OneOf(*RUNGS),
    "requireVerifiedRuntime": BOOLEAN,
    "approvers": Array(HASH, 0, 256, distinct=True),
    "writebackTargets": Array(URN, 0, 1024, distinct=True),
    "waivers": Array(_WAIVER, 0, 4096, distinct="record"),
}

LEDGER_POLICY_SHAPE = Object(
    {"schema": OneOf(LEDGER_POLICY), "policy": KYA_POLICY_SHAPE},
    optional={
        "ledger": HASH,
        "evaluatorDigest": HASH,
        **_OF_THE_LEDGER,
        "witnesses": WITNESS_DEMAND,
    },
)


_FRACTION = Pattern(
    r"-?(0|[1-9][0-9]{0,39})(/[1-9][0-9]{0,39})?", "invalid number", "a fraction such as 17/20"
)
_PATTERNS = Array(Text(256), 0, MAX_PATTERNS, distinct=True)


def _confidence_can_be_reached(terms: Json) -> None:
    if terms["confidence"] is not None:
        require(0 < Fraction(terms["confidence"]) < 1, "it must be above 0 and below 1")
        require(Fraction(terms["passRate"]) < 1, "no number of runs shows a pass rate of 1")


TASK_TERMS_SHAPE = Object(
    {
        "task": Text(512),
        "scorer": Nullable(Text(256)),
        "passRate": _FRACTION,
        "passScore": Nullable(_FRACTION),
        "confidence": Nullable(_FRACTION),
        "minItems": Integer(1),
        "totalItems": Integer(1),
        "questions": Nullable(HASH),
        "mustPass": _PATTERNS,
        "maySkip": _PATTERNS,
        "by": Nullable(OneOf("self", "independent")),
        "maxAgeSeconds": AGE_IN_SECONDS,
        "planned": BOOLEAN,
        "allowEdits": BOOLEAN,
    },
    rules={
        "passRate": lambda terms: require(
            0 < Fraction(terms["passRate"]) <= 1, "it must be above 0 and at most 1"
        ),
        "confidence": _confidence_can_be_reached,
    },
)

_KYAS = KYA_POLICY_SHAPE.members
_OF_THE_PROFILE = ("profileDigest", "scopeId", "minScore", "minCoverage", "minIndependentCoverage")
PROFILE_TERMS_SHAPE = Object(
    {**{name: _KYAS[name] for name in _OF_THE_PROFILE}, "evaluatorDigest": Nullable(HASH)},
    optional=KYA_POLICY_SHAPE.optional,
)
_NAMED_KEY = TRUSTED_KEY._replace(members={**TRUSTED_KEY.members, "name": Nullable(Text(128))})
SHARED_WITH_KYA = (
    "allowedSources",
    "maxEvidenceAgeSeconds",
    "revokedKeyIds",
    "revokedSubjectDigests",
    "revokedEvidenceIds",
)

# Every member is present, defaults included, so that one meaning has one digest.
REQUIREMENTS_POLICY_SHAPE = Object(
    {
        "schema": OneOf(REQUIREMENTS_POLICY),
        "agent": Nullable(ID),
        "ledger": Nullable(HASH),
        "trustedKeys": Array(_NAMED_KEY, 0, 256, distinct="id"),
        **{name: _KYAS[name] for name in SHARED_WITH_KYA},
        "revokedVersions": Array(Text(128), 0, 4096, distinct=True),
        **_OF_THE_LEDGER,
        "witnesses": Nullable(WITNESS_DEMAND),
        "profile": Nullable(PROFILE_TERMS_SHAPE),
        "requirements": Array(TASK_TERMS_SHAPE, 0, MAX_REQUIREMENTS),
    },
    rules={
        "requirements": lambda policy: require(
            policy["requirements"] or policy["profile"] or policy["requireVerifiedRuntime"],
            "a policy that requires nothing would pass every build",
        )
    },
)

TYPES: dict[str, RecordType] = {
    LEDGER_POLICY: RecordType(LEDGER_POLICY_SHAPE, as_document),
    REQUIREMENTS_POLICY: RecordType(REQUIREMENTS_POLICY_SHAPE, as_document),
}


class PolicyWaiver(TypedDict):
    record: Digest
    reason: str


TrustedObserver = TypedDict(
    "TrustedObserver",
    {
        "keyId": KeyId,
        "class": SourceClass,
        "routingEnforcedBy": NotRequired[str],
    },
)


class LedgerPolicyV1(TypedDict):
    schema: "RecordName[LedgerPolicyV1]"
    policy: KyaPolicy
    ledger: NotRequired[Digest]
    evaluatorDigest: NotRequired[Digest]
    maxHeadAgeSeconds: NotRequired[int]
    maxAdverseRuns: NotRequired[int]
    requirePlannedRuns: NotRequired[bool]
    observers: NotRequired[list[TrustedObserver]]
    minRung: NotRequired[Rung]
    requireVerifiedRuntime: NotRequired[bool]
    approvers: NotRequired[list[KeyId]]
    writebackTargets: NotRequired[list[str]]
    witnesses: NotRequired[WitnessDemand]
    waivers: NotRequired[list[PolicyWaiver]]


class TaskTerms(TypedDict):
    """Rates and scores are fractions in lowest terms, such as `17/20`, so that they are exact."""

    task: str
    scorer: str | None
    passRate: str
    passScore: str | None
    confidence: str | None
    minItems: int
    totalItems: int
    questions: Digest | None
    mustPass: list[str]
    maySkip: list[str]
    by: Literal["self", "independent"] | None
    maxAgeSeconds: int
    planned: bool
    allowEdits: bool


class ProfileTerms(TypedDict):
    """The members of a `kya.policy/v1` that concern its profile."""

    profileDigest: Digest
    scopeId: str
    evaluatorDigest: Digest | None
    minScore: int
    minCoverage: float
    minIndependentCoverage: float
    maxAssessmentAgeSeconds: NotRequired[int]
    requirePrincipalBinding: NotRequired[bool]
    mandatoryMinimums: NotRequired[list[MandatoryMinimum]]


class NamedKey(TrustedKey):
    name: str | None


class LedgerPolicyV2(TypedDict):
    schema: "RecordName[LedgerPolicyV2]"
    agent: str | None
    ledger: Digest | None
    trustedKeys: list[NamedKey]
    allowedSources: list[EvidenceSource]
    maxEvidenceAgeSeconds: int
    revokedKeyIds: list[KeyId]
    revokedSubjectDigests: list[Digest]
    revokedEvidenceIds: list[str]
    revokedVersions: list[str]
    maxHeadAgeSeconds: int
    maxAdverseRuns: int
    requirePlannedRuns: bool
    observers: list[TrustedObserver]
    minRung: Rung
    requireVerifiedRuntime: bool
    approvers: list[KeyId]
    writebackTargets: list[str]
    waivers: list[PolicyWaiver]
    witnesses: WitnessDemand | None
    profile: ProfileTerms | None
    requirements: list[TaskTerms]
