"""Frozen studies: a universe (a question put to one head), and a KYA campaign file kept whole."""

from typing import Any, TypedDict

from ..format.canonical import Digest, Json, digest
from ..format.shapes import HASH, TIME, Array, Integer, Nullable, Object, OneOf, Text, require
from ..format.times import Timestamp
from ..proofs.streams import campaign_stream, subject_stream
from .filing import RecordName, RecordType
from .kya import KYA_POLICY_SHAPE, KyaPolicy
from .kya_campaign import FILE_SHAPE, KyaCampaignFile
from .policy import (
    LEDGER_POLICY,
    LEDGER_POLICY_SHAPE,
    REQUIREMENTS_POLICY_SHAPE,
    LedgerPolicyV1,
    LedgerPolicyV2,
)

UNIVERSE: "RecordName[Universe]" = RecordName("kya-ledger.universe/v1")
UNIVERSE_V2: "RecordName[UniverseV2]" = RecordName("kya-ledger.universe/v2")
STORED_CAMPAIGN: "RecordName[StoredKyaCampaign]" = RecordName("kya-ledger.kya-campaign-file/v1")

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

# For a policy with requirements. It has an evaluator only if one of those is a KYA profile.
UNIVERSE_V2_SHAPE = UNIVERSE_SHAPE._replace(
    members={
        **UNIVERSE_SHAPE.members,
        "schema": OneOf(UNIVERSE_V2),
        "rules": Integer(2),
        "policy": REQUIREMENTS_POLICY_SHAPE,
        "evaluatorDigest": Nullable(HASH),
    }
)

STORED_CAMPAIGN_SHAPE = Object({"schema": OneOf(STORED_CAMPAIGN), "file": FILE_SHAPE})


class _OfEveryUniverse(TypedDict):
    parent: Digest | None
    hypothesis: str | None
    question: str
    invalidates: list[Digest]
    head: Digest
    headSeq: int
    rules: int
    subjectDigest: Digest
    now: Timestamp
    resultDigest: Digest


class Universe(_OfEveryUniverse):
    schema: "RecordName[Universe]"
    policy: KyaPolicy | LedgerPolicyV1
    evaluatorDigest: Digest


class UniverseV2(_OfEveryUniverse):
    schema: "RecordName[UniverseV2]"
    policy: LedgerPolicyV2
    evaluatorDigest: Digest | None


class StoredKyaCampaign(TypedDict):
    schema: "RecordName[StoredKyaCampaign]"
    file: KyaCampaignFile


def _by_its_plan(payload: Json, _record: str) -> list[str]:
    plan = payload["file"]["plan"]
    return [campaign_stream(digest(plan)), *map(subject_stream, plan["payload"]["subjects"])]


TYPES: dict[str, RecordType] = {
    UNIVERSE: RecordType(UNIVERSE_SHAPE, lambda _payload, _record: [UNIVERSES_STREAM]),
    UNIVERSE_V2: RecordType(UNIVERSE_V2_SHAPE, lambda _payload, _record: [UNIVERSES_STREAM]),
    STORED_CAMPAIGN: RecordType(STORED_CAMPAIGN_SHAPE, _by_its_plan),
}
