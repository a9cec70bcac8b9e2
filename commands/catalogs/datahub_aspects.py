"""Assets from DataHub's aspects, and those aspects from a metadata file."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from ...ledger.canonical import Json
from ...ledger.errors import RefusedError
from ..imports.streaming import values_at
from .assets import asset

ASPECTS = ("status", "deprecation", "ownership", "schemaMetadata")

_DATASET = re.compile(r"urn:li:dataset:\(urn:li:dataPlatform:[^,]+,(.+),[A-Za-z_]+\)")
# Where a consumer lists what it reads.
_INPUTS = {
    "upstreamLineage": ("upstreams",),
    "dataJobInputOutput": ("inputDatasets", "inputDatasetEdges"),
    "chartInfo": ("inputs", "inputEdges"),
    "dashboardInfo": ("datasets", "datasetEdges", "charts", "chartEdges"),
}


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


def read(path: Path) -> Iterator[Json]:
    entities: dict[str, Json] = {}
    for number, record in enumerate(values_at(path, "item"), 1):
        if "proposedSnapshot" in record or record["changeType"] != "UPSERT":
            kind = record.get("changeType", "an older snapshot record")
            raise RefusedError(f"record {number} is {kind}, and only UPSERT can be read")
        aspects = entities.setdefault(record["entityUrn"], {})
        if record["aspectName"] in (*ASPECTS, "datasetDeprecation", *_INPUTS):
            aspects[record["aspectName"]] = record["aspect"]["json"]
    live = {urn: aspects for urn, aspects in entities.items() if not is_removed(aspects)}
    consumers: dict[str, list[str]] = {}
    for urn, aspects in live.items():
        for source in _inputs(aspects):
            consumers.setdefault(source, []).append(urn)
    for urn, aspects in live.items():
        if _DATASET.fullmatch(urn) or aspects.keys() & _INPUTS.keys():
            yield as_asset(urn, aspects, consumers.get(urn, []))


def _inputs(aspects: Json) -> Iterator[str]:
    for name, members in _INPUTS.items():
        for member in members:
            for edge in (aspects.get(name) or {}).get(member) or ():
                if isinstance(edge, str):
                    yield edge
                else:
                    yield edge.get("dataset") or edge.get("destinationUrn") or edge["string"]
