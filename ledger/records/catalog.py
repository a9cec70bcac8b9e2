"""A data catalog as it stood at one time. Its assets lie in parts, which snapshots share."""

from ..canonical import Json
from ..shapes import BOOLEAN, HASH, ID, TIME, Array, Nullable, Object, OneOf, Text, require
from .filing import RecordType, as_document
from .runtime import DATASET

SNAPSHOT = "kya-ledger.catalog/v1"
SNAPSHOT_PART = "kya-ledger.catalog-part/v1"
DEFAULT_CATALOG = "default"

MAX_COLUMNS = 1000
MAX_CONSUMERS = 500
MAX_OWNERS = 32
ASSET_ID = Text(400)

# `consumers` is null where the lineage could not be read.
_ASSET = Object(
    {
        "id": ASSET_ID,
        "name": Nullable(DATASET),
        "deprecated": BOOLEAN,
        "deprecatedFrom": Nullable(TIME),
        "replacement": Nullable(ASSET_ID),
        "owners": Array(Text(256), 0, MAX_OWNERS),
        "columns": Array(Object({"name": Text(256), "type": Nullable(Text(128))}), 0, MAX_COLUMNS),
        "consumers": Nullable(Array(ASSET_ID, 0, MAX_CONSUMERS)),
    }
)

PART_SHAPE = Object({"schema": OneOf(SNAPSHOT_PART), "assets": Array(_ASSET, 1, 10_000, "id")})

SNAPSHOT_SHAPE = Object(
    {
        "schema": OneOf(SNAPSHOT),
        "name": ID,
        "format": ID,
        "takenAt": TIME,
        "parts": Array(HASH, 0, 4096, distinct=True),
        "failure": Nullable(Text(512)),
    },
    rules={
        "failure": lambda snapshot: require(
            bool(snapshot["failure"]) != bool(snapshot["parts"]), "expected parts or a failure"
        )
    },
)


def catalog_stream(name: str) -> str:
    return f"catalog:{name}"


def _by_name(payload: Json, _record: str) -> list[str]:
    return [catalog_stream(payload["name"])]


TYPES = {
    SNAPSHOT: RecordType(SNAPSHOT_SHAPE, _by_name, "takenAt"),
    SNAPSHOT_PART: RecordType(PART_SHAPE, as_document),
}
