"""What client and server say to each other. The OpenAPI document is made from these too."""

from collections.abc import Iterable
from typing import Annotated, Any, Self

from msgspec import Meta, Struct

from ...format.canonical import MAX_BYTES, MAX_INTEGER
from ...format.shapes import HASH, checked
from ...log.events import MAX_HEADER_BYTES, NAME, StoredEvent
from ...log.sources import ClaimedStream
from ...proofs.index import IndexProof

MAX_STREAMS = 1000
MAX_EVENTS = 2000
MAX_RECORDS = 100_000
MAX_EXPECTED = 10_000

NEWEST_HEAD = "/v1/head"
HEAD = "/v1/heads/{head}"
STREAMS = f"{HEAD}/streams"
INCLUSION = f"{HEAD}/inclusion/{{seq}}"
CONSISTENCY = f"{HEAD}/consistency/{{size}}"
EVENTS = "/v1/events"
MENTIONS = "/v1/mentions/{digest}"
RECORDS = "/v1/records"

# The kinds of failure on which a client acts.
VERIFICATION, MOVED, OLD_HEAD = "verification", "moved", "old-head"
FORBIDDEN = "forbidden"

DIGEST = f"^{HASH.source}$"
_Hash = Annotated[str, Meta(pattern=DIGEST, max_length=64)]
_Name = Annotated[str, Meta(pattern=f"^{NAME.source}$")]
_Count = Annotated[int, Meta(ge=0, le=MAX_INTEGER)]
# The ledger's own strict parser reads a record, so here it is only described.
_ENVELOPE = {
    "type": "object",
    "required": ["payload", "proof"],
    "additionalProperties": False,
    "properties": {"payload": {"type": "object"}, "proof": {"type": "object"}},
}


class EventMessage(Struct, gc=False):
    """Canonical JSON in two strings. The event's digest is SHA-256(0x00 || header)."""

    header: Annotated[str, Meta(max_length=MAX_HEADER_BYTES)]
    record: Annotated[str, Meta(max_length=MAX_BYTES)]

    @classmethod
    def of(cls, event: StoredEvent) -> Self:
        # A damaged store is passed on as it is, for the reader to name the event.
        return cls(event.header.decode(errors="replace"), event.record.decode(errors="replace"))

    def stored(self) -> StoredEvent:
        return StoredEvent(self.header.encode(), self.record.encode())


class HeadMessage(Struct):
    """The head is the seal's event digest. Compute it, and check the seal's signature."""

    seal: EventMessage


class NamesMessage(Struct, forbid_unknown_fields=True):
    names: Annotated[
        list[_Name],
        Meta(
            min_length=1,
            max_length=MAX_STREAMS,
            examples=[["ledger"]],
            extra_json_schema={"uniqueItems": True},
        ),
    ]

    def __post_init__(self) -> None:
        _check_names(self.names)
        if len(set(self.names)) < len(self.names):
            raise ValueError("a stream is listed twice")


class StreamMessage(Struct):
    """A stream's events, and the path in the index to its key or to where that would be."""

    siblings: Annotated[list[_Hash], Meta(max_length=256)]
    entry: Annotated[list[_Hash], Meta(min_length=2, max_length=2)] | None
    events: list[EventMessage]

    @classmethod
    def of(cls, stream: ClaimedStream) -> Self:
        proof, events = stream
        entry = to_hex(proof.entry) if proof.entry else None
        return cls(to_hex(proof.siblings), entry, list(map(EventMessage.of, events)))

    def proof(self) -> IndexProof:
        entry = from_hex(self.entry or ())
        return IndexProof(from_hex(self.siblings), (entry[0], entry[1]) if entry else None)


class StreamsMessage(Struct, omit_defaults=True):
    """With `resume`, the last stream is cut short. Ask for it and the rest with that `start`."""

    streams: Annotated[list[StreamMessage], Meta(max_length=MAX_STREAMS)]
    resume: _Count | None = None


class ProofMessage(Struct):
    """RFC 6962 hashes, deepest first."""

    path: Annotated[list[_Hash], Meta(max_length=64)]


class EventsMessage(Struct):
    events: Annotated[list[EventMessage], Meta(max_length=MAX_EVENTS)]


class MentionsMessage(Struct, omit_defaults=True):
    """With `resume`, the scan stopped there. Ask again with that `start`."""

    seqs: list[_Count]
    resume: _Count | None = None


class AppendMessage(Struct, forbid_unknown_fields=True):
    records: Annotated[
        list[Any], Meta(max_length=MAX_RECORDS, extra_json_schema={"items": _ENVELOPE})
    ]
    expect: Annotated[
        dict[_Name, _Count],
        Meta(max_length=MAX_EXPECTED, description="Refuse unless streams have these lengths."),
    ] = {}
    retry: Annotated[
        bool, Meta(description="If every record is there, acknowledge whatever `expect` says.")
    ] = False

    def __post_init__(self) -> None:
        _check_names(self.expect)


class AcknowledgedMessage(Struct):
    """Every record is on disk under `head`. `seqs` gives each one's place, a repeat's first."""

    head: _Hash
    seqs: list[_Count]


class HealthMessage(Struct):
    status: str


class CauseMessage(Struct):
    kind: str
    message: str


class FailureMessage(Struct):
    error: CauseMessage


def to_hex(hashes: Iterable[bytes]) -> list[str]:
    return [value.hex() for value in hashes]


def from_hex(hashes: Iterable[str]) -> list[bytes]:
    return [bytes.fromhex(value) for value in hashes]


def _check_names(names: Iterable[str]) -> None:
    """A pattern's `$` lets a final line break through, and msgspec checks only what it decodes."""
    for name in names:
        checked(NAME, name, f"the stream {name!a:.80}")
