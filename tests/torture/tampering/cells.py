"""Every cell of a ledger's database, found from its own schema so that no new column escapes."""

import sqlite3
from contextlib import closing
from typing import NamedTuple

from tests.torture.tampering.evidence import flipped


class Cell(NamedTuple):
    table: str
    column: str
    key: dict
    value: object


def cells_by_column(database):
    columns = {}
    with closing(sqlite3.connect(database)) as db:
        db.row_factory = sqlite3.Row
        for (table,) in db.execute(
            "SELECT name FROM sqlite_master WHERE type = 'table'"
        ).fetchall():
            described = db.execute(f"PRAGMA table_info({table})").fetchall()
            keys = [each["name"] for each in described if each["pk"]]
            rows = db.execute(f"SELECT * FROM {table}").fetchall()
            assert rows, f"the table {table} is empty, so nothing in it would be changed"
            for name in (each["name"] for each in described):
                columns[f"{table}.{name}"] = [
                    Cell(table, name, {key: row[key] for key in keys}, row[name]) for row in rows
                ]
    return columns


def with_a_bit_flipped(value, chance):
    if isinstance(value, int):
        return value ^ 1 << chance.randrange(7)
    if isinstance(value, str):
        return with_a_bit_flipped(value.encode(), chance).decode() if value else "0"
    return flipped(value, chance.randrange(len(value)), chance.randrange(7))


def in_another_type(value):
    """SQLite lets any column hold any type, and the same bytes then compare as different."""
    if isinstance(value, bytes):
        return value.hex()
    return str(value).encode() if isinstance(value, int) else len(value) + 0.5


def change(database, cell, value):
    """Set one cell, and leave the triggers as they were. Tell whether the table took it."""
    where = " AND ".join(f"{name} = ?" for name in cell.key)
    with closing(sqlite3.connect(database, isolation_level=None)) as db:
        db.executescript("PRAGMA synchronous = OFF; BEGIN")
        triggers = db.execute("SELECT name, sql FROM sqlite_master WHERE type='trigger'").fetchall()
        for name, _ in triggers:
            db.execute(f"DROP TRIGGER {name}")
        try:
            update = f"UPDATE OR REPLACE {cell.table} SET {cell.column} = ? WHERE {where}"
            assert db.execute(update, (value, *cell.key.values())).rowcount == 1
        except sqlite3.IntegrityError:  # a row id is always an integer
            return False
        for _, sql in triggers:
            db.execute(sql)
        db.execute("COMMIT")
    return True
