"""Write the verified tables of builds, runs, items and incidents as SQLite or CSV."""

import csv
import io
import shutil
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, cast, get_args, get_type_hints

from ...ledger.format.errors import RefusedError, StorageError
from ...ledger.ledger import Ledger
from ...ledger.log.views import View
from ...ledger.machine.files import writing
from ...ledger.records.kya import MANIFEST
from ...projections.answers.changes.forms import TablesJson
from ...projections.answers.changes.reading import TrustedReading
from ...projections.answers.changes.tables import (
    ROW_TYPES,
    Cell,
    ResultRows,
    Row,
    StampRow,
)
from ...projections.evidence.results import Result
from ...projections.evidence.subjects import Subject
from ...projections.render.changes.spreadsheet import as_text_cell
from ..support.arguments import Document, File, as_policy
from ..support.portions import portions_of
from .changes import as_agent

TableFormat = Literal["sqlite", "csv"]
Batches = Iterator[tuple[str, Sequence[Row]]]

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
    about = (Subject(agent=each, version=version) for each in agents)
    portions = (each for one in about for each in portions_of(ledger, seen, one, trusted, pin))
    tables = ResultRows(TrustedReading(seen, trusted), portions)
    first = next(batches := iter(tables))  # most refusals come now, before a file is begun
    if version and not tables.counts["builds"]:
        raise RefusedError(f"{agent} has no records that count; see `kya history {name}`")
    (_write_sqlite if format == "sqlite" else _write_csv)(chain([first], batches), Path(out))
    counts = tables.counts
    return ExportedTables({**tables.stamp, "out": str(out), "format": format, "rows": counts})


def _agents(ledger: Ledger, view: View) -> list[str]:
    """No stream lists the agents, so only a walk along the chain shows that none is left out."""
    manifests = (event for event in ledger.history(view) if event.type == MANIFEST)
    return sorted({event.payload["agent"]["id"] for event in manifests})


def _write_sqlite(batches: Batches, out: Path) -> None:
    from sqlite_utils import Database  # only now: start-up counts

    is_ours = _holds_only(out, set(ROW_TYPES))
    with writing(out, replace=is_ours) as file, TemporaryDirectory() as folder:
        draft = Path(folder) / "tables.db"
        try:
            with closing(Database(draft)) as database:
                for name, row_type in ROW_TYPES.items():
                    reference = _REFERENCES.get(name)
                    table = database.create_table(
                        name,
                        _columns(row_type),
                        pk=_PRIMARY_KEYS.get(name),
                        foreign_keys=[(*reference, reference[0])] if reference else None,
                    )
                    if reference:
                        table.create_index([reference[0]])
                with database.conn:
                    for name, rows in batches:
                        places = ", ".join("?" * len(_columns(ROW_TYPES[name])))
                        database.conn.executemany(f"insert into {name} values ({places})", rows)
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


def _write_csv(batches: Batches, folder: Path) -> None:
    if folder.is_file():
        raise RefusedError(f"{folder} is a file; --format csv writes a folder, one file a table")
    stamp, heading = folder / "stamp.csv", ",".join(StampRow._fields).encode("utf-8-sig")
    is_ours = stamp.is_file() and stamp.read_bytes().startswith(heading)
    with ExitStack() as files:  # no file appears until all are written
        texts = {}
        for name, row_type in ROW_TYPES.items():
            file = files.enter_context(writing(folder / f"{name}.csv", replace=is_ours))
            # Without the byte order mark, Excel reads UTF-8 as the local code page.
            texts[name] = io.TextIOWrapper(file, "utf-8-sig", newline="")
            files.callback(texts[name].detach)
            csv.writer(texts[name]).writerow(_columns(row_type))
        for name, rows in batches:
            csv.writer(texts[name]).writerows(map(_for_a_spreadsheet, rows))


def _for_a_spreadsheet(row: Iterable[Cell]) -> list[Cell]:
    return [as_text_cell(cell) if isinstance(cell, str) else cell for cell in row]


def _columns(row_type: type) -> dict[str, type]:
    """Of a type such as `str | None`, SQLite needs the first."""
    return {name: (*get_args(hint), hint)[0] for name, hint in get_type_hints(row_type).items()}
