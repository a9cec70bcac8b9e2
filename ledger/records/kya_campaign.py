"""The shapes of KYA's own campaign file: one signed plan, and a chain of signed entries."""

from typing import Any, Literal, TypedDict

from ..format.canonical import Digest, Json
from ..format.shapes import (
    ANYTHING,
    HASH,
    ID,
    TIME,
    Array,
    Integer,
    Nullable,
    Object,
    OneOf,
    Shape,
    ShapeError,
    Text,
    require,
)
from ..format.times import Timestamp
from .kya import SOURCES, EvidenceSource

CAMPAIGN_FILE = "kya.campaign-ledger/v1"
MAX_ENTRIES = 4096

_SETTING: dict[str, Shape] = {
    "subjectDigest": HASH,
    "scenarioSetDigest": HASH,
    "seed": Nullable(Integer()),
}


def _subjects_match_attempts(plan: Json) -> None:
    subjects = sorted({attempt["subjectDigest"] for attempt in plan["attempts"]})
    require(plan["subjects"] == subjects, "must be the attempts' subjects, distinct and sorted")


PLAN_PAYLOAD = Object(
    {
        "schema": OneOf("kya.campaign-plan/v1"),
        "campaignId": ID,
        "useCase": Text(512),
        "createdAt": TIME,
        "profileDigest": HASH,
        "scenarioSetDigest": HASH,
        "evaluatorDigest": HASH,
        "policyDigest": HASH,
        "adapter": Object({"source": OneOf(*SOURCES), "id": ID, "mode": Nullable(ID)}),
        "attempts": Array(Object({"attemptId": ID, **_SETTING}), 1, 128, distinct="attemptId"),
        "subjects": ANYTHING,
    },
    rules={"subjects": _subjects_match_attempts},
)

# Entries are left to the projection, which reports each bad one under KYA's code for it.
FILE_SHAPE = Object(
    {
        "schema": OneOf(CAMPAIGN_FILE),
        "plan": Object({"payload": PLAN_PAYLOAD, "proof": ANYTHING}),
        "entries": Array(ANYTHING, 0, MAX_ENTRIES),
    }
)

_ERROR_CODE = OneOf(
    "TIMEOUT",
    "ABORTED",
    "OUTPUT_LIMIT",
    "NONZERO_EXIT",
    "SPAWN_FAILED",
    "INPUT_LIMIT",
    "ADAPTER_ERROR",
    "BUNDLE_WRITE_FAILED",
)
_ABANDON_REASON = OneOf("operator-abandon", "campaign-closed", "budget-exhausted", "unsafe-to-run")
_EXTRA_MEMBERS: dict[str, dict[str, Shape]] = {
    "planned": {},
    "started": {},
    "completed": {"runId": ID, "evidenceBundleDigest": HASH},
    "errored": {"errorCode": _ERROR_CODE, "evidenceBundleDigest": Nullable(HASH)},
    "abandoned": {"reasonCode": _ABANDON_REASON},
    "amended": {"retryOf": ID, **_SETTING},
}
_KIND = OneOf(*_EXTRA_MEMBERS)
_COMMON_MEMBERS: dict[str, Shape] = {
    "schema": OneOf("kya.campaign-ledger-entry/v1"),
    "campaignId": ID,
    "planDigest": HASH,
    "seq": Integer(0, MAX_ENTRIES - 1),
    "prevDigest": HASH,
    "kind": _KIND,
    "attemptId": ID,
    "at": TIME,
}


class _EntryPayload:
    """An entry's members depend on its kind."""

    def check(self, value: Any) -> None:
        require(isinstance(value, dict), "expected an object")
        try:
            _KIND.check(value.get("kind"))
        except ShapeError as error:
            raise error.within("kind") from None
        Object({**_COMMON_MEMBERS, **_EXTRA_MEMBERS[value["kind"]]}).check(value)


# Unlike KYA's other proofs, an entry's has no public key: the plan carries it.
_PROOF = Object({"algorithm": OneOf("Ed25519"), "keyId": ANYTHING, "signature": ANYTHING})
ENTRY_SHAPE = Object({"payload": _EntryPayload(), "proof": _PROOF})


class KyaPlanAdapter(TypedDict):
    source: EvidenceSource
    id: str
    mode: str | None


class KyaPlanAttempt(TypedDict):
    attemptId: str
    subjectDigest: Digest
    scenarioSetDigest: Digest
    seed: int | None


class KyaPlan(TypedDict):
    schema: Literal["kya.campaign-plan/v1"]
    campaignId: str
    useCase: str
    createdAt: Timestamp
    profileDigest: Digest
    scenarioSetDigest: Digest
    evaluatorDigest: Digest
    policyDigest: Digest
    adapter: KyaPlanAdapter
    attempts: list[KyaPlanAttempt]
    subjects: list[Digest]


class SignedKyaPlan(TypedDict):
    payload: KyaPlan
    proof: Any


class KyaCampaignFile(TypedDict):
    schema: Literal["kya.campaign-ledger/v1"]
    plan: SignedKyaPlan
    entries: list[Any]
