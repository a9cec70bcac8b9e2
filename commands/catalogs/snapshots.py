"""Sign what a catalog says now, so that no replay has to ask it."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ...ledger.canonical import Json, canon, digest
from ...ledger.envelopes import sign
from ...ledger.errors import RefusedError
from ...ledger.keys import SigningKey
from ...ledger.ledger import Ledger
from ...ledger.records.catalog import DEFAULT_CATALOG, SNAPSHOT, SNAPSHOT_PART
from ...ledger.shapes import ID, checked
from ...projections.results import Result
from ..arguments import File
from ..imports.logs import one_line
from ..imports.readers import importing
from ..imports.streaming import is_array
from . import datahub_aspects, dbt
from .datahub import CatalogError, DataHub

_PART_BYTES = 200_000


def snapshot_file(
    ledger: Ledger, file: File, *, name: str = DEFAULT_CATALOG, key: SigningKey | None = None
) -> Result:
    """Take a dbt `manifest.json` or a DataHub metadata file."""
    path = Path(file)
    with importing(path):
        kind, read = ("datahub-file", datahub_aspects.read) if is_array(path) else ("dbt", dbt.read)
        assets = list(read(path))
        if not assets:
            raise RefusedError("it lists no datasets")
    return commit_snapshot(ledger, name, kind, assets, None, key)


def snapshot_datahub(
    ledger: Ledger,
    server: str,
    *,
    datasets: Sequence[str] = (),
    platform: str | None = None,
    name: str = DEFAULT_CATALOG,
    key: SigningKey | None = None,
) -> Result:
    """Ask a DataHub server. If it fails, that is recorded, and answers become UNKNOWN."""
    ledger.require_writable()
    checked(ID, name, "the catalog's name")
    if datasets and platform:
        raise RefusedError("give datasets or a platform, not both")
    if odd := [urn for urn in datasets if not urn.startswith("urn:li:dataset:(")]:
        raise RefusedError(f"{odd[0]} is not a dataset's URN")
    try:
        assets = list(DataHub(server).assets(datasets, platform))
        failure = None if assets else "DataHub listed no datasets"
    except CatalogError as error:
        assets, failure = [], one_line(error, 250)
    return commit_snapshot(ledger, name, "datahub", assets, failure, key)


def commit_snapshot(
    ledger: Ledger,
    name: str,
    kind: str,
    assets: Sequence[Json],
    failure: str | None,
    key: SigningKey | None,
) -> Result:
    checked(ID, name, "the catalog's name")
    ledger.require_writable()
    key = key or ledger.keys.load()
    parts: list[Json] = [{"schema": SNAPSHOT_PART, "assets": each} for each in _in_parts(assets)]
    taken = {"name": name, "format": kind, "takenAt": ledger.clock(), "failure": failure}
    snapshot: Json = {"schema": SNAPSHOT, **taken, "parts": list(map(digest, parts))}
    head = ledger.append([sign(payload, key) for payload in (*parts, snapshot)]).head
    deprecated = sorted(each["name"] or each["id"] for each in assets if each["deprecated"])
    return Result({"head": head, **taken, "assets": len(assets), "deprecated": deprecated})


def _in_parts(assets: Iterable[Json]) -> Iterator[list[Json]]:
    """Cut where an id's hash says so, so that one change leaves the other parts as they were."""
    part, size = [], 0
    for asset in sorted(assets, key=lambda each: str(each["id"])):
        part.append(asset)
        size += len(canon(asset))
        if size > _PART_BYTES or digest(asset["id"]).startswith("00"):
            yield part
            part, size = [], 0
    if part:
        yield part
