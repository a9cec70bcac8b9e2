"""The shapes of KYA's own documents: manifest, profile, policy, receipt and incident."""

from typing import Any, Literal, NotRequired, TypedDict, get_args

from ..format import kya_strings as kya
from ..format.canonical import Digest, Json, digest
from ..format.keys import KeyId, PublicKey
from ..format.shapes import (
    ANYTHING,
    BOOLEAN,
    HASH,
    ID,
    TIME,
    Array,
    Integer,
    Number,
    Object,
    OneOf,
    Text,
    require,
)
from ..format.times import Timestamp
from ..proofs.streams import agent_stream, subject_stream
from .filing import RecordName, RecordType, as_document, by_subject

MANIFEST: "RecordName[Manifest]" = RecordName("kya.manifest/v1")
PROFILE: "RecordName[Profile]" = RecordName("kya.profile/v1")
KYA_POLICY: "RecordName[KyaPolicy]" = RecordName("kya.policy/v1")
RECEIPT: "RecordName[ReceiptPayload]" = RecordName("kya.evidence/v1")
INCIDENT: "RecordName[Incident]" = RecordName("kya.incident/v1")

Dimension = Literal[
    "identity", "authority", "security", "reliability", "accountability", "operations"
]
DIMENSIONS: tuple[Dimension, ...] = get_args(Dimension)
CheckOutcome = Literal["pass", "fail", "abstain", "error"]
OUTCOMES: tuple[CheckOutcome, ...] = get_args(CheckOutcome)
EvidenceSource = Literal["runtime", "fixture", "declaration"]
SOURCES: tuple[EvidenceSource, ...] = get_args(EvidenceSource)
KeyRole = Literal["self", "independent", "capture-issuer"]
ROLES: tuple[KeyRole, ...] = get_args(KeyRole)
Severity = Literal["low", "medium", "high", "critical"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)

AGE_IN_SECONDS = Integer(1, 31_536_000)
_PERMISSIONS = Array(ID, 0, 256, distinct=True)


class PublicKeyPem:
    def check(self, value: Any) -> None:
        PublicKey.from_pem(value)


def _party_is_not_the_agent(manifest: Json) -> None:
    party = manifest["principal"].get("accountableParty")
    require(
        party is None or party["ref"].lower() != manifest["agent"]["id"].lower(),
        "the accountable party cannot be the agent itself",
    )


def _tools_stay_in_scope(manifest: Json) -> None:
    allowed = set(manifest["scope"]["permissions"])
    for tool in manifest["system"]["tools"]:
        require(
            allowed.issuperset(tool["permissions"]),
            f"the tool {tool['id']} has a permission that scope.permissions lacks",
        )


_SCOPE = Object(
    {
        "id": ID,
        "purpose": Text(512),
        "permissions": _PERMISSIONS,
        "forbidden": _PERMISSIONS,
        "approvalRequired": _PERMISSIONS,
    },
    rules={
        "forbidden": lambda scope: require(
            set(scope["forbidden"]).isdisjoint(scope["permissions"]),
            "a permission cannot be both allowed and forbidden",
        ),
        "approvalRequired": lambda scope: require(
            set(scope["approvalRequired"]) <= set(scope["permissions"]),
            "only an allowed permission can require approval",
        ),
    },
)

_TOOL = Object({"id": ID, "version": Text(128), "permissions": _PERMISSIONS})
_PARTY = Object({"kind": OneOf("natural-person", "legal-entity"), "ref": ID})

MANIFEST_SHAPE = Object(
    {
        "schema": OneOf(MANIFEST),
        "agent": Object({"id": ID, "name": Text(512), "version": Text(128)}),
        "principal": Object({"id": ID}, optional={"accountableParty": _PARTY}),
        "scope": _SCOPE,
        "system": Object(
            {
                "harness": Text(128),
                "harnessVersion": Text(128),
                "model": Text(128),
                "artifactDigest": HASH,
                "configDigest": HASH,
                "tools": Array(_TOOL, 0, 128, distinct="id"),
            }
        ),
        "issuedAt": TIME,
        "expiresAt": TIME,
    },
    rules={
        "principal": _party_is_not_the_agent,
        "system": _tools_stay_in_scope,
        "expiresAt": lambda manifest: require(
            manifest["issuedAt"] < manifest["expiresAt"], "must be later than issuedAt"
        ),
    },
)

_CHECK = Object(
    {
        "id": ID,
        "dimension": OneOf(*DIMENSIONS),
        "title": Text(512),
        "weight": Integer(1, 100_000),
        "critical": BOOLEAN,
    }
)

PROFILE_SHAPE = Object(
    {
        "schema": OneOf(PROFILE),
        "id": ID,
        "version": Text(64),
        "title": Text(512),
        "checks": Array(_CHECK, 1, 256, distinct="id"),
    }
)

TRUSTED_KEY = Object(
    {"publicKey": PublicKeyPem(), "id": HASH, "role": OneOf(*ROLES)},
    rules={
        "id": lambda entry: require(
            PublicKey.from_pem(entry["publicKey"]).id == entry["id"], "is not the id of publicKey"
        )
    },
)
_MINIMUM = Object({"checkId": ID, "minimum": OneOf("pass", "independent-pass")})

KYA_POLICY_SHAPE = Object(
    {
        "schema": OneOf(KYA_POLICY),
        "id": ID,
        "profileDigest": HASH,
        "scopeId": ID,
        "minCoverage": Number(0, 1),
        "minIndependentCoverage": Number(0, 1),
        "minScore": Integer(0, 1000),
        "allowedSources": Array(OneOf(*SOURCES), 0, 3, distinct=True),
        "maxEvidenceAgeSeconds": AGE_IN_SECONDS,
        "trustedKeys": Array(TRUSTED_KEY, 0, 256, distinct="id"),
        "revokedKeyIds": Array(HASH, 0, 4096, distinct=True),
        "revokedSubjectDigests": Array(HASH, 0, 4096, distinct=True),
        "revokedEvidenceIds": Array(ID, 0, 4096, distinct=True),
    },
    optional={
        "maxAssessmentAgeSeconds": AGE_IN_SECONDS,
        "requirePrincipalBinding": BOOLEAN,
        "mandatoryMinimums": Array(_MINIMUM, 1, 256, distinct="checkId"),
    },
)

# Member order matters in the next two: the first failure's text is hashed into KYA's results.
RECEIPT_SHAPE = Object(
    {
        "schema": OneOf(RECEIPT),
        "id": ID,
        "scopeId": ID,
        "runId": ID,
        "checkId": ID,
        "subjectDigest": HASH,
        "profileDigest": HASH,
        "evaluatorDigest": HASH,
        "artifactDigest": HASH,
        "outcome": OneOf(*OUTCOMES),
        "source": OneOf(*SOURCES),
        "expiresAt": TIME,
        "observedAt": TIME,
    },
    rules={
        "observedAt": lambda receipt: require(
            receipt["observedAt"] < receipt["expiresAt"], kya.EXPIRY_BEFORE_OBSERVATION
        )
    },
)


def _reference_fits_kind(incident: Json) -> None:
    if incident["kind"] == "report":
        require(incident["refId"] is None, kya.REPORT_WITH_REFERENCE)
    else:
        ID.check(incident["refId"])
        require(incident["refId"] != incident["id"], kya.SELF_REFERENCE)


INCIDENT_SHAPE = Object(
    {
        "schema": OneOf(INCIDENT),
        "id": ID,
        "subjectDigest": HASH,
        "detailsDigest": HASH,
        "kind": OneOf("report", "resolution", "appeal"),
        "severity": OneOf(*SEVERITIES),
        "refId": ANYTHING,
        "reportedAt": TIME,
    },
    rules={"refId": _reference_fits_kind},
)


class AgentIdentity(TypedDict):
    id: str
    name: str
    version: str


class AccountableParty(TypedDict):
    kind: Literal["natural-person", "legal-entity"]
    ref: str


class Principal(TypedDict):
    id: str
    accountableParty: NotRequired[AccountableParty]


class AgentScope(TypedDict):
    id: str
    purpose: str
    permissions: list[str]
    forbidden: list[str]
    approvalRequired: list[str]


class ManifestTool(TypedDict):
    id: str
    version: str
    permissions: list[str]


class AgentSystem(TypedDict):
    harness: str
    harnessVersion: str
    model: str
    artifactDigest: Digest
    configDigest: Digest
    tools: list[ManifestTool]


class Manifest(TypedDict):
    schema: "RecordName[Manifest]"
    agent: AgentIdentity
    principal: Principal
    scope: AgentScope
    system: AgentSystem
    issuedAt: Timestamp
    expiresAt: Timestamp


class WeightedCheck(TypedDict):
    id: str
    dimension: Dimension
    title: str
    weight: int
    critical: bool


class Profile(TypedDict):
    schema: "RecordName[Profile]"
    id: str
    version: str
    title: str
    checks: list[WeightedCheck]


class TrustedKey(TypedDict):
    publicKey: str
    id: KeyId
    role: KeyRole


class MandatoryMinimum(TypedDict):
    checkId: str
    minimum: Literal["pass", "independent-pass"]


class KyaPolicy(TypedDict):
    schema: "RecordName[KyaPolicy]"
    id: str
    profileDigest: Digest
    scopeId: str
    minCoverage: float
    minIndependentCoverage: float
    minScore: int
    allowedSources: list[EvidenceSource]
    maxEvidenceAgeSeconds: int
    trustedKeys: list[TrustedKey]
    revokedKeyIds: list[KeyId]
    revokedSubjectDigests: list[Digest]
    revokedEvidenceIds: list[str]
    maxAssessmentAgeSeconds: NotRequired[int]
    requirePrincipalBinding: NotRequired[bool]
    mandatoryMinimums: NotRequired[list[MandatoryMinimum]]


class ReceiptPayload(TypedDict):
    schema: "RecordName[ReceiptPayload]"
    id: str
    scopeId: str
    runId: str
    checkId: str
    subjectDigest: Digest
    profileDigest: Digest
    evaluatorDigest: Digest
    artifactDigest: Digest
    outcome: CheckOutcome
    source: EvidenceSource
    expiresAt: Timestamp
    observedAt: Timestamp


class Incident(TypedDict):
    schema: "RecordName[Incident]"
    id: str
    subjectDigest: Digest
    detailsDigest: Digest
    kind: Literal["report", "resolution", "appeal"]
    severity: Severity
    refId: str | None
    reportedAt: Timestamp


def _as_manifest(payload: Json, _record: str) -> list[str]:
    return [subject_stream(digest(payload)), agent_stream(payload["agent"]["id"])]


TYPES: dict[str, RecordType] = {
    MANIFEST: RecordType(MANIFEST_SHAPE, _as_manifest),
    PROFILE: RecordType(PROFILE_SHAPE, as_document),
    KYA_POLICY: RecordType(KYA_POLICY_SHAPE, as_document),
    RECEIPT: RecordType(RECEIPT_SHAPE, by_subject, "observedAt"),
    INCIDENT: RecordType(INCIDENT_SHAPE, by_subject, "reportedAt"),
}
