"""Every query over a ledger in PostgreSQL."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

import psycopg

from ..log.events import StoredEvent
from ..log.storage import DERIVED_TABLES, KEY_BYTES, EventRow, Rows, last_seq
from ..proofs.streams import StreamTip

Connection = psycopg.Connection[tuple[Any, ...]]

_EVENT = "coalesce(header, ''), coalesce(record, '')"
_TIP = "SELECT length, state FROM kya.stream_events"
# The driver holds a whole result in memory, and a record can be a mebibyte.
_PAGE_EVENTS = 250
_PAGE_ROWS = 10_000


class PostgresTables:
    """Each query is a round trip, so a commit has `prefetch` make its thousands in three."""

    def __init__(self, connection: Connection) -> None:
        self._db = connection
        self._cursor = connection.cursor(binary=True)
        self._size: int | None = None
        self._seqs: dict[bytes, int | None] = {}
        self._tips: dict[bytes, StreamTip] = {}
        self._nodes: dict[bytes, bytes | None] = {}

    def size(self) -> int:
        if self._size is None:
            self._size = int(self._value("SELECT coalesce(max(seq) + 1, 0) FROM kya.events"))
        return self._size

    def events(self, start: int, stop: int) -> Iterator[EventRow]:
        return self._range(_EVENT, start, stop, _PAGE_EVENTS)

    def headers(self, start: int, stop: int) -> Iterator[bytes]:
        return (row[1] for row in self._range("coalesce(header, '')", start, stop, _PAGE_ROWS))

    def stream_events(
        self, key: bytes, before: int, start: int = 0
    ) -> Iterator[tuple[int, StoredEvent | None]]:
        query = (
            f"SELECT s.seq, {_EVENT} FROM kya.stream_events s LEFT JOIN LATERAL"
            " (SELECT * FROM kya.events WHERE seq = s.seq LIMIT 1) e ON true"
            " WHERE stream = %s AND s.seq >= %s AND s.seq < %s"
            f" ORDER BY s.seq LIMIT {_PAGE_EVENTS}"
        )
        while start < before:
            rows = self._rows(query, key[:KEY_BYTES], start, before)
            for seq, head, record in rows:
                yield seq, StoredEvent(head, record) if head else None
            start = rows[-1][0] + 1 if len(rows) == _PAGE_EVENTS else before

    def stream_tip(self, key: bytes, before: int) -> StreamTip:
        key = key[:KEY_BYTES]
        if key in self._tips and before >= self.size():
            return self._tips[key]
        query = f"{_TIP} WHERE stream = %s AND seq < %s ORDER BY seq DESC LIMIT 1"
        return next((StreamTip(*row) for row in self._rows(query, key, before)), StreamTip())

    def lookup(self, key: bytes) -> int | None:
        key = key[:KEY_BYTES]
        if key in self._seqs:
            return self._seqs[key]
        seq: int | None = self._value("SELECT seq FROM kya.lookup WHERE key = %s", key)
        return seq

    def search(self, text: str, before: int) -> list[int]:
        rows = self._rows(
            "SELECT seq FROM kya.events WHERE seq < %s"
            " AND (position(%s IN header) > 0 OR position(%s IN record) > 0)",
            before,
            *[text.encode()] * 2,
        )
        return [seq for (seq,) in rows]

    def tree_node(self, level: int, index: int) -> bytes | None:
        query = "SELECT hash FROM kya.tree_nodes WHERE last_seq = %s AND level = %s"
        node: bytes | None = self._value(query, last_seq(level, index), level)
        return node

    def index_node(self, path: str) -> bytes | None:
        key = path.encode()
        if key not in self._nodes:
            self._nodes[key] = self._value("SELECT node FROM kya.index_nodes WHERE path = %s", key)
        return self._nodes[key]

    def prefetch(self, repeat_keys: Collection[bytes], stream_keys: Collection[bytes]) -> None:
        self._seqs = dict.fromkeys(key[:KEY_BYTES] for key in repeat_keys)
        query = "SELECT key, seq FROM kya.lookup WHERE key = ANY(%b)"
        self._seqs.update(self._rows(query, list(self._seqs)))

        self._tips = {key[:KEY_BYTES]: StreamTip() for key in stream_keys}
        query = (
            "SELECT wanted, length, state FROM unnest(%b::bytea[]) wanted,"
            f" LATERAL ({_TIP} WHERE stream = wanted ORDER BY seq DESC LIMIT 1) tip"
        )
        for key, length, state in self._rows(query, list(self._tips)):
            self._tips[key] = StreamTip(length, state)

        # Keys are random, so few paths in the index are longer than this.
        depth = self.size().bit_length() + 2
        paths = (f"{int.from_bytes(key):0256b}".encode() for key in stream_keys)
        self._nodes = dict.fromkeys(path[:length] for path in paths for length in range(depth))
        query = "SELECT path, node FROM kya.index_nodes WHERE path = ANY(%b)"
        self._nodes.update(self._rows(query, list(self._nodes)))

    def dump(self, table: str) -> Iterable[tuple[object, ...]]:
        assert table in DERIVED_TABLES
        order = "1, 2" if table in ("stream_events", "tree_nodes") else "1"
        # The cursor ends with the transaction, also where a comparison stops early.
        self._db.execute(f"DECLARE {table} CURSOR FOR SELECT * FROM kya.{table} ORDER BY {order}")
        while rows := self._cursor.execute(
            f"FETCH {_PAGE_ROWS} FROM {table}", prepare=False
        ).fetchall():
            yield from rows
        self._db.execute(f"CLOSE {table}")

    def insert(self, rows: Rows) -> None:
        seqs = {key[:KEY_BYTES]: seq for key, seq in rows.lookup.items()}
        members = [(key[:KEY_BYTES], *rest) for key, *rest in rows.stream_events]
        nodes = [(last_seq(level, index), level, node) for level, index, node in rows.tree_nodes]
        self._copy("events", ["int8", "bytea", "bytea"], rows.events)
        self._copy("lookup", ["bytea", "int8"], sorted(seqs.items()))
        self._copy("stream_events", ["bytea", "int8", "int8", "bytea"], members)
        self._copy("tree_nodes", ["int8", "int8", "bytea"], nodes)
        self._size = None
        self._seqs.update((key, seqs[key]) for key in seqs.keys() & self._seqs.keys())
        for key, *_ in rows.stream_events:
            self._tips.pop(key[:KEY_BYTES], None)

    def set_index_nodes(self, nodes: Mapping[str, bytes]) -> None:
        changed = {path.encode(): node for path, node in nodes.items()}
        if changed:
            self._cursor.execute(
                "INSERT INTO kya.index_nodes SELECT * FROM unnest(%b::bytea[], %b::bytea[])"
                " ON CONFLICT (path) DO UPDATE SET node = excluded.node",
                (list(changed), list(changed.values())),
            )
        self._nodes.update((path, changed[path]) for path in changed.keys() & self._nodes.keys())

    def _range(self, columns: str, start: int, stop: int, page: int) -> Iterator[tuple[Any, ...]]:
        query = f"SELECT seq, {columns} FROM kya.events WHERE seq >= %s AND seq < %s ORDER BY seq"
        while start < stop:
            rows = self._rows(f"{query} LIMIT {page}", start, stop)
            yield from rows
            start = rows[-1][0] + 1 if len(rows) == page else stop

    def _copy(self, table: str, types: list[str], rows: Sequence[Sequence[object]]) -> None:
        if rows:
            with self._cursor.copy(f"COPY kya.{table} FROM STDIN (FORMAT BINARY)") as copy:
                copy.set_types(types)
                for row in rows:
                    copy.write_row(row)

    def _rows(self, query: str, *parameters: object) -> list[Any]:
        return self._cursor.execute(query, parameters).fetchall()

    def _value(self, query: str, *parameters: object) -> Any:
        return next((row[0] for row in self._rows(query, *parameters)), None)
