"""Assets from a dbt `manifest.json`."""

import re
from collections.abc import Iterator
from pathlib import Path

from ...ledger.canonical import Json
from ...ledger.errors import RefusedError, UpgradeNeededError
from ...ledger.times import to_time
from ..imports.streaming import first_at, members_at
from .assets import asset

_NEWEST_SCHEMA = 12
_TABLES = ("model", "seed", "snapshot", "source")
# A test or an analysis reads a model, but nobody depends on it.
_KEPT = (*_TABLES, "exposure", "semantic_model")
_SECTIONS = ("nodes", "sources", "exposures", "semantic_models")
_UNUSED = ("raw_code", "compiled_code", "description")


def read(path: Path) -> Iterator[Json]:
    schema = first_at(path, "metadata.dbt_schema_version") or ""
    if not (version := re.search(r"/manifest/v(\d+)\.json", schema)):
        raise RefusedError("it is not a dbt manifest.json or a DataHub metadata file")
    if int(version[1]) > _NEWEST_SCHEMA:
        raise UpgradeNeededError(f"dbt's manifest v{version[1]}")
    nodes = {
        name: {member: value for member, value in node.items() if member not in _UNUSED}
        for section in _SECTIONS
        for name, node in members_at(path, section)
        if node["resource_type"] in _KEPT
    }
    children = first_at(path, "child_map")
    groups = {group["name"]: group["owner"] for _, group in members_at(path, "groups")}
    latest = {
        node["name"]: name
        for name, node in nodes.items()
        if node["resource_type"] in _TABLES[:3]
        and str(node.get("version")) == str(node.get("latest_version"))
    }
    for name, node in nodes.items():
        date, columns = node.get("deprecation_date"), (node.get("columns") or {}).values()
        yield asset(
            name,
            _table(node),
            deprecated=bool(date),
            deprecated_from=to_time(date) if date else None,
            replacement=_replacement(name, node, latest) if date else None,
            owners=_owners(node, groups),
            columns=((column["name"], column.get("data_type")) for column in columns),
            consumers=children and [each for each in children.get(name, ()) if each in nodes],
        )


def _table(node: Json) -> str | None:
    if not node.get("relation_name"):
        return None
    table = node.get("alias") or node.get("identifier") or node["name"]
    return ".".join(filter(None, [node.get("database"), node.get("schema"), table]))


def _meta(node: Json) -> Json:
    return {**((node.get("config") or {}).get("meta") or {}), **(node.get("meta") or {})}


def _replacement(name: str, node: Json, latest: dict[str, str]) -> str | None:
    """dbt has no such field: take `meta.replacement`, or else the model's latest version."""
    if stated := _meta(node).get("replacement"):
        return latest.get(stated, str(stated))
    successor = latest.get(node["name"])
    return None if successor == name else successor


def _owners(node: Json, groups: Json) -> list[str]:
    """Addresses are left out, since a record can never be erased."""
    owner = node.get("owner") or groups.get(node.get("group") or "") or {}
    names = [owner.get("name") or node.get("group"), _meta(node).get("owner")]
    return [name for name in names if isinstance(name, str) and not re.search(r"\S@", name)]
