"""Sign what a catalog says now, so that no replay has to ask it."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ....ledger.format.canonical import Json, canon, digest
from ....ledger.format.envelopes import sign
from ....ledger.format.errors import RefusedError
from ....ledger.format.keys import SigningKey
from ....ledger.format.shapes import ID, checked
from ....ledger.ledger import Ledger
from ....ledger.records.catalog import DEFAULT_CATALOG, SNAPSHOT, SNAPSHOT_PART
from ....projections.evidence.results import Result
from ...connectors.catalogs import datahub_files, dbt
from ...connectors.catalogs.assets import fitted
from ...connectors.catalogs.datahub import CatalogError, DataHub
from ...connectors.logs.checking import importing
from ...connectors.logs.eval_logs import one_line
from ...connectors.logs.streaming import is_array, top_level_names
from ...support.arguments import File
from ...support.masking import mask

_PART_BYTES = 200_000


def snapshot_file(
    ledger: Ledger, file: File, *, name: str = DEFAULT_CATALOG, key: SigningKey | None = None
) -> Result:
    """Take a dbt `manifest.json` or a DataHub metadata file."""
    path = Path(file)
    with importing(path):
        kind = "datahub-file" if _is_from_datahub(path) else "dbt"
        assets = list(dbt.read(path) if kind == "dbt" else datahub_files.read(path))
        if not assets:
            raise RefusedError("it lists no datasets")
    return commit_snapshot(ledger, name, kind, assets, None, key)


def _is_from_datahub(path: Path) -> bool:
    """Its file is an array of records, or one record alone."""
    if is_array(path):
        return True
    signs = ("metadata", "proposedSnapshot", "entityUrn")
    return next((name for name in top_level_names(path) if name in signs), signs[0]) != signs[0]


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
        assets, failure = [], one_line(mask(str(error)), 250)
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
    assets = fitted(assets)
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
