"""Write the verified tables of builds, runs, items and incidents as SQLite or CSV."""

import csv
import io
import shutil
import sqlite3
from collections.abc import Iterable
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, cast, get_args, get_type_hints

from ...ledger.format.errors import RefusedError, StorageError
from ...ledger.ledger import Ledger
from ...ledger.log.views import View
from ...ledger.machine.files import writing
from ...ledger.records.kya import MANIFEST
from ...projections.answers.changes.forms import TablesJson
from ...projections.answers.changes.tables import (
    Cell,
    ResultRows,
    StampRow,
    tables_needs,
    tables_of,
)
from ...projections.evidence.results import Result
from ...projections.render.changes.spreadsheet import as_text_cell
from ..support.arguments import Document, File, as_policy
from .changes import as_agent

TableFormat = Literal["sqlite", "csv"]

_PRIMARY_KEYS = {"builds": "build_id", "runs": "run_id", "incidents": "seq"}
_REFERENCES = {
    "runs": ("build_id", "builds"),
    "items": ("run_id", "runs"),
    "incidents": ("build_id", "builds"),
}


class ExportedTables(Result):
    """Where the tables went, and how many rows each has. `members` is `json`, typed."""

    @property
    def members(self) -> TablesJson:
        return cast(TablesJson, self.json)

    @property
    def rows(self) -> dict[str, int]:
        return self.members["rows"]


def export_tables(
    ledger: Ledger,
    out: File,
    format: TableFormat,
    *,
    agent: str | None = None,
    policy: Document | None = None,
    head: str | None = None,
    pin: File | None = None,
) -> ExportedTables:
    """Write one SQLite file, or a folder of CSV files. Only an earlier export is replaced.

    The tables cover `agent`, or else the policy's agent, or else every agent.
    """
    if format not in get_args(TableFormat):
        raise RefusedError(f"format: expected sqlite or csv, got {format!r}")
    trusted = None if policy is None else as_policy(policy)
    name, version = as_agent(agent) if agent is not None else (trusted and trusted.agent, None)
    seen = ledger.view(head=head, pin=pin)
    agents = [name] if name else _agents(ledger, seen)
    view = ledger.view(tables_needs(agents, trusted), head=seen.head, pin=pin)
    tables = tables_of(view if seen.pinned else view.unpinned(), agents, trusted, version)
    if version and not tables.builds:
        raise RefusedError(f"{agent} has no records that count; see `kya history {name}`")
    (_write_sqlite if format == "sqlite" else _write_csv)(tables, Path(out))
    rows = {table: len(rows) for table, _, rows in tables.named() if table != "stamp"}
    return ExportedTables({**tables.stamp, "out": str(out), "format": format, "rows": rows})


def _agents(ledger: Ledger, view: View) -> list[str]:
    """No stream lists the agents, so only a walk along the chain shows that none is left out."""
    manifests = (event for event in ledger.history(view) if event.type == MANIFEST)
    return sorted({event.payload["agent"]["id"] for event in manifests})


def _write_sqlite(tables: ResultRows, out: Path) -> None:
    from sqlite_utils import Database  # only now: start-up counts

    is_ours = _holds_only(out, {name for name, _, _ in tables.named()})
    with writing(out, replace=is_ours) as file, TemporaryDirectory() as folder:
        draft = Path(folder) / "tables.db"
        try:
            with closing(Database(draft)) as database:
                for name, row_type, rows in tables.named():
                    columns, reference = _columns(row_type), _REFERENCES.get(name)
                    table = database.create_table(
                        name,
                        columns,
                        pk=_PRIMARY_KEYS.get(name),
                        foreign_keys=[(*reference, reference[0])] if reference else None,
                    )
                    table.insert_all(dict(zip(columns, row, strict=True)) for row in rows)
                    if reference:
                        table.create_index([reference[0]])
        except sqlite3.OperationalError as error:
            raise StorageError(f"cannot write {out}: {error}") from None
        with draft.open("rb") as written:
            shutil.copyfileobj(written, file)


def _holds_only(path: Path, names: set[str]) -> bool:
    """Whether it is a database of these tables, to which nobody has added a table or a view."""
    if not path.is_file():
        return False
    listing = "select name from sqlite_master where type in ('table', 'view')"
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            return {name for (name,) in database.execute(listing)} == names
    except sqlite3.DatabaseError:
        return False


def _write_csv(tables: ResultRows, folder: Path) -> None:
    if folder.is_file():
        raise RefusedError(f"{folder} is a file; --format csv writes a folder, one file a table")
    stamp, heading = folder / "stamp.csv", ",".join(StampRow._fields).encode("utf-8-sig")
    is_ours = stamp.is_file() and stamp.read_bytes().startswith(heading)
    with ExitStack() as files:  # no file appears until all are written
        for name, row_type, rows in tables.named():
            file = files.enter_context(writing(folder / f"{name}.csv", replace=is_ours))
            # Without the byte order mark, Excel reads UTF-8 as the local code page.
            text = io.TextIOWrapper(file, "utf-8-sig", newline="")
            writer = csv.writer(text)
            writer.writerow(_columns(row_type))
            writer.writerows(map(_for_a_spreadsheet, rows))
            text.detach()


def _for_a_spreadsheet(row: Iterable[Cell]) -> list[Cell]:
    return [as_text_cell(cell) if isinstance(cell, str) else cell for cell in row]


def _columns(row_type: type) -> dict[str, type]:
    """Of a type such as `str | None`, SQLite needs the first."""
    return {name: (*get_args(hint), hint)[0] for name, hint in get_type_hints(row_type).items()}
