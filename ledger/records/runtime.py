"""What an agent declares, what observers saw it do, and reviews of what they saw."""

from typing import Literal, TypedDict, get_args

from ..format.canonical import Digest
from ..format.shapes import (
    BOOLEAN,
    HASH,
    ID,
    TIME,
    Array,
    Integer,
    Nullable,
    Object,
    OneOf,
    Shape,
    Text,
    require,
)
from ..format.times import Timestamp
from .filing import RecordName, RecordType, by_subject
from .kya import SOURCES, EvidenceSource

CLAIM: "RecordName[ClaimPayload]" = RecordName("kya-ledger.claim/v1")
TRACE_V1: "RecordName[TraceV1]" = RecordName("kya-ledger.trace/v1")
TRACE_V2: "RecordName[TraceV2]" = RecordName("kya-ledger.trace/v2")
TRACES = (TRACE_V1, TRACE_V2)
REVIEW: "RecordName[ReviewPayload]" = RecordName("kya-ledger.review/v1")
DESCRIPTOR = "kya-ledger.coverage-descriptor/v1"

# Both run from the weakest to the strongest.
SourceClass = Literal[
    "producer_reported",
    "issuer_attested",
    "receiver_receipt",
    "boundary_observed",
    "third_party_observed",
    "independently_observed",
]
SOURCE_CLASSES: tuple[SourceClass, ...] = get_args(SourceClass)
Rung = Literal[
    "asserted",
    "asserted_signed",
    "observed_at_receiver",
    "observed_in_path",
    "independently_confirmed",
]
RUNGS: tuple[Rung, ...] = get_args(Rung)
CallOutcome = Literal["ok", "error", "cancelled", "deferred", "not-run"]
CALL_OUTCOMES: tuple[CallOutcome, ...] = get_args(CallOutcome)
CALLS_PER_PART = 100
DATASETS_PER_CALL = 32
MAX_TOOLS = 1024
NAMES_PER_CALL = 32
MAX_DECLARED = 256
# What whoever set up a recorder told it: about arguments, SQL functions and MCP resources.
DECLARATIONS = ("sql", "dataset", "text", "functions", "resources")
# An argument that nobody declared, one whose SQL could not be read, and an unknown SQL function.
DOUBTS = ("undeclared", "unread", "functions")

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
_OBSERVER: dict[str, Shape] = {
    "class": SOURCE_CLASS,
    "surface": ID,
    "source": OneOf(*SOURCES),
    "descriptor": Nullable(_DESCRIPTOR),
}
_CALL: dict[str, Shape] = {
    "n": Integer(),
    "tool": TOOL,
    "at": TIME,
    "readOnlyHint": Nullable(BOOLEAN),
    "sql": OneOf("none", "parsed", "unknown"),
    "writes": BOOLEAN,
    "datasets": Array(DATASET, 0, DATASETS_PER_CALL, distinct=True),
}
_OUTCOME = Object({"n": Integer(), "outcome": OneOf(*CALL_OUTCOMES)})
_CLOSE: dict[str, Shape] = {
    "total": Integer(),
    "offered": Array(TOOL, 0, MAX_TOOLS, distinct=True),
    "faults": Array(Text(256), 0, 32),
}
_NAMES = Array(Text(200), 0, NAMES_PER_CALL, distinct=True)
_DECLARED = Object(dict.fromkeys(DECLARATIONS, Array(Text(256), 0, MAX_DECLARED, distinct=True)))


def _trace_shape(schema: str, observer: Object, call: Object, close: Object) -> Object:
    """Each part repeats its observer, so that it can be read without the parts that were lost."""
    return Object(
        {
            "schema": OneOf(schema),
            "subjectDigest": HASH,
            "run": ID,
            "observer": observer,
            "at": TIME,
            "calls": Array(call, 0, CALLS_PER_PART),
            "outcomes": Array(_OUTCOME, 0, CALLS_PER_PART),
            "close": Nullable(close),
            "originals": Array(HASH, 0, 1),
        }
    )


TRACE_V1_SHAPE = _trace_shape(TRACE_V1, Object(_OBSERVER), Object(_CALL), Object(_CLOSE))
TRACE_SHAPE = _trace_shape(
    TRACE_V2,
    Object({**_OBSERVER, "declared": _DECLARED}),
    Object({**_CALL, **dict.fromkeys((*DOUBTS, "guessed", "schemas"), _NAMES)}),
    Object({**_CLOSE, "resources": _NAMES}),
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


class ClaimedTool(TypedDict):
    id: str
    readOnly: bool


class ClaimPayload(TypedDict):
    schema: "RecordName[ClaimPayload]"
    subjectDigest: Digest
    tools: list[ClaimedTool]
    readOnly: bool
    datasets: list[str] | None
    canonicalOnly: bool
    catalog: str
    declaredAt: Timestamp


class CoverageDescriptor(TypedDict):
    schema: str
    observes: list[str]
    blindSpots: list[str]
    full: bool


class ToldToRecorder(TypedDict):
    sql: list[str]
    dataset: list[str]
    text: list[str]
    functions: list[str]
    resources: list[str]


TraceObserverV1 = TypedDict(
    "TraceObserverV1",
    {
        "class": SourceClass,
        "surface": str,
        "source": EvidenceSource,
        "descriptor": CoverageDescriptor | None,
    },
)


class TraceObserverV2(TraceObserverV1):
    declared: ToldToRecorder


class TracedCallV1(TypedDict):
    n: int
    tool: str
    at: Timestamp
    readOnlyHint: bool | None
    sql: Literal["none", "parsed", "unknown"]
    writes: bool
    datasets: list[str]


class TracedCallV2(TracedCallV1):
    undeclared: list[str]
    unread: list[str]
    functions: list[str]
    guessed: list[str]
    schemas: list[str]


class TracedOutcome(TypedDict):
    n: int
    outcome: CallOutcome


class TraceCloseV1(TypedDict):
    total: int
    offered: list[str]
    faults: list[str]


class TraceCloseV2(TraceCloseV1):
    resources: list[str]


class TraceV1(TypedDict):
    schema: "RecordName[TraceV1]"
    subjectDigest: Digest
    run: str
    observer: TraceObserverV1
    at: Timestamp
    calls: list[TracedCallV1]
    outcomes: list[TracedOutcome]
    close: TraceCloseV1 | None
    originals: list[Digest]


class TraceV2(TypedDict):
    schema: "RecordName[TraceV2]"
    subjectDigest: Digest
    run: str
    observer: TraceObserverV2
    at: Timestamp
    calls: list[TracedCallV2]
    outcomes: list[TracedOutcome]
    close: TraceCloseV2 | None
    originals: list[Digest]


ReviewPayload = TypedDict(
    "ReviewPayload",
    {
        "schema": "RecordName[ReviewPayload]",
        "subjectDigest": Digest,
        "target": Digest,
        "class": SourceClass,
        "opinion": Literal["confirmed", "disputed"],
        "reason": str,
        "reviewedAt": Timestamp,
    },
)


TYPES: dict[str, RecordType] = {
    CLAIM: RecordType(CLAIM_SHAPE, by_subject, "declaredAt"),
    TRACE_V1: RecordType(TRACE_V1_SHAPE, by_subject, "at"),
    TRACE_V2: RecordType(TRACE_SHAPE, by_subject, "at"),
    REVIEW: RecordType(REVIEW_SHAPE, by_subject, "reviewedAt"),
}
