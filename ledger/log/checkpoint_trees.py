"""The tree of a checkpoint, which has one more leaf than its seal states: the seal itself."""

from collections.abc import Iterator, Sequence
from functools import reduce

from ..format.errors import VerificationError
from ..proofs.checkpoints import Checkpoint
from ..proofs.merkle import (
    Frontier,
    is_consistent,
    is_extended,
    is_included,
    node_hash,
    prove_consistency,
    prove_inclusion,
)
from .events import Event
from .sources import Source


class HeadTree:
    """Built from a source's paths, so that any source will do. What it returns is verified."""

    def __init__(self, source: Source, seal: Event) -> None:
        self.seal = seal
        self.size = seal.seq + 1
        self._source = source
        self._ranges = {
            (seal.seq - 1, seal.seq): bytes.fromhex(seal.payload["prev"]),
            (seal.seq, self.size): bytes.fromhex(seal.digest),
        }
        frontier = Frontier.load(self._subtree, seal.seq)
        self._require(frontier.root().hex() == seal.payload["root"])
        frontier.add(bytes.fromhex(seal.digest))
        self.root = frontier.root()

    def inclusion(self, index: int) -> tuple[bytes, list[bytes]]:
        """Return a leaf's hash and its path."""
        leaf, path = self._subtree(0, index), prove_inclusion(self._subtree, index, self.size)
        self._require(is_included(leaf, index, self.size, path, self.root))
        return leaf, path

    def root_at(self, size: int) -> bytes:
        return root_through(size - 1, self.size, *self.inclusion(size - 1))

    def consistency(self, old_size: int) -> list[bytes]:
        if not old_size:
            return []
        proof = prove_consistency(self._subtree, old_size, self.size)
        self._require(is_consistent(old_size, self.root_at(old_size), self.size, self.root, proof))
        return proof

    def extends(self, checkpoint: Checkpoint) -> bool:
        size = checkpoint.size
        return 0 < size <= self.size and self.root_at(size) == checkpoint.root

    def _subtree(self, level: int, index: int) -> bytes:
        start, stop = span = index << level, (index + 1) << level
        if span not in self._ranges:
            # A subtree lies on the path of any leaf of its sibling.
            neighbour = start - 1 if index & 1 else stop
            if stop <= self.seal.seq and neighbour < self.seal.seq:
                self._learn(neighbour)
            else:
                halves = (self._subtree(level - 1, 2 * index + side) for side in (0, 1))
                self._ranges[span] = node_hash(*halves)
        return self._ranges[span]

    def _learn(self, index: int) -> None:
        spans = list(_sibling_spans(index, self.seal.seq))
        path = self._source.inclusion(index, self.seal)
        self._require(len(path) == len(spans))
        for span, value in zip(spans, reversed(path), strict=True):
            self._ranges.setdefault(span, value)

    def _require(self, holds: bool) -> None:
        if not holds:
            raise VerificationError("the stored event tree does not match its seal", self.seal.seq)


def ends_in(checkpoint: Checkpoint, seal: Event, path: Sequence[bytes]) -> bool:
    """Whether a checkpoint's tree is exactly the seal's own, and then the seal."""
    root, leaf = bytes.fromhex(seal.payload["root"]), bytes.fromhex(seal.digest)
    return checkpoint.size == seal.seq + 1 and is_extended(
        root, leaf, seal.seq, checkpoint.size, path, checkpoint.root
    )


def root_through(index: int, size: int, leaf: bytes, path: Sequence[bytes]) -> bytes:
    """Return the root of the leaves up to and with `index`, from its path in a tree of `size`."""
    left = left_siblings(index, size, path)
    return reduce(lambda right, sibling: node_hash(sibling, right), left, leaf)


def left_siblings(index: int, size: int, path: Sequence[bytes]) -> list[bytes]:
    """Return the path that a leaf had while it was the last."""
    spans = reversed(list(_sibling_spans(index, size)))
    return [value for (start, _), value in zip(spans, path, strict=True) if start < index]


def root_from(index: int, size: int, leaf: bytes, path: Sequence[bytes]) -> bytes | None:
    """Return the root that a path leads to, or None if it cannot be a path of that leaf."""
    spans = list(_sibling_spans(index, size))
    if index >= size or len(path) != len(spans):
        return None
    top = leaf
    for (start, _), sibling in zip(reversed(spans), path, strict=True):
        top = node_hash(sibling, top) if start < index else node_hash(top, sibling)
    return top


def _sibling_spans(index: int, size: int) -> Iterator[tuple[int, int]]:
    """Yield the leaves that each hash of a path covers, from the root down."""
    start, stop = 0, size
    while stop - start > 1:
        middle = start + (1 << ((stop - start - 1).bit_length() - 1))
        if index < middle:
            yield middle, stop
            stop = middle
        else:
            yield start, middle
            start = middle
