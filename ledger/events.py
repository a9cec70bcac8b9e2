"""An event is a record's place in history: a small header that names it and chains it."""

from dataclasses import dataclass, field
from typing import NamedTuple

import orjson

from .canonical import Json, canon, parse_stored, sha256
from .envelopes import check_form, check_signature
from .errors import RefusedError, UpgradeNeededError, VerificationError
from .keys import PublicKey
from .merkle import leaf_hash
from .records import ANY_PAYLOAD, RECORD_TYPES
from .records.structure import FORMAT, GENESIS
from .shapes import HASH, TIME, Array, Integer, Nullable, Object, Pattern

MAX_HEADER_BYTES = 65_535

NAME = Pattern("[!-~]{1,256}", "invalid name", "1 to 256 ASCII characters, without spaces")
_HEADER = Object(
    {
        "at": TIME,
        "prev": Nullable(HASH),
        "record": HASH,
        "seq": Integer(),
        "streams": Array(NAME, 0, 4096, distinct=True),
        "type": NAME,
    }
)
_PAYLOAD_STARTS = len(b'{"payload":')


class StoredEvent(NamedTuple):
    """The two byte strings that a store or a bundle holds. Nothing about them is checked yet."""

    header: bytes
    record: bytes


class Header(NamedTuple):
    at: str
    prev: str | None
    record: str
    seq: int
    streams: tuple[str, ...]
    type: str

    def encode(self) -> bytes:
        # The members are in sorted order and hold only ASCII and integers, so this is canonical.
        at, prev, record, seq, streams, kind = self
        return orjson.dumps(
            {"at": at, "prev": prev, "record": record, "seq": seq, "streams": streams, "type": kind}
        )

    @classmethod
    def decode(cls, raw: bytes, seq: int | None = None) -> "Header":
        try:
            members = orjson.loads(raw)
            _HEADER.check(members)
        except (orjson.JSONDecodeError, RefusedError) as error:
            raise VerificationError(f"its header is damaged: {error}", seq) from None
        header = cls(**{**members, "streams": tuple(sorted(members["streams"]))})
        if header.encode() != raw or len(raw) > MAX_HEADER_BYTES:
            raise VerificationError("its header is not in canonical form", header.seq)
        return header


@dataclass(eq=False, slots=True)
class Event:
    """A record that matches its header.

    Reading `payload` or `envelope` checks the signature, once. `claimed` skips that check,
    and serves only to set aside the records that an answer will not rest on.
    """

    header: Header
    digest: str
    stored: StoredEvent = field(repr=False)
    signer: PublicKey = field(repr=False)
    _envelope: Json = field(repr=False)
    _verified: bool = field(default=False, repr=False)

    @property
    def seq(self) -> int:
        return self.header.seq

    @property
    def at(self) -> str:
        return self.header.at

    @property
    def type(self) -> str:
        return self.header.type

    @property
    def record_digest(self) -> str:
        return self.header.record

    @property
    def key_id(self) -> str:
        return self.signer.id

    @property
    def claimed(self) -> Json:
        claimed: Json = self._envelope["payload"]
        return claimed

    @property
    def payload(self) -> Json:
        self.verify()
        return self.claimed

    @property
    def envelope(self) -> Json:
        self.verify()
        return self._envelope

    @property
    def needs_upgrade(self) -> bool:
        """Whether this is of a type that we do not know, and that does not allow skipping it."""
        return self.type not in RECORD_TYPES and self.payload.get("informative") is not True

    def verify(self) -> None:
        if self._verified:
            return
        try:
            if canon(self._envelope) != self.stored.record:
                raise RefusedError("it is not in canonical form")
            message = signed_part(self.stored.record, self.type)
            check_signature(self._envelope, self.signer, message)
        except RefusedError as error:
            raise VerificationError(f"its record is invalid: {error}", self.seq) from None
        self._verified = True

    def to_json(self) -> Json:
        header = {**self.header._asdict(), "streams": list(self.header.streams)}
        return {"header": header, "record": self.envelope}


def stored_from_json(event: Json) -> StoredEvent:
    return StoredEvent(canon(event["header"]), canon(event["record"]))


def signed_part(record: bytes, record_type: str) -> bytes:
    """Cut the signing input out of a canonical envelope, whose proof is its last member."""
    return record_type.encode() + b"\n" + record[_PAYLOAD_STARTS : record.rindex(b',"proof":')]


def repeat_key(record: bytes, record_type: str, key_id: str) -> bytes:
    """Identify a record by signer and payload alone: a signer can make many valid signatures."""
    return sha256(key_id.encode() + signed_part(record, record_type))


def open_event(stored: StoredEvent, seq: int | None = None) -> Event:
    """Check that a record has its type's shape and is the one that its header describes."""
    header = Header.decode(stored.header, seq)
    if seq is not None and header.seq != seq:
        raise VerificationError(f"it is missing or moved: event {header.seq} is in its place", seq)
    if sha256(stored.record).hex() != header.record:
        raise VerificationError(
            f"its {header.type} record was altered: it no longer has the digest in its header",
            header.seq,
        )
    try:
        envelope = parse_stored(stored.record)
        if header.seq == 0:
            _require_our_format(header, envelope)
        signer = check_form(envelope, ANY_PAYLOAD)
        payload = envelope["payload"]
        known = RECORD_TYPES.get(payload["schema"])
        streams = known.streams(payload, header.record) if known else header.streams
    except UpgradeNeededError:
        raise
    except RefusedError as error:
        raise VerificationError(f"its record is invalid: {error}", header.seq) from None
    if payload["schema"] != header.type:
        raise VerificationError("its header names another type than its record", header.seq)
    if streams != header.streams:
        raise VerificationError("it is filed under the wrong streams", header.seq)
    if known and known.date(payload) > header.at:
        raise VerificationError("its record is dated after its commit", header.seq)
    return Event(header, leaf_hash(stored.header).hex(), stored, signer, envelope)


def _require_our_format(header: Header, envelope: object) -> None:
    match envelope:
        case {"payload": {"format": int(number)}} if number > FORMAT:
            raise UpgradeNeededError(f"ledger format {number}")
    if header.type != GENESIS and header.type.startswith(GENESIS.removesuffix("v1")):
        raise UpgradeNeededError(header.type)
