"""What a snapshot keeps of one dataset, dashboard or job."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice

from ....ledger.format.canonical import Json
from ....ledger.records.catalog import MAX_COLUMNS, MAX_CONSUMERS, MAX_OWNERS
from ...support.masking import mask, mask_ids
from ..logs.eval_logs import one_line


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
    return {
        "id": identity,
        "name": name,
        "deprecated": deprecated,
        "deprecatedFrom": deprecated_from,
        "replacement": replacement,
        "owners": list(owners),
        "columns": [{"name": n, "type": kind} for n, kind in islice(columns, MAX_COLUMNS)],
        "consumers": None if consumers is None else list(consumers),
    }


def fitted(assets: Sequence[Json]) -> list[Json]:
    """Mask and shorten the catalog's words for a record. Ids that differ stay different."""
    masked_ids = mask_ids({identity for each in assets for identity in _ids_in(each)})

    def as_id(identity: str) -> str:
        return one_line(masked_ids.get(identity, identity), 200)

    @cache
    def as_text(text: str, longest: int = 120) -> str:
        return one_line(mask(text), longest)

    return [
        {
            **each,
            "id": as_id(each["id"]),
            "name": one_line(mask(each["name"]).lower(), 100) if each["name"] else None,
            "replacement": as_id(each["replacement"]) if each["replacement"] else None,
            "owners": sorted(set(map(as_text, each["owners"])))[:MAX_OWNERS],
            "columns": [
                {
                    "name": as_text(column["name"]),
                    "type": as_text(column["type"], 60) if column["type"] else None,
                }
                for column in each["columns"]
            ],
            "consumers": each["consumers"]
            and sorted(set(map(as_id, each["consumers"])))[:MAX_CONSUMERS],
        }
        for each in assets
    ]


def _ids_in(each: Json) -> Iterator[str]:
    yield from filter(None, [each["id"], each["replacement"], *(each["consumers"] or ())])
