"""Audit a store: its events, and then its derived tables against those that the events give."""

from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, nullcontext
from itertools import chain, islice
from typing import Any, NamedTuple, cast

from ..format.errors import VerificationError
from ..format.progress import Progress
from ..log.chain import frontier_after
from ..log.findings import Findings
from ..log.fingerprints import AuditNote, Fingerprint
from ..log.sources import WholeSource, index_at
from ..log.storage import DERIVED_TABLES, Tables
from ..log.views import read_view
from ..proofs.streams import StreamTip
from ..stores.sqlite import ScratchStore
from .full import Auditor

_ROWS_AT_ONCE = 2000
# Which column holds the event that a row came with. The index has only its newest state.
_SEQ_COLUMNS = {"lookup": 1, "stream_events": 1, "tree_nodes": 0}


class StoreAudit(NamedTuple):
    findings: Findings
    head: str
    note: AuditNote | None = None


def audit_store(source: WholeSource, progress: Progress) -> StoreAudit:
    """Audit a store that others may be appending to."""
    with closing(ScratchStore()) as scratch, scratch.writing() as rebuilt:
        return _finish(source, Auditor(rebuilt), rebuilt, None, progress)


def audit_store_since(source: WholeSource, note: AuditNote, progress: Progress) -> StoreAudit:
    """Check in full only what came after an earlier audit, and the rest against its fingerprints.

    Anything amiss leads to a full audit, which alone can say whether it is damage, and where.
    """
    try:
        with closing(ScratchStore()) as scratch, scratch.writing() as rebuilt:
            auditor = _resume(source, note, rebuilt, progress)
            return _finish(source, auditor, rebuilt, note, progress)
    except VerificationError:
        return audit_store(source, progress)


def _resume(source: WholeSource, note: AuditNote, rebuilt: Tables, progress: Progress) -> Auditor:
    size, history = note["events"], Fingerprint()
    with ThreadPoolExecutor(1) as other_core:  # hashes one page while this one reads the next
        hashed: Future[object] = other_core.submit(int)
        for page in source.pages(0, size):
            hashed.result()
            hashed = other_core.submit(history.add_lines, chain.from_iterable(page))
            progress(len(page))
        hashed.result()
    view = read_view(source, lambda _view: (), note["head"])
    if (history.hex(), view.seal.seq + 1) != (note["history"], size):
        raise VerificationError("the events are not those that were audited")
    root = bytes.fromhex(view.seal.payload["index"])
    with source.reading() as tables:
        frontier, nodes = (
            frontier_after(tables, view.seal),
            index_at(tables, view.seal.seq).nodes(root),
        )
        while some := dict(islice(nodes, _ROWS_AT_ONCE)):
            rebuilt.set_index_nodes(some)
    auditor = Auditor.after(view, cast(Tables, _OnTopOf(source, size, rebuilt)), frontier)
    auditor.history = history
    auditor.findings = Findings(
        size, note["seals"], 0, list(note["clockReversals"]), taken_over=size
    )
    return auditor


def _finish(
    source: WholeSource,
    auditor: Auditor,
    rebuilt: Tables,
    earlier: AuditNote | None,
    progress: Progress,
) -> StoreAudit:
    with source.reading() as tables:
        size = tables.size()
    auditor.walk(source.events(auditor.size, size), progress)
    # Derived tables can only be compared within one snapshot, so catch up inside it.
    with source.reading() as tables:
        snapshot = WholeSource(lambda: nullcontext(tables))
        auditor.walk(snapshot.events(size, tables.size()), progress)
        head = auditor.finish()
        for seq, *_ in tables.events(-(2**63), 0):
            raise VerificationError("it stands before the genesis", seq)
        fingerprint = _compare(tables, rebuilt, earlier, auditor.size)
    findings = auditor.findings
    note = {
        "head": head,
        "events": findings.events,
        "seals": findings.seals,
        "clockReversals": findings.clock_reversals,
        "history": auditor.history.hex(),
        "tables": fingerprint,
    }
    # A newer release may know these types, and has to check them itself.
    return StoreAudit(findings, head, None if findings.unknown_types else note)


def _compare(tables: Tables, rebuilt: Tables, earlier: AuditNote | None, size: int) -> str:
    """Raise unless each row was rebuilt or was audited earlier. Return the rows' fingerprint."""
    everything, audited = Fingerprint(), Fingerprint()
    for table in DERIVED_TABLES:
        expected, column = iter(rebuilt.dump(table)), _SEQ_COLUMNS.get(table)
        for rows in _in_batches(tables.dump(table)):
            if column is not None:
                everything.add_rows(rows)
            if column is not None and earlier:
                old, rows = _split(rows, column, earlier["events"])
                audited.add_rows(old)
            if rows != list(islice(expected, len(rows))):
                raise _mismatch(table, size)
        if next(expected, None):
            raise _mismatch(table, size)
    if earlier and audited.hex() != earlier["tables"]:
        raise VerificationError("the derived tables are not those that were audited")
    return everything.hex()


def _in_batches(rows: Iterable[Any]) -> Iterator[list[Any]]:
    rest = iter(rows)
    return iter(lambda: list(islice(rest, _ROWS_AT_ONCE)), [])


def _split(rows: list[Any], column: int, size: int) -> tuple[list[Any], list[Any]]:
    try:
        old = [row for row in rows if row[column] < size]
    except TypeError:
        raise VerificationError("a derived row has no position") from None
    return old, [row for row in rows if row[column] >= size] if len(old) < len(rows) else []


def _mismatch(table: str, size: int) -> VerificationError:
    return VerificationError(
        f"events 0 to {size - 1} are intact, but the table {table} does not match them: "
        "it was edited, or later events were cut off"
    )


class _OnTopOf:
    """Tables for the events from `size` on, which take earlier rows from the store.

    Those rows are believed only for now: `_compare` holds them to their fingerprint.
    """

    def __init__(self, source: WholeSource, size: int, rebuilt: Tables) -> None:
        self._source, self._size, self._rebuilt = source, size, rebuilt
        self._repeats: dict[bytes, int] = {}
        self._tips: dict[bytes, StreamTip] = {}

    def prefetch(self, repeat_keys: Collection[bytes], stream_keys: Collection[bytes]) -> None:
        self._rebuilt.prefetch(repeat_keys, stream_keys)
        with self._source.reading() as stored:
            stored.prefetch(repeat_keys, ())
            found = ((key, stored.lookup(key)) for key in repeat_keys)
            self._repeats = {key: seq for key, seq in found if seq is not None and seq < self._size}
            self._tips = {key: stored.stream_tip(key, self._size) for key in stream_keys}

    def lookup(self, key: bytes) -> int | None:
        return self._repeats[key] if key in self._repeats else self._rebuilt.lookup(key)

    def stream_tip(self, key: bytes, before: int) -> StreamTip:
        tip = self._rebuilt.stream_tip(key, before)
        return tip if tip.length else self._tips[key]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._rebuilt, name)
