"""Assets from a DataHub metadata file, whose records are changes to apply in order."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import msgspec

from ....ledger.format.canonical import Json
from ....ledger.format.errors import RefusedError
from ..logs.checking import checked_as
from ..logs.streaming import is_array, values_at
from .datahub_aspects import (
    ASPECT_SHAPES,
    INPUTS,
    as_asset,
    inputs_of,
    is_dataset,
    is_removed,
    urn_in,
)

_Entities = dict[str, dict[str, Json]]


class _EntitySnapshot(msgspec.Struct):
    urn: str
    aspects: list[dict[str, Any]]


class _ChangeEvent(msgspec.Struct, rename="camel"):
    proposed_snapshot: dict[str, _EntitySnapshot]


class _AspectBody(msgspec.Struct):
    json: Any = None
    value: str | None = None


class _ChangeProposal(msgspec.Struct, rename="camel"):
    entity_urn: str
    change_type: Literal[
        "UPSERT", "UPDATE", "RESTATE", "CREATE", "CREATE_ENTITY", "PATCH", "DELETE"
    ]
    aspect_name: str | None = None
    aspect: _AspectBody | None = None


class _PatchStep(msgspec.Struct):
    op: Literal["add", "replace", "remove"]
    path: str
    value: Any = None


def read(path: Path) -> Iterator[Json]:
    entities: _Entities = {}
    for number, record in enumerate(values_at(path, "item" if is_array(path) else ""), 1):
        where = f"record {number}"
        match record:
            case {"proposedSnapshot": _}:
                _apply_snapshot(entities, checked_as(_ChangeEvent, record, where), where)
            case {"bucket": _}:
                pass  # usage figures, which DataHub drops too
            case _:
                _apply_proposal(entities, checked_as(_ChangeProposal, record, where), where)
    live = {urn: aspects for urn, aspects in entities.items() if not is_removed(aspects)}
    consumers: dict[str, list[str]] = {}
    for urn, aspects in live.items():
        for source in inputs_of(aspects):
            consumers.setdefault(source, []).append(urn)
    for urn, aspects in live.items():
        if is_dataset(urn) or aspects.keys() & INPUTS.keys():
            yield as_asset(urn, aspects, consumers.get(urn, []))


def _apply_snapshot(entities: _Entities, event: _ChangeEvent, where: str) -> None:
    if not event.proposed_snapshot:
        raise RefusedError(f"{where} has an empty proposedSnapshot")
    for snapshot in event.proposed_snapshot.values():
        aspects = entities.setdefault(snapshot.urn, {})
        for class_name, value in (pair for each in snapshot.aspects for pair in each.items()):
            # com.linkedin.pegasus2avro.schema.SchemaMetadata is the aspect schemaMetadata.
            short = class_name.rpartition(".")[2]
            if (name := short[:1].lower() + short[1:]) in ASPECT_SHAPES:
                aspects[name] = _checked_aspect(name, value, where)


def _apply_proposal(entities: _Entities, proposal: _ChangeProposal, where: str) -> None:
    urn, name, change = proposal.entity_urn, proposal.aspect_name or "", proposal.change_type
    if change == "DELETE":
        if not name or name.endswith("Key"):
            entities.pop(urn, None)
        else:
            entities.get(urn, {}).pop(name, None)
        return
    if change == "CREATE_ENTITY" and urn in entities:
        return
    aspects = entities.setdefault(urn, {})
    if name not in ASPECT_SHAPES or (change == "CREATE" and name in aspects):
        return
    body = _content(proposal.aspect or _AspectBody(), where)
    if change != "PATCH":
        aspects[name] = _checked_aspect(name, body, where)
        return
    steps = body.get("patch") if isinstance(body, dict) else body
    for step in checked_as(list[_PatchStep], steps, f"the patch of {where}"):
        _patch(aspects.setdefault(name, {}), name, step, where)


def _content(body: _AspectBody, where: str) -> Any:
    """Older files, and those written with legacy_nested_json_string, hold JSON as text."""
    try:
        return body.json if body.value is None else msgspec.json.decode(body.value)
    except (ValueError, msgspec.DecodeError, RecursionError):
        raise RefusedError(f"the aspect of {where} is not JSON") from None


def _checked_aspect(name: str, value: object, where: str) -> Json:
    """Return only the members that a snapshot keeps."""
    aspect: Json = checked_as(ASPECT_SHAPES[name], value, f"the {name} of {where}")
    return aspect


def _patch(aspect: Json, name: str, step: _PatchStep, where: str) -> None:
    """DataHub's paths name a list's entry by its URN, and not by its place as JSON Patch does."""
    parts = step.path.removeprefix("/").split("/")
    member, *keys = (part.replace("~1", "/").replace("~0", "~") for part in parts)
    if not member:
        raise RefusedError(f"{where} patches the whole of {name}; ingest it without patches")
    if member not in ASPECT_SHAPES[name].__annotations__ or (member == "fields" and keys[1:]):
        return  # such as lineage between columns, or a column's tags
    if not keys and step.op == "remove":
        aspect.pop(member, None)
    elif not keys:
        aspect |= _checked_aspect(name, {member: step.value}, where)
    elif step.op != "remove":
        added = _checked_aspect(name, {member: [step.value]}, where)[member]
        aspect[member] = aspect.get(member) or []
        aspect[member] += added
    elif isinstance(entries := aspect.get(member), list):
        aspect[member] = [entry for entry in entries if not _is_named(entry, keys)]


def _is_named(entry: str | Json, keys: list[str]) -> bool:
    """An owner may be removed in one role and stay in another."""
    match entry, keys:
        case {"owner": owner, "type": held}, [named, role, *_] if role:
            return bool(owner == named and held == role)
    return urn_in(entry) == keys[0]
