"""Frozen studies: a universe (a question put to one head), and a KYA campaign file kept whole."""

from typing import Any

from ..canonical import Json, digest
from ..shapes import HASH, TIME, Array, Integer, Nullable, Object, OneOf, Text, require
from ..streams import campaign_stream, subject_stream
from .filing import RecordType
from .kya import KYA_POLICY_SHAPE
from .kya_campaign import FILE_SHAPE
from .policy import LEDGER_POLICY, LEDGER_POLICY_SHAPE

UNIVERSE = "kya-ledger.universe/v1"
STORED_CAMPAIGN = "kya-ledger.kya-campaign-file/v1"

# One stream for all: a fork may change the subject, and a correction may touch any of them.
UNIVERSES_STREAM = "universes:all"

PROSE = Text(2048)
MAX_INVALIDATED = 128


class _EitherPolicy:
    def check(self, value: Any) -> None:
        wrapped = isinstance(value, dict) and value.get("schema") == LEDGER_POLICY
        (LEDGER_POLICY_SHAPE if wrapped else KYA_POLICY_SHAPE).check(value)


# The policy stands here whole: a what-if policy was never a document at the head that it is put to.
UNIVERSE_SHAPE = Object(
    {
        "schema": OneOf(UNIVERSE),
        "parent": Nullable(HASH),
        "hypothesis": Nullable(PROSE),
        "question": PROSE,
        "invalidates": Array(HASH, 0, MAX_INVALIDATED, distinct=True),
        "head": HASH,
        "headSeq": Integer(1),
        "rules": Integer(1),
        "subjectDigest": HASH,
        "policy": _EitherPolicy(),
        "evaluatorDigest": HASH,
        "now": TIME,
        "resultDigest": HASH,
    },
    rules={
        "hypothesis": lambda universe: require(
            (universe["hypothesis"] is None) == (universe["parent"] is None),
            "a fork has a hypothesis, and a root has none",
        )
    },
)

STORED_CAMPAIGN_SHAPE = Object({"schema": OneOf(STORED_CAMPAIGN), "file": FILE_SHAPE})


def _by_its_plan(payload: Json, _record: str) -> list[str]:
    plan = payload["file"]["plan"]
    return [campaign_stream(digest(plan)), *map(subject_stream, plan["payload"]["subjects"])]


TYPES = {
    UNIVERSE: RecordType(UNIVERSE_SHAPE, lambda _payload, _record: [UNIVERSES_STREAM]),
    STORED_CAMPAIGN: RecordType(STORED_CAMPAIGN_SHAPE, _by_its_plan),
}
