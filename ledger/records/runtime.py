"""What an agent declares, what observers saw it do, and reviews of what they saw."""

from ..shapes import (
    BOOLEAN,
    HASH,
    ID,
    TIME,
    Array,
    Integer,
    Nullable,
    Object,
    OneOf,
    Text,
    require,
)
from .filing import RecordType, by_subject
from .kya import SOURCES

CLAIM = "kya-ledger.claim/v1"
TRACE = "kya-ledger.trace/v1"
REVIEW = "kya-ledger.review/v1"
DESCRIPTOR = "kya-ledger.coverage-descriptor/v1"

# Both run from the weakest to the strongest.
SOURCE_CLASSES = (
    "producer_reported",
    "issuer_attested",
    "receiver_receipt",
    "boundary_observed",
    "third_party_observed",
    "independently_observed",
)
RUNGS = (
    "asserted",
    "asserted_signed",
    "observed_at_receiver",
    "observed_in_path",
    "independently_confirmed",
)
CALL_OUTCOMES = ("ok", "error", "cancelled", "deferred", "not-run")
CALLS_PER_PART = 100
DATASETS_PER_CALL = 32
MAX_TOOLS = 1024

TOOL = Text(128)
DATASET = Text(200)
SOURCE_CLASS = OneOf(*SOURCE_CLASSES)

CLAIM_SHAPE = Object(
    {
        "schema": OneOf(CLAIM),
        "subjectDigest": HASH,
        "tools": Array(Object({"id": TOOL, "readOnly": BOOLEAN}), 0, MAX_TOOLS, distinct="id"),
        "readOnly": BOOLEAN,
        "datasets": Nullable(Array(DATASET, 0, 4096, distinct=True)),
        "canonicalOnly": BOOLEAN,
        "catalog": ID,
        "declaredAt": TIME,
    },
    rules={
        "readOnly": lambda claim: require(
            not claim["readOnly"] or all(tool["readOnly"] for tool in claim["tools"]),
            "a read-only agent cannot declare a tool that writes",
        )
    },
)

_DESCRIPTOR = Object(
    {
        "schema": ID,
        "observes": Array(Text(128), 0, 32),
        "blindSpots": Array(Text(256), 0, 32),
        "full": BOOLEAN,
    }
)
_OBSERVER = Object(
    {
        "class": SOURCE_CLASS,
        "surface": ID,
        "source": OneOf(*SOURCES),
        "descriptor": Nullable(_DESCRIPTOR),
    }
)
_CALL = Object(
    {
        "n": Integer(),
        "tool": TOOL,
        "at": TIME,
        "readOnlyHint": Nullable(BOOLEAN),
        "sql": OneOf("none", "parsed", "unknown"),
        "writes": BOOLEAN,
        "datasets": Array(DATASET, 0, DATASETS_PER_CALL, distinct=True),
    }
)
_OUTCOME = Object({"n": Integer(), "outcome": OneOf(*CALL_OUTCOMES)})
_CLOSE = Object(
    {
        "total": Integer(),
        "offered": Array(TOOL, 0, MAX_TOOLS, distinct=True),
        "faults": Array(Text(256), 0, 32),
    }
)

# Each part repeats its observer, so that it can be read without the parts that were lost.
TRACE_SHAPE = Object(
    {
        "schema": OneOf(TRACE),
        "subjectDigest": HASH,
        "run": ID,
        "observer": _OBSERVER,
        "at": TIME,
        "calls": Array(_CALL, 0, CALLS_PER_PART),
        "outcomes": Array(_OUTCOME, 0, CALLS_PER_PART),
        "close": Nullable(_CLOSE),
        "originals": Array(HASH, 0, 1),
    }
)

REVIEW_SHAPE = Object(
    {
        "schema": OneOf(REVIEW),
        "subjectDigest": HASH,
        "target": HASH,
        "class": SOURCE_CLASS,
        "opinion": OneOf("confirmed", "disputed"),
        "reason": Text(1024),
        "reviewedAt": TIME,
    }
)

TYPES = {
    CLAIM: RecordType(CLAIM_SHAPE, by_subject, "declaredAt"),
    TRACE: RecordType(TRACE_SHAPE, by_subject, "at"),
    REVIEW: RecordType(REVIEW_SHAPE, by_subject, "reviewedAt"),
}
