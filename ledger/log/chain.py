"""Extend chain, tree, streams and index by one event at a time. Append and audit share this."""

from collections.abc import Collection, Iterable
from functools import partial

from ..format.canonical import Json
from ..format.errors import VerificationError
from ..proofs.index import Index
from ..proofs.merkle import Frontier
from ..proofs.streams import EMPTY, StreamTip, state_after, stream_key
from ..records.structure import SEAL
from .events import Event, StoredEvent
from .sources import subtree
from .storage import LOWEST_STORED_LEVEL, Membership, Rows, Tables

_FLUSH_EVENTS = 4096
_FLUSH_BYTES = 4 << 20


def frontier_after(tables: Tables, seal: Event) -> Frontier:
    """Return the tree's right edge up to and with a verified seal."""
    frontier = Frontier.load(partial(subtree, tables), seal.seq)
    if frontier.root().hex() != seal.payload["root"]:
        raise VerificationError("the stored event tree does not match the newest seal")
    frontier.add(bytes.fromhex(seal.digest))
    return frontier


class Chain:
    """The growing end of a ledger. Rows reach the tables on `flush`, which bounds memory."""

    def __init__(
        self,
        tables: Tables,
        frontier: Frontier | None = None,
        last: str | None = None,
        index_root: bytes = EMPTY,
        known_nodes: dict[bytes, bytes] | None = None,
    ) -> None:
        self.frontier = frontier or Frontier()
        self._last = bytes.fromhex(last or "")
        self._tables = tables
        self._index = Index(tables.index_node, index_root, known_nodes)
        self._rows = Rows()
        self._bytes = 0
        self._tips: dict[str, Membership] = {}
        self._unindexed: dict[bytes, bytes] = {}

    @property
    def size(self) -> int:
        return self.frontier.size

    @property
    def last(self) -> str | None:
        return self._last.hex() if self._last else None

    def prefetch(self, repeat_keys: Collection[bytes], streams: Iterable[str]) -> None:
        """Let the store fetch in one go what adding these will ask of it."""
        self._tables.prefetch(repeat_keys, [stream_key(name) for name in set(streams)])

    def position_of(self, repeat_key: bytes) -> int | None:
        seq = self._rows.lookup.get(repeat_key)
        return self._tables.lookup(repeat_key) if seq is None else seq

    def tip(self, name: str) -> StreamTip:
        return StreamTip(*(self._tips.get(name) or self._stored_tip(name))[2:])

    def add(
        self, digest: bytes, key: bytes, streams: Iterable[str], stored: StoredEvent | None
    ) -> None:
        """Add the next event, found by `key`. Without `stored`, keep only derived rows."""
        rows, tips, seq = self._rows, self._tips, self.frontier.size
        if stored:
            rows.events.append((seq, *stored))
            self._bytes += len(stored.record)
        rows.lookup[key] = seq
        rows.tree_nodes += self.frontier.add(digest)[LOWEST_STORED_LEVEL - 1 :]
        for name in streams:
            stream, _, length, state = tips.get(name) or self._stored_tip(name)
            self._unindexed[stream] = state = state_after(state, digest)
            tips[name] = row = stream, seq, length + 1, state
            rows.stream_events.append(row)
        self._last = digest
        derived = len(rows.lookup) + len(rows.stream_events)
        if derived > 2 * _FLUSH_EVENTS or self._bytes > _FLUSH_BYTES:
            self.flush()

    def seal_payload(self, ledger_id: str, at: str) -> Json:
        """Return what a true seal of everything so far states."""
        self._update_index()
        return {
            "schema": SEAL,
            "ledger": ledger_id,
            "at": at,
            "size": self.size,
            "prev": self.last,
            "root": self.frontier.root().hex(),
            "index": self._index.root.hex(),
        }

    def flush(self) -> None:
        self._update_index()
        self._tables.insert(self._rows)
        self._tables.set_index_nodes(self._index.changed)
        self._index.changed.clear()
        self._tips.clear()
        self._rows, self._bytes = Rows(), 0

    def _update_index(self) -> None:
        self._index.update(self._unindexed)
        self._unindexed.clear()

    def _stored_tip(self, name: str) -> Membership:
        key = stream_key(name)
        tip = self._tables.stream_tip(key, self.size)
        # The index is checked against the last seal, so this check covers the table too.
        if tip.state != self._index.state(key):
            raise VerificationError(f"the stored stream {name} does not match the newest seal")
        self._tips[name] = key, -1, *tip
        return self._tips[name]
