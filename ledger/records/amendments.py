"""Records about what is already in the ledger: corrections, and erasures of originals."""

from typing import TypedDict

from ..format.canonical import Digest, Json
from ..format.shapes import HASH, TIME, Array, Nullable, Object, OneOf, Pattern, Text
from ..format.times import Timestamp
from .filing import RecordName, RecordType

CORRECTION: "RecordName[Correction]" = RecordName("kya-ledger.correction/v1")
ERASURE: "RecordName[Erasure]" = RecordName("kya-ledger.erasure/v1")

# Never "ledger": only the ledger key writes there.
_STREAM = Pattern(
    r"[a-z]{1,16}:[A-Za-z0-9][A-Za-z0-9:._/-]{0,127}", "invalid stream", "such as subject:<digest>"
)

CORRECTION_SHAPE = Object(
    {
        "schema": OneOf(CORRECTION),
        "target": HASH,
        "streams": Array(_STREAM, 1, 300, distinct=True),
        "reason": Text(1024),
        "detailsDigest": Nullable(HASH),
        "correctedAt": TIME,
    }
)

ERASURE_SHAPE = Object(
    {
        "schema": OneOf(ERASURE),
        "original": HASH,
        "streams": Array(_STREAM, 1, 300, distinct=True),
        "reason": Text(1024),
        "erasedAt": TIME,
    }
)


class Correction(TypedDict):
    schema: "RecordName[Correction]"
    target: Digest
    streams: list[str]
    reason: str
    detailsDigest: Digest | None
    correctedAt: Timestamp


class Erasure(TypedDict):
    schema: "RecordName[Erasure]"
    original: Digest
    streams: list[str]
    reason: str
    erasedAt: Timestamp


def _as_stated(payload: Json, _record: str) -> list[str]:
    return list(payload["streams"])


TYPES: dict[str, RecordType] = {
    CORRECTION: RecordType(CORRECTION_SHAPE, _as_stated, "correctedAt"),
    ERASURE: RecordType(ERASURE_SHAPE, _as_stated, "erasedAt"),
}
