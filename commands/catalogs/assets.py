"""What a snapshot keeps of one dataset, dashboard or job."""

from collections.abc import Iterable

from ...ledger.canonical import Json
from ...ledger.records.catalog import MAX_COLUMNS, MAX_CONSUMERS, MAX_OWNERS
from ..imports.logs import one_line


def asset(
    identity: str,
    name: str | None,
    *,
    deprecated: bool,
    deprecated_from: str | None = None,
    replacement: str | None,
    owners: Iterable[str],
    columns: Iterable[tuple[str, str | None]],
    consumers: Iterable[str] | None,
) -> Json:
    """`name` is what a query would call it. `consumers` is None if lineage could not be read."""
    typed = [
        {"name": one_line(column), "type": one_line(kind, 60) if kind else None}
        for column, kind in columns
    ]
    return {
        "id": _as_id(identity),
        "name": one_line(name.lower(), 100) if name else None,
        "deprecated": deprecated,
        "deprecatedFrom": deprecated_from,
        "replacement": _as_id(replacement) if replacement else None,
        "owners": sorted(set(map(one_line, owners)))[:MAX_OWNERS],
        "columns": typed[:MAX_COLUMNS],
        "consumers": None
        if consumers is None
        else sorted(set(map(_as_id, consumers)))[:MAX_CONSUMERS],
    }


def _as_id(identity: str) -> str:
    return one_line(identity, 200)
