"""A data catalog as it stood at one time. Its assets lie in parts, which snapshots share."""

from typing import TypedDict

from ..format.canonical import Digest, Json
from ..format.shapes import BOOLEAN, HASH, ID, TIME, Array, Nullable, Object, OneOf, Text, require
from ..format.times import Timestamp
from .filing import RecordName, RecordType, as_document
from .runtime import DATASET

SNAPSHOT: "RecordName[CatalogSnapshot]" = RecordName("kya-ledger.catalog/v1")
SNAPSHOT_PART: "RecordName[SnapshotPart]" = RecordName("kya-ledger.catalog-part/v1")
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


class AssetColumn(TypedDict):
    name: str
    type: str | None


class CatalogAsset(TypedDict):
    id: str
    name: str | None
    deprecated: bool
    deprecatedFrom: Timestamp | None
    replacement: str | None
    owners: list[str]
    columns: list[AssetColumn]
    consumers: list[str] | None


class SnapshotPart(TypedDict):
    schema: "RecordName[SnapshotPart]"
    assets: list[CatalogAsset]


class CatalogSnapshot(TypedDict):
    schema: "RecordName[CatalogSnapshot]"
    name: str
    format: str
    takenAt: Timestamp
    parts: list[Digest]
    failure: str | None


def catalog_stream(name: str) -> str:
    return f"catalog:{name}"


def _by_name(payload: Json, _record: str) -> list[str]:
    return [catalog_stream(payload["name"])]


TYPES: dict[str, RecordType] = {
    SNAPSHOT: RecordType(SNAPSHOT_SHAPE, _by_name, "takenAt"),
    SNAPSHOT_PART: RecordType(PART_SHAPE, as_document),
}
