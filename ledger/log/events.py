"""An event is a record's place in history: a small header that names it and chains it."""

import hashlib
import re
from typing import Any, Generic, NamedTuple

import orjson

from ..format.canonical import Digest, Json, canon, parse_stored, sha256, sorted_json
from ..format.envelopes import PAYLOAD_BYTES, SIGNATURE_BYTES, check_form, check_signature
from ..format.errors import RefusedError, UpgradeNeededError, VerificationError
from ..format.keys import PublicKey
from ..format.shapes import HASH, TIME, Array, Integer, Nullable, Object, Pattern
from ..format.times import Timestamp
from ..proofs.merkle import leaf_hash
from ..records import ANY_PAYLOAD, RECORD_TYPES
from ..records.filing import Payload_co
from ..records.structure import FORMAT, GENESIS
from .common_records import COMMON_HASH, COMMON_TIME, is_worth_a_pattern, read_common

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
_PLAIN_NAME = r"[!#-\[\]-~]{1,256}"
# Nearly every header matches, and one that does is canonical and has the shape above.
_COMMON_HEADER = re.compile(
    rf'\{{"at":"({COMMON_TIME})","prev":"({COMMON_HASH})","record":"({COMMON_HASH})",'
    rf'"seq":([1-9][0-9]{{0,14}}),"streams":\[(?:"({_PLAIN_NAME})"(?:,"({_PLAIN_NAME})")?)?\],'
    rf'"type":"({_PLAIN_NAME})"\}}',
    re.ASCII,
)


class StoredEvent(NamedTuple):
    """The two byte strings that a store or a bundle holds. Nothing about them is checked yet."""

    header: bytes
    record: bytes


class Header(NamedTuple):
    at: Timestamp
    prev: str | None
    record: Digest
    seq: int
    streams: tuple[str, ...]
    type: str

    def encode(self) -> bytes:
        # The members hold only ASCII and integers, so this is canonical.
        at, prev, record, seq, streams, kind = self
        return sorted_json(
            {"at": at, "prev": prev, "record": record, "seq": seq, "streams": streams, "type": kind}
        )

    @classmethod
    def if_common(cls, raw: bytes) -> "Header | None":
        if plain := _COMMON_HEADER.fullmatch(raw.decode("latin-1")):
            at, prev, record, number, first, second, kind = plain.groups()
            if not second or first < second:
                streams = (first, second) if second else (first,) if first else ()
                return cls._make((at, prev, record, int(number), streams, kind))
        return None

    @classmethod
    def decode(cls, raw: bytes, seq: int | None = None) -> "Header":
        if plain := cls.if_common(raw):
            return plain
        try:
            members = orjson.loads(raw)
            _HEADER.check(members)
        except (orjson.JSONDecodeError, RefusedError) as error:
            raise VerificationError(f"its header is damaged: {error}", seq) from None
        header = cls(**{**members, "streams": tuple(sorted(members["streams"]))})
        if header.encode() != raw or len(raw) > MAX_HEADER_BYTES:
            raise VerificationError("its header is not in canonical form", header.seq)
        return header


class Event(Generic[Payload_co]):
    """A record that matches its header.

    Reading `payload` or `envelope` checks the signature, once. `claimed` skips that check,
    and serves only to set aside the records that an answer will not rest on.
    """

    __slots__ = (
        *("header", "digest", "stored", "signer", "claimed"),
        *("seq", "type", "key_id", "_parsed", "_is_verified"),
    )

    def __init__(
        self,
        header: Header,
        stored: StoredEvent,
        signer: PublicKey,
        payload: Any,
        parsed: Json | None = None,
    ) -> None:
        """`parsed` is the whole envelope, unless the record is known to be canonical."""
        self.header, self.stored, self.signer = header, stored, signer
        self.digest = Digest(leaf_hash(stored.header).hex())
        self.seq, self.type, self.key_id = header.seq, header.type, signer.id
        self.claimed: Payload_co = payload
        self._parsed, self._is_verified = parsed, False

    @classmethod
    def verified(
        cls, header: Header, stored: StoredEvent, signer: PublicKey, payload: Json
    ) -> "Event":
        """Return the event of a record whose signature this process has just checked."""
        event = cls(header, stored, signer, payload)
        event._is_verified = True
        return event

    def as_audited(self) -> "Event[Payload_co]":
        """For an event under a head whose every signature this process has just checked."""
        self._is_verified = True
        return self

    def __repr__(self) -> str:
        return f"Event(header={self.header}, digest={self.digest!r})"

    @property
    def at(self) -> Timestamp:
        return self.header.at

    @property
    def record_digest(self) -> Digest:
        return self.header.record

    @property
    def payload(self) -> Payload_co:
        self.verify()
        return self.claimed

    @property
    def envelope(self) -> Json:
        self.verify()
        self._parsed = self._parsed or parse_stored(self.stored.record)
        return self._parsed

    @property
    def needs_upgrade(self: "Event") -> bool:
        """Whether this is of a type that we do not know, and that does not allow skipping it."""
        return self.type not in RECORD_TYPES and self.payload.get("informative") is not True

    def verify(self) -> None:
        if self._is_verified:
            return
        record = self.stored.record
        try:
            if self._parsed and canon(self._parsed) != record:
                raise RefusedError("it is not in canonical form")
            check_signature(record[SIGNATURE_BYTES], self.signer, signed_part(record, self.type))
        except RefusedError as error:
            raise VerificationError(f"its record is invalid: {error}", self.seq) from None
        self._is_verified = True

    def to_json(self) -> Json:
        header = {**self.header._asdict(), "streams": list(self.header.streams)}
        return {"header": header, "record": self.envelope}


def stored_from_json(event: Json) -> StoredEvent:
    return StoredEvent(canon(event["header"]), canon(event["record"]))


def signed_part(record: bytes, record_type: str) -> bytes:
    """Cut the signing input out of a canonical envelope."""
    return b"%b\n%b" % (record_type.encode(), record[PAYLOAD_BYTES])


def repeat_key(record: bytes, record_type: str, key_id: str) -> bytes:
    """Identify a record by signer and payload alone: a signer can make many valid signatures."""
    return sha256(f"{key_id}{record_type}\n".encode() + record[PAYLOAD_BYTES])


def open_event(stored: StoredEvent, seq: int | None = None) -> Event:
    """Check that a record has its type's shape and is the one that its header describes."""
    header = Header.decode(stored.header, seq)
    if seq is not None and header.seq != seq:
        raise VerificationError(f"it is missing or moved: event {header.seq} is in its place", seq)
    if hashlib.sha256(stored.record).hexdigest() != header.record:
        raise VerificationError(
            f"its {header.type} record was altered: it no longer has the digest in its header",
            header.seq,
        )
    try:
        if is_worth_a_pattern(header.type) and (plain := read_common(stored.record, header.type)):
            (payload, signer), parsed = plain, None
        else:
            parsed, signer = _read_fully(stored.record, header)
            payload = parsed["payload"]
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
    return Event(header, stored, signer, payload, parsed)


def _read_fully(record: bytes, header: Header) -> tuple[Json, PublicKey]:
    envelope = parse_stored(record)
    if header.seq == 0:
        _require_our_format(header, envelope)
    return envelope, check_form(envelope, ANY_PAYLOAD)


def _require_our_format(header: Header, envelope: object) -> None:
    match envelope:
        case {"payload": {"format": int(number)}} if number > FORMAT:
            raise UpgradeNeededError(f"ledger format {number}")
    if header.type != GENESIS and header.type.startswith(GENESIS.removesuffix("v1")):
        raise UpgradeNeededError(header.type)
