"""The records of a campaign: its plan, each attempt's start, end and retry, and item results."""

from typing import Literal, NotRequired, TypedDict, get_args

from ..format.canonical import Digest, Json
from ..format.keys import KeyId
from ..format.shapes import (
    BOOLEAN,
    HASH,
    ID,
    TIME,
    Array,
    Integer,
    Nullable,
    Number,
    Object,
    OneOf,
    Pattern,
    Shape,
    Text,
    require,
)
from ..format.times import Timestamp
from ..proofs.streams import campaign_stream, subject_stream
from .filing import RecordName, RecordType, as_document, by_subject
from .kya import CheckOutcome

PLAN: "RecordName[Plan]" = RecordName("kya-ledger.plan/v1")
START: "RecordName[AttemptStart]" = RecordName("kya-ledger.attempt-start/v1")
ENDING: "RecordName[AttemptEnding]" = RecordName("kya-ledger.attempt-end/v1")
ENDING_V2: "RecordName[AttemptEndingV2]" = RecordName("kya-ledger.attempt-end/v2")
RETRY: "RecordName[AttemptRetry]" = RecordName("kya-ledger.attempt-retry/v1")
ITEMS: "RecordName[ItemResults]" = RecordName("kya-ledger.item-results/v1")
PASS_RATE_EVALUATOR: "RecordName[PassRateEvaluatorV1]" = RecordName(
    "kya-ledger.pass-rate-evaluator/v1"
)
PASS_RATE_EVALUATOR_V2: "RecordName[PassRateEvaluatorV2]" = RecordName(
    "kya-ledger.pass-rate-evaluator/v2"
)
PASS_RATE_EVALUATORS = (PASS_RATE_EVALUATOR, PASS_RATE_EVALUATOR_V2)

EndingStatus = Literal["completed", "errored", "abandoned"]
ENDINGS: tuple[EndingStatus, ...] = get_args(EndingStatus)
ItemOutcome = Literal[CheckOutcome, "missing"]
ITEM_OUTCOMES: tuple[ItemOutcome, ...] = get_args(ItemOutcome)
MAX_ATTEMPTS = 4096
MAX_SUBJECTS = 256
ITEMS_PER_CHUNK = 500
MAX_CHUNKS = 4096

# A plan's ids cannot hold "+", so a retry's id, such as a-001+2, collides with none of them.
ATTEMPT_ID = Pattern(
    rf"{ID.source}(\+[1-9][0-9]{{0,5}})?", "invalid attempt id", "such as a-001 or a-001+1"
)

PLAN_SHAPE = Object(
    {
        "schema": OneOf(PLAN),
        "name": Text(512),
        "createdAt": TIME,
        "deadline": TIME,
        "afterTheFact": BOOLEAN,
        "profileDigest": HASH,
        "evaluatorDigest": HASH,
        "policyDigest": HASH,
        "assessors": Array(HASH, 1, 256, distinct=True),
        "attempts": Array(Object({"id": ID, "subjectDigest": HASH}), 1, MAX_ATTEMPTS, "id"),
    },
    rules={
        "deadline": lambda plan: require(
            plan["deadline"] >= plan["createdAt"], "cannot be earlier than createdAt"
        ),
        "attempts": lambda plan: require(
            len(subjects_of(plan)) <= MAX_SUBJECTS, f"more than {MAX_SUBJECTS} subjects"
        ),
    },
)


def subjects_of(plan: "Plan | Json") -> list[str]:
    return sorted({attempt["subjectDigest"] for attempt in plan["attempts"]})


def _about_an_attempt(schema: str) -> dict[str, Shape]:
    return {"schema": OneOf(schema), "campaign": HASH, "attemptId": ATTEMPT_ID}


START_SHAPE = Object({**_about_an_attempt(START), "subjectDigest": HASH, "startedAt": TIME})
RETRY_SHAPE = Object({**_about_an_attempt(RETRY), "subjectDigest": HASH, "retriedAt": TIME})

_IMPORTED_FROM = Object({"format": ID, "run": Text(256), "series": Text(256), "startedAt": TIME})


def _receipts_fit_status(ending: Json) -> None:
    status, receipts = ending["status"], ending["receipts"]
    require(receipts or status != "completed", "a completed attempt lists its receipts")
    require(not receipts or status != "abandoned", "an abandoned attempt has no receipts")


ENDING_SHAPE = Object(
    {
        **_about_an_attempt(ENDING),
        "subjectDigest": HASH,
        "status": OneOf(*ENDINGS),
        "reason": Nullable(Text(512)),
        "endedAt": TIME,
        "receipts": Array(HASH, 0, 256, distinct=True),
        "items": Array(HASH, 0, MAX_CHUNKS, distinct=True),
        "originals": Array(HASH, 0, 256, distinct=True),
        "imported": Nullable(_IMPORTED_FROM),
    },
    rules={"receipts": _receipts_fit_status},
)

# It ends an attempt whose results other attempts hold, and `runs` names their endings.
ENDING_V2_SHAPE = Object(
    {
        **ENDING_SHAPE.members,
        "schema": OneOf(ENDING_V2),
        "receipts": Array(HASH, 0, 0),
        "items": Array(HASH, 0, 0),
        "runs": Array(HASH, 0, MAX_ATTEMPTS, distinct=True),
    },
    rules={
        "runs": lambda ending: require(
            ending["runs"] or ending["status"] != "completed", "a completed attempt lists its runs"
        ),
        "imported": lambda ending: require(ending["imported"] is None, "must be null"),
    },
)

_ITEM = Object(
    {"id": Text(256), "epoch": Integer(1), "outcome": OneOf(*ITEM_OUTCOMES)},
    optional={
        "execution": Text(64),
        "earlierErrors": Integer(1),
        "edited": BOOLEAN,
        "heldOut": BOOLEAN,
        "canaryExposed": BOOLEAN,
        "durationMs": Number(0, 1e9),
        "costUsd": Number(0, 1e6),
    },
)

# `checkId` is null where each item is a check of its own, under the same id.
ITEMS_SHAPE = Object(
    {**_about_an_attempt(ITEMS), "checkId": Nullable(ID), "items": Array(_ITEM, 1, ITEMS_PER_CHUNK)}
)

_RATED_CHECK = Object(
    {"id": ID, "rule": Text(1024), "planned": Integer(1), "itemsDigest": HASH},
)

_RATED_TASK: dict[str, Shape] = {
    "format": ID,
    "task": Text(512),
    "taskDigest": HASH,
    "passRate": Pattern(
        r"1|[1-9][0-9]{0,15}/[1-9][0-9]{0,15}", "invalid rate", "a fraction such as 3/5, or 1"
    ),
    "checks": Array(_RATED_CHECK, 1, 256, distinct="id"),
}

PASS_RATE_EVALUATOR_SHAPE = Object({"schema": OneOf(PASS_RATE_EVALUATOR), **_RATED_TASK})
PASS_RATE_EVALUATOR_V2_SHAPE = Object(
    {"schema": OneOf(PASS_RATE_EVALUATOR_V2), **_RATED_TASK, "questions": Nullable(HASH)}
)


class ListedAttempt(TypedDict):
    id: str
    subjectDigest: Digest


class Plan(TypedDict):
    schema: "RecordName[Plan]"
    name: str
    createdAt: Timestamp
    deadline: Timestamp
    afterTheFact: bool
    profileDigest: Digest
    evaluatorDigest: Digest
    policyDigest: Digest
    assessors: list[KeyId]
    attempts: list[ListedAttempt]


class AttemptStart(TypedDict):
    schema: "RecordName[AttemptStart]"
    campaign: Digest
    attemptId: str
    subjectDigest: Digest
    startedAt: Timestamp


class AttemptRetry(TypedDict):
    schema: "RecordName[AttemptRetry]"
    campaign: Digest
    attemptId: str
    subjectDigest: Digest
    retriedAt: Timestamp


class ImportedFrom(TypedDict):
    format: str
    run: str
    series: str
    startedAt: Timestamp


class _Ending(TypedDict):
    campaign: Digest
    attemptId: str
    subjectDigest: Digest
    status: EndingStatus
    reason: str | None
    endedAt: Timestamp
    receipts: list[Digest]
    items: list[Digest]
    originals: list[Digest]
    imported: ImportedFrom | None


class AttemptEnding(_Ending):
    schema: "RecordName[AttemptEnding]"


class AttemptEndingV2(_Ending):
    schema: "RecordName[AttemptEndingV2]"
    runs: list[Digest]


class ReportedItem(TypedDict):
    id: str
    epoch: int
    outcome: ItemOutcome
    execution: NotRequired[str]
    earlierErrors: NotRequired[int]
    edited: NotRequired[bool]
    heldOut: NotRequired[bool]
    canaryExposed: NotRequired[bool]
    durationMs: NotRequired[float]
    costUsd: NotRequired[float]


class ItemResults(TypedDict):
    schema: "RecordName[ItemResults]"
    campaign: Digest
    attemptId: str
    checkId: str | None
    items: list[ReportedItem]


class RatedCheck(TypedDict):
    id: str
    rule: str
    planned: int
    itemsDigest: Digest


class PassRateEvaluatorV1(TypedDict):
    schema: "RecordName[PassRateEvaluatorV1]"
    format: str
    task: str
    taskDigest: Digest
    passRate: str
    checks: list[RatedCheck]


class PassRateEvaluatorV2(TypedDict):
    schema: "RecordName[PassRateEvaluatorV2]"
    format: str
    task: str
    taskDigest: Digest
    passRate: str
    checks: list[RatedCheck]
    questions: Digest | None


def _as_plan(payload: Json, record: str) -> list[str]:
    return [campaign_stream(record), *map(subject_stream, subjects_of(payload))]


def _by_campaign(payload: Json, _record: str) -> list[str]:
    return [campaign_stream(payload["campaign"])]


def _as_attempt(payload: Json, record: str) -> list[str]:
    return _by_campaign(payload, record) + by_subject(payload, record)


TYPES: dict[str, RecordType] = {
    PASS_RATE_EVALUATOR: RecordType(PASS_RATE_EVALUATOR_SHAPE, as_document),
    PASS_RATE_EVALUATOR_V2: RecordType(PASS_RATE_EVALUATOR_V2_SHAPE, as_document),
    PLAN: RecordType(PLAN_SHAPE, _as_plan, "createdAt"),
    START: RecordType(START_SHAPE, _as_attempt, "startedAt"),
    ENDING: RecordType(ENDING_SHAPE, _as_attempt, "endedAt"),
    ENDING_V2: RecordType(ENDING_V2_SHAPE, _as_attempt, "endedAt"),
    RETRY: RecordType(RETRY_SHAPE, _as_attempt, "retriedAt"),
    ITEMS: RecordType(ITEMS_SHAPE, _by_campaign),
}
