"""Writing a verdict back to a catalog: the request, its approval, and each step taken."""

from ..shapes import HASH, TIME, Nullable, Object, OneOf, Pattern, Text
from .filing import RecordType, by_subject

REQUEST = "kya-ledger.writeback-request/v1"
APPROVAL = "kya-ledger.writeback-approval/v1"
STEP = "kya-ledger.writeback-step/v1"

NEEDS_REVIEW_TAG = "urn:li:tag:NeedsReview"
DOCUMENT_PREFIX = "urn:li:document:kya-audit-"
OPERATIONS = ("tag", "document")

URN = Pattern(r"urn:li:[A-Za-z]{1,64}:[ -~]{1,400}", "invalid URN", "such as urn:li:dataFlow:(...)")
SERVER = Pattern(
    r"https?://[A-Za-z0-9._:\[\]-]{1,255}(/[A-Za-z0-9._~-]{1,64}){0,8}",
    "invalid server",
    "such as https://datahub.example.org/api/gms, with no password or query",
)

# Nothing else can be asked for: one fixed tag, and a document under a name of ours.
_OPERATIONS = Object(
    {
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
)

REQUEST_SHAPE = Object(
    {
        "schema": OneOf(REQUEST),
        "subjectDigest": HASH,
        "head": HASH,
        "policyDigest": HASH,
        "operations": _OPERATIONS,
        "requestedAt": TIME,
    }
)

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

TYPES = {
    REQUEST: RecordType(REQUEST_SHAPE, by_subject, "requestedAt"),
    APPROVAL: RecordType(APPROVAL_SHAPE, by_subject, "decidedAt"),
    STEP: RecordType(STEP_SHAPE, by_subject, "at"),
}
