"""The records that hold a ledger together: genesis, seal and key records."""

from typing import Any, TypedDict

from ..format.canonical import Digest, Json
from ..format.keys import KeyId
from ..format.shapes import ANYTHING, HASH, TIME, Integer, Nullable, Object, OneOf, Shape, Text
from ..format.times import Timestamp
from ..proofs.streams import LEDGER_STREAM
from .filing import RecordName, RecordType

FORMAT = 1

GENESIS: "RecordName[Genesis]" = RecordName("kya-ledger.genesis/v1")
SEAL: "RecordName[Seal]" = RecordName("kya-ledger.seal/v1")
GRANT: "RecordName[KeyGrant]" = RecordName("kya-ledger.key-grant/v1")
RETIREMENT: "RecordName[KeyRetirement]" = RecordName("kya-ledger.key-retirement/v1")
HANDOVER: "RecordName[KeyHandover]" = RecordName("kya-ledger.key-handover/v1")

# An event inside another document. Opening it checks the two members.
EMBEDDED_EVENT = Object({"header": ANYTHING, "record": ANYTHING})

GENESIS_SHAPE = Object(
    {
        "schema": OneOf(GENESIS),
        "format": Integer(1),
        "origin": Text(256),
        "nonce": HASH,
        "recoveryKeyId": Nullable(HASH),
    }
)

SEAL_SHAPE = Object(
    {
        "schema": OneOf(SEAL),
        "ledger": HASH,
        "at": TIME,
        "size": Integer(1),
        # No later link covers the newest header, so the seal signs every free member of its own.
        "prev": HASH,
        "root": HASH,
        "index": HASH,
    }
)


def _key_record(schema: str, **members: Shape) -> Object:
    # Naming the ledger and its key history keeps the record from being replayed elsewhere.
    return Object(
        {"schema": OneOf(schema), "ledger": HASH, "state": HASH, "keyId": HASH, **members}
    )


GRANT_SHAPE = _key_record(GRANT, name=Text(128))
RETIREMENT_SHAPE = _key_record(RETIREMENT, compromisedSince=Nullable(Integer()))
HANDOVER_SHAPE = _key_record(HANDOVER, recoveryKeyId=Nullable(HASH))


class EmbeddedEvent(TypedDict):
    header: Any
    record: Any


class Genesis(TypedDict):
    schema: "RecordName[Genesis]"
    format: int
    origin: str
    nonce: Digest
    recoveryKeyId: KeyId | None


class Seal(TypedDict):
    schema: "RecordName[Seal]"
    ledger: Digest
    at: Timestamp
    size: int
    prev: Digest
    root: Digest
    index: Digest


class KeyGrant(TypedDict):
    schema: "RecordName[KeyGrant]"
    ledger: Digest
    state: Digest
    keyId: KeyId
    name: str


class KeyRetirement(TypedDict):
    schema: "RecordName[KeyRetirement]"
    ledger: Digest
    state: Digest
    keyId: KeyId
    compromisedSince: int | None


class KeyHandover(TypedDict):
    schema: "RecordName[KeyHandover]"
    ledger: Digest
    state: Digest
    keyId: KeyId
    recoveryKeyId: KeyId | None


def _in_ledger(_payload: Json, _record: str) -> list[str]:
    return [LEDGER_STREAM]


TYPES: dict[str, RecordType] = {
    GENESIS: RecordType(GENESIS_SHAPE, _in_ledger),
    SEAL: RecordType(SEAL_SHAPE, lambda _payload, _record: (), "at"),
    GRANT: RecordType(GRANT_SHAPE, _in_ledger),
    RETIREMENT: RecordType(RETIREMENT_SHAPE, _in_ledger),
    HANDOVER: RecordType(HANDOVER_SHAPE, _in_ledger),
}
