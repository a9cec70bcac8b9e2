"""Writing a verdict back to a catalog: the request, its approval, and each step taken."""

from typing import Final, Literal, TypedDict, get_args

from ..format.canonical import Digest
from ..format.shapes import HASH, TIME, Nullable, Object, OneOf, Pattern, Shape, Text
from ..format.times import Timestamp
from .filing import RecordName, RecordType, by_subject

REQUEST: "RecordName[WritebackRequest]" = RecordName("kya-ledger.writeback-request/v1")
REQUEST_V2: "RecordName[WritebackRequestV2]" = RecordName("kya-ledger.writeback-request/v2")
REQUESTS = (REQUEST, REQUEST_V2)
APPROVAL: "RecordName[WritebackApproval]" = RecordName("kya-ledger.writeback-approval/v1")
STEP: "RecordName[WritebackStep]" = RecordName("kya-ledger.writeback-step/v1")

NEEDS_REVIEW_TAG: Final = "urn:li:tag:NeedsReview"
DOCUMENT_PREFIX = "urn:li:document:kya-audit-"
WritebackOperation = Literal["tag", "document"]
OPERATIONS: tuple[WritebackOperation, ...] = get_args(WritebackOperation)

URN = Pattern(r"urn:li:[A-Za-z]{1,64}:[ -~]{1,400}", "invalid URN", "such as urn:li:dataFlow:(...)")
SERVER = Pattern(
    r"https?://[A-Za-z0-9._:\[\]-]{1,255}(/[A-Za-z0-9._~-]{1,64}){0,8}",
    "invalid server",
    "such as https://datahub.example.org/api/gms, with no password or query",
)

# Nothing else can be asked for: one fixed tag, and a document under a name of ours.
_OPERATIONS: dict[str, Shape] = {
    "server": SERVER,
    "target": URN,
    "tag": OneOf(NEEDS_REVIEW_TAG),
    "document": Object(
        {
            "urn": Pattern(f"{DOCUMENT_PREFIX}[0-9a-f]{{32}}", "invalid URN", "not ours"),
            "title": Text(512),
            "text": Pattern(r"[^\x00-\x09\x0b-\x1f]{1,100000}", "invalid text", "too long"),
        }
    ),
}
FLOW_URN = Pattern(
    r"urn:li:dataFlow:\((?=[ -~]{1,398}\))[^,()]+,[^,()]+,[^,()]+\)",
    "invalid URN",
    "a DataFlow's, such as urn:li:dataFlow:(agents,analyst-1.3,PROD)",
)
# The second version also asks for its target to be created, if the catalog has never held it.
_CREATION: dict[str, Shape] = {
    "target": FLOW_URN,
    "flow": Object({"name": Text(512), "description": Text(512)}),
}


def _request_shape(schema: str, operations: dict[str, Shape]) -> Object:
    return Object(
        {
            "schema": OneOf(schema),
            "subjectDigest": HASH,
            "head": HASH,
            "policyDigest": HASH,
            "operations": Object(operations),
            "requestedAt": TIME,
        }
    )


REQUEST_SHAPE = _request_shape(REQUEST, _OPERATIONS)
REQUEST_V2_SHAPE = _request_shape(REQUEST_V2, _OPERATIONS | _CREATION)

APPROVAL_SHAPE = Object(
    {
        "schema": OneOf(APPROVAL),
        "subjectDigest": HASH,
        "request": HASH,
        "operationsDigest": HASH,
        "decision": OneOf("approved", "rejected"),
        "decidedAt": TIME,
    }
)

STEP_SHAPE = Object(
    {
        "schema": OneOf(STEP),
        "subjectDigest": HASH,
        "request": HASH,
        "operation": OneOf(*OPERATIONS),
        "state": OneOf("started", "verified", "failed"),
        "detail": Nullable(Text(512)),
        "at": TIME,
    }
)


class WritebackDocument(TypedDict):
    urn: str
    title: str
    text: str


class WritebackOperations(TypedDict):
    server: str
    target: str
    tag: Literal["urn:li:tag:NeedsReview"]
    document: WritebackDocument


class WritebackRequest(TypedDict):
    schema: "RecordName[WritebackRequest]"
    subjectDigest: Digest
    head: Digest
    policyDigest: Digest
    operations: WritebackOperations
    requestedAt: Timestamp


class AgentFlow(TypedDict):
    name: str
    description: str


class WritebackOperationsV2(WritebackOperations):
    flow: AgentFlow


class WritebackRequestV2(TypedDict):
    schema: "RecordName[WritebackRequestV2]"
    subjectDigest: Digest
    head: Digest
    policyDigest: Digest
    operations: WritebackOperationsV2
    requestedAt: Timestamp


class WritebackApproval(TypedDict):
    schema: "RecordName[WritebackApproval]"
    subjectDigest: Digest
    request: Digest
    operationsDigest: Digest
    decision: Literal["approved", "rejected"]
    decidedAt: Timestamp


class WritebackStep(TypedDict):
    schema: "RecordName[WritebackStep]"
    subjectDigest: Digest
    request: Digest
    operation: WritebackOperation
    state: Literal["started", "verified", "failed"]
    detail: str | None
    at: Timestamp


TYPES: dict[str, RecordType] = {
    REQUEST: RecordType(REQUEST_SHAPE, by_subject, "requestedAt"),
    REQUEST_V2: RecordType(REQUEST_V2_SHAPE, by_subject, "requestedAt"),
    APPROVAL: RecordType(APPROVAL_SHAPE, by_subject, "decidedAt"),
    STEP: RecordType(STEP_SHAPE, by_subject, "at"),
}
