"""Assets from a dbt `manifest.json`."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from pathlib import Path
from typing import Any

import msgspec
from dateutil import parser

from ....ledger.format.canonical import Json
from ....ledger.format.errors import RefusedError, UpgradeNeededError
from ....ledger.format.times import to_time
from ..logs.checking import checked_as
from ..logs.streaming import first_at, members_at
from .assets import asset

_NEWEST_SCHEMA = 12
# Previews of dbt 2 gave this number to version 12.
_PREVIEW_SCHEMA = 20
_BUILT = ("model", "seed", "snapshot")
# A test or an analysis reads a model, but nobody depends on it.
_KEPT = (*_BUILT, "source", "exposure", "semantic_model")
_SECTIONS = ("nodes", "sources", "exposures", "semantic_models")
_LONGEST_DATE = 64


class _DbtOwner(msgspec.Struct):
    name: str | None = None


class _DbtGroup(msgspec.Struct):
    name: str
    owner: _DbtOwner | None = None


class _DbtColumn(msgspec.Struct):
    name: str
    data_type: str | None = None


class _NodeConfig(msgspec.Struct):
    meta: dict[str, Any] | None = None


class _Dependencies(msgspec.Struct):
    nodes: list[str] = []


class _NodeKind(msgspec.Struct):
    resource_type: str


class _DbtNode(_NodeKind):
    name: str
    database: str | None = None
    schema: str | None = None
    alias: str | None = None
    identifier: str | None = None
    relation_name: str | None = None
    version: Any = None
    latest_version: Any = None
    deprecation_date: str | None = None
    group: str | None = None
    owner: _DbtOwner | None = None
    columns: dict[str, _DbtColumn] | None = None
    meta: dict[str, Any] | None = None
    config: _NodeConfig | None = None
    depends_on: _Dependencies | None = None


def read(path: Path) -> Iterator[Json]:
    _check_schema(first_at(path, "metadata.dbt_schema_version"))
    nodes = {
        name: checked_as(_DbtNode, node, f"{name:.120}")
        for section in _SECTIONS
        for name, node in members_at(path, section)
        if checked_as(_NodeKind, node, f"{name:.120}").resource_type in _KEPT
    }
    children = _children(first_at(path, "child_map"), nodes)
    groups = (checked_as(_DbtGroup, group, "a group") for _, group in members_at(path, "groups"))
    group_owners = {group.name: group.owner for group in groups}
    latest = {
        node.name: name
        for name, node in nodes.items()
        if node.resource_type in _BUILT and str(node.version) == str(node.latest_version)
    }
    for name, node in nodes.items():
        date = node.deprecation_date
        yield asset(
            name,
            _table(node),
            deprecated=bool(date),
            deprecated_from=_deprecated_from(name, date) if date else None,
            replacement=_replacement(name, node, latest) if date else None,
            owners=_owners(node, node.owner or group_owners.get(node.group or "")),
            columns=((each.name, each.data_type) for each in (node.columns or {}).values()),
            consumers=None
            if children is None
            else [each for each in children.get(name, ()) if each in nodes],
        )


def _check_schema(schema: object) -> None:
    if not (found := re.search(r"/manifest/v([0-9]{1,6})\.json", str(schema))):
        raise RefusedError("it is not a dbt manifest.json or a DataHub metadata file")
    if (version := int(found[1])) > _NEWEST_SCHEMA and version != _PREVIEW_SCHEMA:
        raise UpgradeNeededError(f"dbt's manifest v{version}")


def _children(child_map: object, nodes: dict[str, _DbtNode]) -> dict[str, list[str]] | None:
    """Without a child map, turn the dependencies round. Without those, lineage is unknown."""
    if child_map:
        return checked_as(dict[str, list[str]], child_map, "child_map")
    children: dict[str, list[str]] = {}
    for name, node in nodes.items():
        if node.depends_on is None and node.resource_type not in ("source", "seed"):
            return None
        for parent in node.depends_on.nodes if node.depends_on else ():
            children.setdefault(parent, []).append(name)
    return children


def _deprecated_from(name: str, typed: str) -> str:
    """dbt 2 keeps the date as it was typed. One with no zone is taken as UTC."""
    year_first = re.match(r"\s*[0-9]{4}", typed)
    try:
        # A part that is left out, or a day that could be the month, gives two readings.
        readings = {
            parser.parse(typed, default=default, dayfirst=day_first, tzinfos=_zone)
            for default, day_first in (
                (datetime(2000, 1, 1), False),
                (datetime(2004, 3, 3), not year_first),
            )
            if len(typed) <= _LONGEST_DATE
        }
        if len(readings) == 1:
            return to_time(readings.pop())
    except (ValueError, ArithmeticError, RefusedError):
        pass
    raise RefusedError(
        f"the deprecation_date of {name:.120}, {typed!r:.80}, is not one clear date; "
        "write it like 2026-12-25, or 2026-12-25 18:00:00+01:00"
    )


def _zone(name: str | None, offset: int | None) -> tzinfo:
    if name and offset is None:
        raise ValueError("an abbreviation such as IST names several zones")
    return timezone(timedelta(seconds=offset)) if offset else UTC


def _table(node: _DbtNode) -> str | None:
    if not node.relation_name:
        return None
    table = node.alias or node.identifier or node.name
    return ".".join(filter(None, [node.database, node.schema, table]))


def _meta(node: _DbtNode) -> Json:
    return {**((node.config.meta if node.config else None) or {}), **(node.meta or {})}


def _replacement(name: str, node: _DbtNode, latest: dict[str, str]) -> str | None:
    """dbt has no such field: take `meta.replacement`, or else the model's latest version."""
    if stated := _meta(node).get("replacement"):
        return latest.get(str(stated), str(stated))
    successor = latest.get(node.name)
    return None if successor == name else successor


def _owners(node: _DbtNode, owner: _DbtOwner | None) -> list[str]:
    """Addresses are left out, since a record can never be erased."""
    names = [(owner.name if owner else None) or node.group, _meta(node).get("owner")]
    return [name for name in names if isinstance(name, str) and not re.search(r"\S@", name)]
