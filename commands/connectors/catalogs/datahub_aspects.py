"""The aspects of DataHub's entities that a snapshot keeps, from a file or a server."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NotRequired, TypedDict

from ....ledger.format.canonical import Json
from .assets import asset

ASPECTS = ("status", "deprecation", "ownership", "schemaMetadata")

_DATASET = re.compile(r"urn:li:dataset:\(urn:li:dataPlatform:[^,]+,(.+),[A-Za-z_]+\)")
# Where a consumer lists what it reads.
INPUTS = {
    "upstreamLineage": ("upstreams",),
    "dataJobInputOutput": ("inputDatasets", "inputDatasetEdges"),
    "chartInfo": ("inputs", "inputEdges"),
    "dashboardInfo": ("datasets", "datasetEdges", "charts", "chartEdges"),
}


class _Status(TypedDict, total=False):
    removed: bool


class _Deprecation(TypedDict, total=False):
    deprecated: bool
    replacement: str | None


class _OwnerRole(TypedDict):
    owner: str
    type: NotRequired[str]


class _Ownership(TypedDict, total=False):
    owners: list[_OwnerRole]


class _SchemaField(TypedDict):
    fieldPath: str
    nativeDataType: NotRequired[str | None]


class _SchemaMetadata(TypedDict, total=False):
    fields: list[_SchemaField]


class _LineageEdge(TypedDict, total=False):
    dataset: str
    destinationUrn: str
    string: str


class _Lineage(TypedDict, total=False):
    upstreams: list[_LineageEdge]
    inputDatasets: list[str] | None
    inputDatasetEdges: list[_LineageEdge] | None
    inputs: list[str | _LineageEdge] | None
    inputEdges: list[_LineageEdge] | None
    datasets: list[str] | None
    datasetEdges: list[_LineageEdge] | None
    charts: list[str] | None
    chartEdges: list[_LineageEdge] | None


ASPECT_SHAPES: dict[str, Any] = {
    "status": _Status,
    "deprecation": _Deprecation,
    "datasetDeprecation": _Deprecation,
    "ownership": _Ownership,
    "schemaMetadata": _SchemaMetadata,
    **dict.fromkeys(INPUTS, _Lineage),
}


def is_dataset(urn: str) -> bool:
    return bool(_DATASET.fullmatch(urn))


def is_removed(aspects: Json) -> bool:
    return bool((aspects.get("status") or {}).get("removed"))


def as_asset(urn: str, aspects: Json, consumers: Iterable[str] | None) -> Json:
    deprecation = aspects.get("deprecation") or aspects.get("datasetDeprecation") or {}
    fields = (aspects.get("schemaMetadata") or {}).get("fields") or ()
    dataset = _DATASET.fullmatch(urn)
    return asset(
        urn,
        dataset[1] if dataset else None,
        deprecated=bool(deprecation.get("deprecated")),
        replacement=deprecation.get("replacement"),
        owners=(each["owner"] for each in (aspects.get("ownership") or {}).get("owners") or ()),
        columns=((field["fieldPath"], field.get("nativeDataType")) for field in fields),
        consumers=consumers,
    )


def inputs_of(aspects: Json) -> Iterator[str]:
    for name, members in INPUTS.items():
        for member in members:
            yield from map(urn_in, aspects.get(name, {}).get(member) or ())


def urn_in(entry: str | Json) -> str:
    """Return what an entry of an aspect's list is about."""
    if isinstance(entry, str):
        return entry
    members = ("dataset", "destinationUrn", "string", "owner", "fieldPath")
    return next((entry[member] for member in members if member in entry), "")
