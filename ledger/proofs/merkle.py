"""The RFC 6962 tree over event headers. A root or a proof reads O(log n) complete subtrees."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce

from ..format.canonical import sha256

# Return the hash of the complete subtree of 2**level leaves that is number `index` on its level.
Subtrees = Callable[[int, int], bytes]


def leaf_hash(entry: bytes) -> bytes:
    return sha256(b"\x00" + entry)


def node_hash(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right)


class Frontier:
    """The complete subtrees along a tree's right edge, largest first: all that growth needs."""

    def __init__(self) -> None:
        self.size = 0
        self._hashes: list[bytes] = []

    @classmethod
    def load(cls, subtrees: Subtrees, size: int) -> "Frontier":
        frontier = cls()
        frontier.size = size
        frontier._hashes = [subtrees(level, index) for level, index in _cover(0, size)]
        return frontier

    def add(self, leaf: bytes) -> list[tuple[int, int, bytes]]:
        """Add a leaf. Return the subtrees that it completes, as (level, index, hash)."""
        completed = []
        level, index, top = 0, self.size, leaf
        while index & 1:
            level, index, top = level + 1, index >> 1, node_hash(self._hashes.pop(), top)
            completed.append((level, index, top))
        self._hashes.append(top)
        self.size += 1
        return completed

    def root(self) -> bytes:
        return _fold(self._hashes) if self._hashes else sha256(b"")


def prove_inclusion(subtrees: Subtrees, index: int, size: int) -> list[bytes]:
    """Return the path from a leaf to the root of the first `size` leaves, deepest first."""
    path, start, stop = [], 0, size
    while stop - start > 1:
        middle = _split(start, stop)
        if index < middle:
            path.append(_range_root(subtrees, middle, stop))
            stop = middle
        else:
            path.append(_range_root(subtrees, start, middle))
            start = middle
    return path[::-1]


def prove_consistency(subtrees: Subtrees, old_size: int, size: int) -> list[bytes]:
    """Return RFC 6962's proof that a tree extends its first `old_size` leaves (1 or more)."""
    if old_size == size:
        return []
    # It is the inclusion path of the largest complete subtree that ends the old tree.
    level, index = list(_cover(0, old_size))[-1]
    path = prove_inclusion(subtrees, old_size - 1, size)[level:]
    return path if index == 0 else [subtrees(level, index), *path]


def is_included(leaf: bytes, index: int, size: int, path: Sequence[bytes], root: bytes) -> bool:
    climbed = _climb(leaf, index, size, path)
    return climbed is not None and len(leaf) == 32 and climbed[0] == root


def is_extended(
    old_root: bytes, leaf: bytes, index: int, size: int, path: Sequence[bytes], root: bytes
) -> bool:
    """Whether the tree holds `leaf` at `index`, right after the very leaves under `old_root`."""
    climbed = _climb(leaf, index, size, path)
    if climbed is None or not climbed[1]:
        return False
    return climbed[0] == root and _fold(climbed[1]) == old_root


def is_consistent(
    old_size: int, old_root: bytes, size: int, root: bytes, proof: Sequence[bytes]
) -> bool:
    if not 0 < old_size <= size:
        return False
    if old_size == size:
        return not proof and old_root == root
    level, index = list(_cover(0, old_size))[-1]
    hashes = [old_root, *proof] if index == 0 else list(proof)
    if not proof:
        return False
    climbed = _climb(hashes[0], index, ((size - 1) >> level) + 1, hashes[1:])
    if climbed is None:
        return False
    return climbed[0] == root and _fold([*climbed[1], hashes[0]]) == old_root


def _climb(
    start: bytes, index: int, size: int, path: Sequence[bytes]
) -> tuple[bytes, list[bytes]] | None:
    """Return the root that a path leads to and its left siblings, or None if it cannot fit."""
    if not 0 <= index < size:
        return None
    top, last = start, size - 1
    left_siblings: list[bytes] = []
    for sibling in path:
        if last == 0:
            return None
        if index & 1 or index == last:
            top = node_hash(sibling, top)
            left_siblings.insert(0, sibling)
            while not index & 1:  # levels on which this node has no sibling
                index, last = index >> 1, last >> 1
        else:
            top = node_hash(top, sibling)
        index, last = index >> 1, last >> 1
    return (top, left_siblings) if last == 0 else None


def _split(start: int, stop: int) -> int:
    return start + (1 << ((stop - start - 1).bit_length() - 1))


def _cover(start: int, stop: int) -> Iterator[tuple[int, int]]:
    while start < stop:
        level = (stop - start).bit_length() - 1
        yield level, start >> level
        start += 1 << level


def _range_root(subtrees: Subtrees, start: int, stop: int) -> bytes:
    return _fold([subtrees(level, index) for level, index in _cover(start, stop)])


def _fold(largest_first: Sequence[bytes]) -> bytes:
    return reduce(lambda right, left: node_hash(left, right), reversed(largest_first))
