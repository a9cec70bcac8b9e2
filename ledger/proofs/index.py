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
        _, siblings, node = self._descend(key, "", self._node("", self.root))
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
        if states:
            self.root = self._rebuild("", self._node("", self.root), dict(states))

    def _descend(self, key: bytes, path: str, node: bytes) -> tuple[str, list[bytes], bytes]:
        """Follow a key down from a node. Return the path, the siblings on it, and its last node."""
        bits, depth, siblings = f"{int.from_bytes(key):0256b}", len(path), list[bytes]()
        while node[:1] == BRANCH:
            if bits[depth] == "1":
                sibling, child = node[1:33], node[33:]
            else:
                child, sibling = node[1:33], node[33:]
            siblings.append(sibling)
            depth += 1
            node = self._node(bits[:depth], child)
        return bits[:depth], siblings, node

    def _set_one(self, path: str, node: bytes, key: bytes, state: bytes) -> bytes:
        """As `_rebuild`, where no entry goes, so that the branches above it keep their shape."""
        path, siblings, node = self._descend(key, path, node)
        if node and node[1:33] != key:
            top = self._rebuild(path, _NOTHING, dict([_halves(node), (key, state)]))
        else:
            top = self._put(path, leaf_node(key, state))
        for sibling in reversed(siblings):
            node = BRANCH + (sibling + top if path[-1] == "1" else top + sibling)
            top = self._put(path := path[:-1], node)
        return top

    def _remember(self, digest: bytes, node: bytes) -> None:
        if len(self._known) >= _MOST_KNOWN:
            self._known.clear()
        self._known[digest] = node

    def _rebuild(self, path: str, node: bytes, states: dict[bytes, bytes]) -> bytes:
        """Return the hash of what stands at `path` once the states are set."""
        if len(states) == 1 and EMPTY not in states.values():
            return self._set_one(path, node, *states.popitem())
        children = _halves(node) if node.startswith(BRANCH) else (EMPTY, EMPTY)
        if not node.startswith(BRANCH):
            resident = dict([_halves(node)]) if node else {}
            states = {key: state for key, state in (resident | states).items() if state != EMPTY}
            if len(states) < 2:
                return self._put(path, leaf_node(*states.popitem()) if states else _NOTHING)
        hashes = list(children)
        for side, share in _by_side(states, len(path)):
            below = path + str(side)
            hashes[side] = self._rebuild(below, self._node(below, children[side]), share)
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
        """Return the node's hash."""
        self.changed[path] = node
        if not node:
            return EMPTY
        self._remember(digest := sha256(node), node)
        return digest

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
