"""`kya catalog`."""

import os
from pathlib import Path
from typing import Any

import click

from ...ledger.records.catalog import DEFAULT_CATALOG
from ...projections.render.text.recordings import snapshot_text
from ..operations.runtime.catalogs import snapshot_datahub, snapshot_file
from .flags import option
from .invocation import Invocation, writes
from .modes import require_flags
from .values import FILE


@click.command()
@click.argument("file", type=FILE, required=False)
@option("--datahub", help="Its token is in DATAHUB_GMS_TOKEN.")
@option("--dataset", multiple=True, metavar="URN", help="From --datahub, take only those named.")
@option("--platform", help="With --datahub: only this platform's datasets.")
@option("--name", default=DEFAULT_CATALOG, help="Claims know it by that.")
@writes
def catalog(invocation: Invocation, file: Path | None, name: str, **flags: Any) -> None:
    """Sign a snapshot of a data catalog.

    FILE is a dbt manifest.json or a DataHub metadata file. If a server fails, the
    failure is recorded and this exits 2.

    \b
    kya catalog target/manifest.json
    kya catalog --datahub https://datahub.example.org/api/gms --platform snowflake
    """
    ledger, key = invocation.ledger(), invocation.key()
    if file:
        require_flags(flags, "A catalog from a file", [])
        result = snapshot_file(ledger, file, name=name, key=key).json
    else:
        flags["datahub"] = flags["datahub"] or os.environ.get("DATAHUB_GMS_URL") or None
        require_flags(flags, "Without a FILE, this", ["datahub"], ["dataset", "platform"])
        chosen = {"datasets": flags["dataset"], "platform": flags["platform"]}
        result = snapshot_datahub(ledger, flags["datahub"], **chosen, name=name, key=key).json
    invocation.show(result, snapshot_text(result), yes=not result["failure"])
