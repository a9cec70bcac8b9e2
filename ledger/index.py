"""The stream index: a compact sparse Merkle tree from stream key to stream state.

A node is stored under its path, a string of key bits, as the very bytes that get hashed.
So each read is checked against its parent, and a damaged node never reaches a new root.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from .canonical import sha256
from .errors import VerificationError
from .streams import EMPTY

_LEAF, _BRANCH = b"\x02", b"\x03"
_NOTHING = b""
_NODE_BYTES = 65


@dataclass(frozen=True)
class IndexProof:
    """The siblings from the root down, and the one entry (key, state) where that path ends."""

    siblings: Sequence[bytes]
    entry: tuple[bytes, bytes] | None

    def state_under(self, root: bytes, key: bytes) -> bytes | None:
        """Return the state that the root commits to for this key, or None if the proof fails."""
        if len(self.siblings) > 256:
            return None
        top = _hash(_LEAF + b"".join(self.entry) if self.entry else _NOTHING)
        for depth, sibling in reversed(list(enumerate(self.siblings))):
            top = sha256(_BRANCH + (sibling + top if _bit(key, depth) else top + sibling))
        if top != root:
            return None
        return self.entry[1] if self.entry and self.entry[0] == key else EMPTY


class Index:
    """A tree over stored nodes. Updates collect in `changed`, where b"" removes a node."""

    def __init__(self, read_node: Callable[[str], bytes | None], root: bytes) -> None:
        self._read_node = read_node
        self.root = root
        self.changed: dict[str, bytes] = {}

    def prove(self, key: bytes) -> IndexProof:
        siblings, path = [], ""
        node = self._node(path, self.root)
        while node.startswith(_BRANCH):
            side = _bit(key, len(path))
            children = _halves(node)
            siblings.append(children[1 - side])
            path += str(side)
            node = self._node(path, children[side])
        return IndexProof(siblings, _halves(node) if node else None)

    def state(self, key: bytes) -> bytes:
        entry = self.prove(key).entry
        return entry[1] if entry and entry[0] == key else EMPTY

    def nodes(self, expected: bytes, path: str = "") -> Iterator[tuple[str, bytes]]:
        """Yield every node by its path, each checked against the root that is expected."""
        if node := self._node(path, expected):
            yield path, node
        for side, child in enumerate(_halves(node) if node.startswith(_BRANCH) else ()):
            yield from self.nodes(child, path + str(side))

    def update(self, states: Mapping[bytes, bytes]) -> None:
        """Set the state of each key. EMPTY removes it, which is how an older head is rebuilt."""
        if states:
            self.root = _hash(self._rebuild("", self._node("", self.root), dict(states)))

    def _rebuild(self, path: str, node: bytes, states: dict[bytes, bytes]) -> bytes:
        children = _halves(node) if node.startswith(_BRANCH) else (EMPTY, EMPTY)
        if not node.startswith(_BRANCH):
            resident = dict([_halves(node)]) if node else {}
            states = {key: state for key, state in (resident | states).items() if state != EMPTY}
            if len(states) < 2:
                return self._put(path, _LEAF + b"".join(states.popitem()) if states else _NOTHING)
        hashes = list(children)
        for side, share in _by_side(states, len(path)):
            below = path + str(side)
            hashes[side] = _hash(self._rebuild(below, self._node(below, children[side]), share))
        return self._put(path, self._join(path, *hashes))

    def _join(self, path: str, left: bytes, right: bytes) -> bytes:
        if EMPTY in (left, right):
            below, occupied = (path + "1", right) if left == EMPTY else (path + "0", left)
            only = self._node(below, occupied)
            if not only.startswith(_BRANCH):  # a lone entry moves up
                self._put(below, _NOTHING)
                return only
        return _BRANCH + left + right

    def _put(self, path: str, node: bytes) -> bytes:
        self.changed[path] = node
        return node

    def _node(self, path: str, expected: bytes) -> bytes:
        if expected == EMPTY:
            return _NOTHING
        node = self.changed.get(path) or self._read_node(path)
        if not node or sha256(node) != expected:
            raise VerificationError("the stored stream index does not match the newest seal")
        if len(node) != _NODE_BYTES or (len(path) == 256 and node.startswith(_BRANCH)):
            raise VerificationError("the newest seal commits to a malformed stream index")
        return node


def _by_side(states: dict[bytes, bytes], depth: int) -> Iterator[tuple[int, dict[bytes, bytes]]]:
    shares: tuple[dict[bytes, bytes], ...] = ({}, {})
    for key, state in states.items():
        shares[_bit(key, depth)][key] = state
    return ((side, share) for side, share in enumerate(shares) if share)


def _bit(key: bytes, depth: int) -> int:
    return key[depth >> 3] >> (7 - (depth & 7)) & 1


def _halves(node: bytes) -> tuple[bytes, bytes]:
    return node[1:33], node[33:]


def _hash(node: bytes) -> bytes:
    return sha256(node) if node else EMPTY
