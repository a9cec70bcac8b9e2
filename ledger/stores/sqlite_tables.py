"""The SQLite schema of a ledger, and every query over it."""

import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from ..log.events import StoredEvent
from ..log.storage import KEY_BYTES, EventRow, Rows, last_seq
from ..proofs.streams import StreamTip

TABLES = """
CREATE TABLE events (seq INTEGER PRIMARY KEY, header TEXT NOT NULL, record TEXT NOT NULL);
CREATE TABLE lookup (key BLOB PRIMARY KEY, seq INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE stream_events (
    stream BLOB, seq INTEGER, length INTEGER NOT NULL, state BLOB NOT NULL,
    PRIMARY KEY (stream, seq)
) WITHOUT ROWID;
CREATE TABLE tree_nodes (
    last_seq INTEGER, level INTEGER, hash BLOB NOT NULL, PRIMARY KEY (last_seq, level)
) WITHOUT ROWID;
CREATE TABLE index_nodes (path TEXT PRIMARY KEY, node BLOB NOT NULL) WITHOUT ROWID;
"""

_REFUSE = "BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END;"
# These stop accidents, not attackers. REPLACE deletes without firing delete triggers.
GUARDS = f"""
CREATE TRIGGER events_no_replace BEFORE INSERT ON events
WHEN NEW.seq <= (SELECT max(seq) FROM events) {_REFUSE}
""" + "\n".join(
    f"CREATE TRIGGER {table}_no_{verb} BEFORE {verb.upper()} ON {table} {_REFUSE}"
    for table in ("events", "lookup", "stream_events", "tree_nodes")
    for verb in ("update", "delete")
)


def _bytes(column: str) -> str:
    """Keep a column that was edited to another type, or to NULL, from reaching the code as that."""
    return f"CAST(ifnull({column}, '') AS BLOB)"


def _typed(key: str, kind: str) -> str:
    """A key whose type was changed has the same bytes, but no query finds it any more."""
    return f"CASE typeof({key}) WHEN '{kind}' THEN {key} END"


_DUMPS = {
    "lookup": f"SELECT {_typed('key', 'blob')}, seq FROM lookup ORDER BY key",
    "stream_events": f"SELECT {_typed('stream', 'blob')}, seq, length, state FROM stream_events"
    " ORDER BY stream, seq",
    "tree_nodes": f"SELECT last_seq, {_typed('level', 'integer')}, hash FROM tree_nodes"
    " ORDER BY last_seq, level",
    "index_nodes": f"SELECT {_typed('path', 'text')}, node FROM index_nodes ORDER BY path",
}
_HEADER = _bytes("header")
_EVENT = f"{_HEADER}, {_bytes('record')}"

_MOST_ROWS = 128


class SqliteTables:
    """Python yields to its other threads at each step of a statement, so commits take few."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        connection.text_factory = bytes
        self._db = connection
        self._absent: set[bytes] = set()

    def size(self) -> int:
        return int(self._value("SELECT coalesce(max(seq) + 1, 0) FROM events"))

    def events(self, start: int, stop: int) -> Iterator[EventRow]:
        query = f"SELECT seq, {_EVENT} FROM events WHERE seq >= ? AND seq < ? ORDER BY seq"
        return self._db.execute(query, (start, stop))

    def headers(self, start: int, stop: int) -> Iterator[bytes]:
        query = f"SELECT {_HEADER} FROM events WHERE seq >= ? AND seq < ? ORDER BY seq"
        return (header for (header,) in self._db.execute(query, (start, stop)))

    def stream_events(
        self, key: bytes, before: int, start: int = 0
    ) -> Iterator[tuple[int, StoredEvent | None]]:
        rows = self._db.execute(
            f"SELECT CAST(seq AS INTEGER), {_EVENT} FROM stream_events LEFT JOIN events USING (seq)"
            " WHERE stream = ? AND seq >= ? AND seq < ? ORDER BY seq",
            (key[:KEY_BYTES], start, before),
        )
        return ((seq, StoredEvent(head, record) if head else None) for seq, head, record in rows)

    def stream_tip(self, key: bytes, before: int) -> StreamTip:
        row = self._db.execute(
            f"SELECT CAST(ifnull(length, 0) AS INTEGER), {_bytes('state')} FROM stream_events"
            " WHERE stream = ? AND seq < ? ORDER BY seq DESC LIMIT 1",
            (key[:KEY_BYTES], before),
        ).fetchone()
        return StreamTip(*row) if row else StreamTip()

    def lookup(self, key: bytes) -> int | None:
        if key[:KEY_BYTES] in self._absent:
            return None
        query = "SELECT CAST(seq AS INTEGER) FROM lookup WHERE key = ?"
        seq: int | None = self._value(query, key[:KEY_BYTES])
        return seq

    def search(self, text: str, before: int) -> list[int]:
        rows = self._db.execute(
            "SELECT seq FROM events WHERE seq < ? AND (instr(header, ?) OR instr(record, ?))",
            (before, text, text),
        )
        return [seq for (seq,) in rows]

    def tree_node(self, level: int, index: int) -> bytes | None:
        query = "SELECT CAST(hash AS BLOB) FROM tree_nodes WHERE last_seq = ? AND level = ?"
        node: bytes | None = self._value(query, last_seq(level, index), level)
        return node

    def index_node(self, path: str) -> bytes | None:
        query = "SELECT CAST(node AS BLOB) FROM index_nodes WHERE path = ?"
        node: bytes | None = self._value(query, path)
        return node

    def prefetch(self, repeat_keys: Collection[bytes], stream_keys: Collection[bytes]) -> None:
        keys = [key[:KEY_BYTES] for key in repeat_keys]
        absent = set(keys)
        for some in _pieces(keys):
            query = f"SELECT key FROM lookup WHERE key IN ({_repeated('?', len(some))})"
            absent.difference_update(key for (key,) in self._db.execute(query, some))
        self._absent = absent

    def dump(self, table: str) -> Iterable[tuple[object, ...]]:
        return self._db.execute(_DUMPS[table])

    def insert(self, rows: Rows) -> None:
        seqs = {key[:KEY_BYTES]: seq for key, seq in rows.lookup.items()}
        members = [(key[:KEY_BYTES], seq, n, state) for key, seq, n, state in rows.stream_events]
        nodes = [(last_seq(level, index), level, node) for level, index, node in rows.tree_nodes]
        self._absent.difference_update(seqs)
        self._write("INSERT INTO events", "(?, CAST(? AS TEXT), CAST(? AS TEXT))", rows.events)
        self._write("INSERT INTO lookup", "(?, ?)", sorted(seqs.items()))
        self._write("INSERT INTO stream_events", "(?, ?, ?, ?)", members)
        self._write("INSERT INTO tree_nodes", "(?, ?, ?)", nodes)

    def set_index_nodes(self, nodes: Mapping[str, bytes]) -> None:
        # History only grows, so no stored node is ever removed.
        self._write("REPLACE INTO index_nodes", "(?, ?)", sorted(nodes.items()))

    def _write(self, verb: str, row: str, rows: Sequence[Sequence[object]]) -> None:
        for some in _pieces(rows):
            values = list(chain.from_iterable(some))
            self._db.execute(f"{verb} VALUES {_repeated(row, len(some))}", values)

    def _value(self, query: str, *parameters: object) -> Any:
        row = self._db.execute(query, parameters).fetchone()
        return row[0] if row else None


def _pieces(items: Sequence[Any]) -> Iterator[Sequence[Any]]:
    """Their lengths are powers of two, so that few statements have to be compiled."""
    start = 0
    while left := len(items) - start:
        length = min(_MOST_ROWS, 1 << left.bit_length() - 1)
        yield items[start : start + length]
        start += length


def _repeated(text: str, times: int) -> str:
    return ",".join([text] * times)
