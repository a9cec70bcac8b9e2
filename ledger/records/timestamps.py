"""The record that keeps an RFC 3161 authority's answer about an earlier head."""

from typing import TypedDict

from ..format.canonical import Digest
from ..format.shapes import BOOLEAN, HASH, Integer, Object, OneOf, Pattern
from .filing import RecordName, RecordType

TIMESTAMP: "RecordName[HeadTimestamp]" = RecordName("kya-ledger.timestamp/v1")
TIMESTAMPS_STREAM = "timestamps"
MAX_RESPONSE_BYTES = 48 << 10

_RESPONSE = Pattern(
    f"[A-Za-z0-9+/=]{{4,{MAX_RESPONSE_BYTES // 3 * 4}}}", "invalid response", "expected base64"
)

TIMESTAMP_SHAPE = Object(
    {
        "schema": OneOf(TIMESTAMP),
        # No verdict rests on it, so a reader that does not know the type may pass it by.
        "informative": BOOLEAN,
        "head": HASH,
        "headSeq": Integer(1),
        "response": _RESPONSE,
    }
)


class HeadTimestamp(TypedDict):
    schema: "RecordName[HeadTimestamp]"
    informative: bool
    head: Digest
    headSeq: int
    response: str


TYPES: dict[str, RecordType] = {
    TIMESTAMP: RecordType(TIMESTAMP_SHAPE, lambda _payload, _record: [TIMESTAMPS_STREAM])
}
