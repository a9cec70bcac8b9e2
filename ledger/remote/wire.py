"""How events and proofs travel. An event is its two strings, exactly as they are hashed."""

from collections.abc import Iterable

from ..canonical import MAX_BYTES, Json
from ..events import MAX_HEADER_BYTES, StoredEvent
from ..index import IndexProof
from ..shapes import HASH, Array, Nullable, Object, Pattern
from ..sources import ClaimedStream

MAX_STREAMS = 1000
MAX_EVENTS = 2000
MAX_RECORDS = 100_000


def _string(longest: int) -> Pattern:
    return Pattern(f"(?s).{{0,{longest}}}", "expected a string", f"at most {longest:,} characters")


EVENT = Object({"header": _string(MAX_HEADER_BYTES), "record": _string(MAX_BYTES)})
STREAM = Object(
    {
        "siblings": Array(HASH, 0, 256),
        "entry": Nullable(Array(HASH, 2, 2)),
        "events": Array(EVENT, 0, 2**31),
    }
)
PATH = Object({"path": Array(HASH, 0, 64)})


def event_to_json(event: StoredEvent) -> Json:
    # A damaged store is passed on as it is, for the reader to name the event.
    return {name: raw.decode(errors="replace") for name, raw in event._asdict().items()}


def event_from_json(event: Json) -> StoredEvent:
    return StoredEvent(event["header"].encode(), event["record"].encode())


def stream_to_json(stream: ClaimedStream) -> Json:
    proof, events = stream
    return {
        "siblings": to_hex(proof.siblings),
        "entry": proof.entry and to_hex(proof.entry),
        "events": [event_to_json(event) for event in events],
    }


def stream_from_json(stream: Json) -> ClaimedStream:
    entry = from_hex(stream["entry"] or ())
    proof = IndexProof(from_hex(stream["siblings"]), (entry[0], entry[1]) if entry else None)
    return proof, [event_from_json(event) for event in stream["events"]]


def to_hex(hashes: Iterable[bytes]) -> list[str]:
    return [value.hex() for value in hashes]


def from_hex(hashes: Iterable[str]) -> list[bytes]:
    return [bytes.fromhex(value) for value in hashes]
