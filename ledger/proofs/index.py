"""The stream index: a compact sparse Merkle tree from stream key to stream state.

A node is stored under its path, a string of key bits, as the very bytes that get hashed.
So each read is checked against its parent, and a damaged node never reaches a new root.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ..format.canonical import sha256
from ..format.errors import VerificationError
from .streams import EMPTY

LEAF, BRANCH = b"\x02", b"\x03"
_NOTHING = b""
_NODE_BYTES = 65
_MOST_KNOWN = 20_000
_FEW = 4


class IndexProof(NamedTuple):
    """The siblings from the root down, and the one entry (key, state) where that path ends."""

    siblings: Sequence[bytes]
    entry: tuple[bytes, bytes] | None

    def state_under(self, root: bytes, key: bytes) -> bytes | None:
        """Return the state that the root commits to for this key, or None if the proof fails."""
        if len(self.siblings) > 256:
            return None
        *_, top = self.nodes(key)
        if _hash(top) != root:
            return None
        return self.entry[1] if self.entry and self.entry[0] == key else EMPTY

    def nodes(self, key: bytes) -> Iterator[bytes]:
        """Yield the nodes from the path's end up to the root. An empty end has no bytes."""
        yield (node := leaf_node(*self.entry) if self.entry else _NOTHING)
        for depth, sibling in reversed(list(enumerate(self.siblings[:256]))):
            top = _hash(node)
            yield (node := BRANCH + (sibling + top if _side_of(key, depth) else top + sibling))


class Index:
    """A tree over stored nodes. Updates collect in `changed`, where b"" removes a node.

    `known` holds nodes by their hash, so it can outlive a transaction and never be stale.
    """

    def __init__(
        self,
        read_node: Callable[[str], bytes | None],
        root: bytes,
        known: dict[bytes, bytes] | None = None,
    ) -> None:
        self._read_node = read_node
        self._known = {} if known is None else known
        self.root = root
        self.changed: dict[str, bytes] = {}

    def prove(self, key: bytes) -> IndexProof:
        _, siblings, node = self._descend(key)
        return IndexProof(siblings, _halves(node) if node else None)

    def state(self, key: bytes) -> bytes:
        entry = self.prove(key).entry
        return entry[1] if entry and entry[0] == key else EMPTY

    def nodes(self, expected: bytes, path: str = "") -> Iterator[tuple[str, bytes]]:
        """Yield every node by its path, each checked against the root that is expected."""
        if node := self._node(path, expected):
            yield path, node
        for side, child in enumerate(_halves(node) if node.startswith(BRANCH) else ()):
            yield from self.nodes(child, path + str(side))

    def update(self, states: Mapping[bytes, bytes]) -> None:
        """Set the state of each key. EMPTY removes it, which is how an older head is rebuilt."""
        rest = dict(states)
        if len(rest) <= _FEW:
            rest = {key: state for key, state in rest.items() if not self._replace(key, state)}
        if rest:
            self.root = _hash(self._rebuild("", self._node("", self.root), rest))

    def _descend(self, key: bytes) -> tuple[str, list[bytes], bytes]:
        """Return the path along a key, the siblings on the way, and the node where it ends."""
        bits, siblings = f"{int.from_bytes(key):0256b}", list[bytes]()
        node = self._node("", self.root)
        while node.startswith(BRANCH):
            depth = len(siblings)
            child, sibling = _halves(node)
            if bits[depth] == "1":
                child, sibling = sibling, child
            siblings.append(sibling)
            node = self._node(bits[: depth + 1], child)
        return bits[: len(siblings)], siblings, node

    def _replace(self, key: bytes, state: bytes) -> bool:
        """Give a key that is there a new state, which leaves the tree's shape as it is."""
        path, siblings, node = self._descend(key)
        if state == EMPTY or node[1:33] != key:
            return False
        node = leaf_node(key, state)
        while True:
            self.changed[path] = node
            self._remember(top := sha256(node), node)
            if not path:
                self.root = top
                return True
            sibling = siblings.pop()
            path, node = path[:-1], BRANCH + (sibling + top if path[-1] == "1" else top + sibling)

    def _remember(self, digest: bytes, node: bytes) -> None:
        if len(self._known) >= _MOST_KNOWN:
            self._known.clear()
        self._known[digest] = node

    def _rebuild(self, path: str, node: bytes, states: dict[bytes, bytes]) -> bytes:
        children = _halves(node) if node.startswith(BRANCH) else (EMPTY, EMPTY)
        if not node.startswith(BRANCH):
            resident = dict([_halves(node)]) if node else {}
            states = {key: state for key, state in (resident | states).items() if state != EMPTY}
            if len(states) < 2:
                return self._put(path, leaf_node(*states.popitem()) if states else _NOTHING)
        hashes = list(children)
        for side, share in _by_side(states, len(path)):
            below = path + str(side)
            hashes[side] = _hash(self._rebuild(below, self._node(below, children[side]), share))
        return self._put(path, self._join(path, *hashes))

    def _join(self, path: str, left: bytes, right: bytes) -> bytes:
        if EMPTY in (left, right):
            below, occupied = (path + "1", right) if left == EMPTY else (path + "0", left)
            only = self._node(below, occupied)
            if not only.startswith(BRANCH):  # a lone entry moves up
                self._put(below, _NOTHING)
                return only
        return BRANCH + left + right

    def _put(self, path: str, node: bytes) -> bytes:
        self.changed[path] = node
        return node

    def _node(self, path: str, expected: bytes) -> bytes:
        if expected == EMPTY:
            return _NOTHING
        if len(path) < 256 and (node := self._known.get(expected)):
            return node
        node = self.changed.get(path) or self._read_node(path)
        if not node or sha256(node) != expected:
            raise VerificationError("the stored stream index does not match the newest seal")
        if len(node) != _NODE_BYTES or (len(path) == 256 and node.startswith(BRANCH)):
            raise VerificationError("the newest seal commits to a malformed stream index")
        self._remember(expected, node)
        return node


def _by_side(states: dict[bytes, bytes], depth: int) -> Iterator[tuple[int, dict[bytes, bytes]]]:
    shares: tuple[dict[bytes, bytes], ...] = ({}, {})
    for key, state in states.items():
        shares[_side_of(key, depth)][key] = state
    return ((side, share) for side, share in enumerate(shares) if share)


def leaf_node(key: bytes, state: bytes) -> bytes:
    return LEAF + key + state


def _side_of(key: bytes, depth: int) -> int:
    return key[depth >> 3] >> (7 - (depth & 7)) & 1


def _halves(node: bytes) -> tuple[bytes, bytes]:
    return node[1:33], node[33:]


def _hash(node: bytes) -> bytes:
    return sha256(node) if node else EMPTY
