"""What a policy demands of witnesses, and the record that keeps their cosignatures."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, NotRequired, TypedDict

from ..format.canonical import Digest, Json
from ..format.errors import RefusedError
from ..format.shapes import HASH, TIME, Array, Integer, Object, OneOf, Pattern, ShapeError, require
from ..format.times import Timestamp
from .filing import RecordName, RecordType
from .structure import EMBEDDED_EVENT, EmbeddedEvent

# Imported where they are used, since most ledgers have no witnesses.
if TYPE_CHECKING:
    from ..proofs.notes import NoteKey

COSIGNED: "RecordName[CosignedCheckpoint]" = RecordName("kya-ledger.cosigned-checkpoint/v1")
WITNESSED_PREFIX = "witnessed:"

# Each may add two lines to a note, which holds 100.
MAX_WITNESSES = 32
MAX_INDEX_NODES = 6000


class Parsed(NamedTuple):
    """A string in a format that has a parser of its own."""

    parse: Callable[[str], object]

    def check(self, value: Any) -> None:
        require(isinstance(value, str), "expected a string")
        try:
            self.parse(value)
        except RefusedError as error:
            raise ShapeError(str(error)) from None


def witness_key(text: str) -> "NoteKey":
    from ..proofs.notes import COSIGNER, NoteKey

    return NoteKey.parse(text, COSIGNER)


def _checkpoint(text: str) -> object:
    from ..proofs.checkpoints import Checkpoint

    return Checkpoint.parse(text)


def _each_counts_once(demand: Json) -> None:
    keys = [witness_key(entry["key"]) for entry in demand["keys"]]
    # A cosignature does not cover its signer's name, so one key under two names would count twice.
    require(len({key.public.id for key in keys}) == len(keys), "one key is listed twice")
    require(len({key.name for key in keys}) == len(keys), "one name is listed twice")


def _quorum_can_be_met(demand: Json) -> None:
    listed = len(demand["keys"])
    require(demand["quorum"] <= listed, f"it is more than the {listed} witness(es) listed")


def _auditors_are_of_the_quorum(demand: Json) -> None:
    require(demand["auditing"] <= demand["quorum"], "it is more than the quorum")


WITNESS_URL = Pattern(
    r"https?://[!$-.0-9:;=A-Z\[\]_a-z~]{1,256}(/[!$-;=@-Z_a-z~]{0,1024})?",
    "invalid address",
    "expected http:// or https://, with no password or query",
)
_WITNESS = Object({"key": Parsed(witness_key)}, optional={"url": WITNESS_URL})

WITNESS_DEMAND = Object(
    {"keys": Array(_WITNESS, 1, MAX_WITNESSES), "quorum": Integer(1, MAX_WITNESSES)},
    optional={"auditing": Integer(0, MAX_WITNESSES)},
    rules={
        "keys": _each_counts_once,
        "quorum": _quorum_can_be_met,
        "auditing": _auditors_are_of_the_quorum,
    },
)

_INDEX_NODE = Pattern("0[23][0-9a-f]{128}", "invalid index node", "65 bytes in lowercase hex")

COSIGNED_SHAPE = Object(
    {
        "schema": OneOf(COSIGNED),
        "gatheredAt": TIME,
        "checkpoint": Parsed(_checkpoint),
        "seal": EMBEDDED_EVENT,
        "path": Array(HASH, 1, 63),
        "indexNodes": Array(_INDEX_NODE, 0, MAX_INDEX_NODES),
    }
)


class ListedWitness(TypedDict):
    key: str
    url: NotRequired[str]


class WitnessDemand(TypedDict):
    keys: list[ListedWitness]
    quorum: int
    auditing: NotRequired[int]


class CosignedCheckpoint(TypedDict):
    schema: "RecordName[CosignedCheckpoint]"
    gatheredAt: Timestamp
    checkpoint: str
    seal: EmbeddedEvent
    path: list[Digest]
    indexNodes: list[str]


def witnessed_stream(time: str) -> str:
    """One stream a day, so that a verdict reads no more as the years go by."""
    return WITNESSED_PREFIX + time[:10]


def _by_day(payload: Json, _record: str) -> list[str]:
    return [witnessed_stream(payload["gatheredAt"])]


TYPES: dict[str, RecordType] = {COSIGNED: RecordType(COSIGNED_SHAPE, _by_day, "gatheredAt")}
