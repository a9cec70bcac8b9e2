"""The records of scenario runs: the evaluator that judges them, and holdouts."""

from typing import Any, TypedDict

from ..format.canonical import Digest, Json, digest
from ..format.shapes import (
    HASH,
    ID,
    TIME,
    Array,
    Integer,
    Nullable,
    Object,
    OneOf,
    Pattern,
    Text,
    require,
)
from ..format.times import Timestamp, is_time
from ..proofs.streams import document_stream
from .filing import RecordName, RecordType, as_document

SCENARIO_EVALUATOR: "RecordName[ScenarioEvaluator]" = RecordName("kya-ledger.scenario-evaluator/v1")
COMMITMENT: "RecordName[HoldoutCommitment]" = RecordName("kya.holdout-commitment/v1")
REVEAL: "RecordName[HoldoutReveal]" = RecordName("kya-ledger.holdout-reveal/v1")

# Every commitment and reveal, so that one never opened cannot be left out of a list.
HOLDOUTS_STREAM = "holdouts:all"
MAX_CASES = 65_536

SUITE_ID = Pattern(
    "[a-z0-9][a-z0-9.-]{0,62}[a-z0-9]",
    "invalid id",
    "expected 2 to 64 of a-z, 0-9, . and -, with a letter or digit at both ends",
)
SUITE_VERSION = Text(32)

SCENARIO_EVALUATOR_SHAPE = Object(
    {
        "schema": OneOf(SCENARIO_EVALUATOR),
        "judge": ID,
        "rules": Integer(1),
        "suiteId": SUITE_ID,
        "suiteVersion": SUITE_VERSION,
        "scenarioSetDigest": HASH,
        "holdoutCommitment": Nullable(HASH),
    }
)


class _UtcTime:
    """Unlike KYA's other times, a commitment's may have any fraction of a second, or none."""

    _FORM = Pattern(r".{19}(\.[0-9]{1,9})?Z", "invalid time", "such as 2026-12-25T18:00:00Z")

    def check(self, value: Any) -> None:
        self._FORM.check(value)
        require(is_time(value[:19] + ".000Z"), "is not a real UTC time")


COMMITMENT_SHAPE = Object(
    {
        "schema": OneOf(COMMITMENT),
        "suiteId": SUITE_ID,
        "caseCount": Integer(1, MAX_CASES),
        "merkleRoot": HASH,
        "saltCommitment": HASH,
        "createdAt": _UtcTime(),
    }
)

# `cases` gives the indexes revealed, or is null for all. The one original holds them.
REVEAL_SHAPE = Object(
    {
        "schema": OneOf(REVEAL),
        "commitment": HASH,
        "cases": Nullable(Array(Integer(0, MAX_CASES - 1), 1, 4096, distinct=True)),
        "originals": Array(HASH, 1, 1),
        "revealedAt": TIME,
    }
)


class ScenarioEvaluator(TypedDict):
    schema: "RecordName[ScenarioEvaluator]"
    judge: str
    rules: int
    suiteId: str
    suiteVersion: str
    scenarioSetDigest: Digest
    holdoutCommitment: Digest | None


class HoldoutCommitment(TypedDict):
    schema: "RecordName[HoldoutCommitment]"
    suiteId: str
    caseCount: int
    merkleRoot: Digest
    saltCommitment: Digest
    createdAt: str


class HoldoutReveal(TypedDict):
    schema: "RecordName[HoldoutReveal]"
    commitment: Digest
    cases: list[int] | None
    originals: list[Digest]
    revealedAt: Timestamp


def _as_commitment(payload: Json, _record: str) -> list[str]:
    return [HOLDOUTS_STREAM, document_stream(digest(payload))]


def _as_reveal(payload: Json, _record: str) -> list[str]:
    return [HOLDOUTS_STREAM, document_stream(payload["commitment"])]


TYPES: dict[str, RecordType] = {
    SCENARIO_EVALUATOR: RecordType(SCENARIO_EVALUATOR_SHAPE, as_document),
    COMMITMENT: RecordType(COMMITMENT_SHAPE, _as_commitment),
    REVEAL: RecordType(REVEAL_SHAPE, _as_reveal, "revealedAt"),
}
