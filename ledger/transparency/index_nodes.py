"""Index nodes known by their hashes. Two heads share most of theirs, so few need carrying."""

from collections.abc import Iterable, Iterator

from ..canonical import sha256
from ..index import BRANCH, LEAF, IndexProof, leaf_node, side_of
from ..streams import EMPTY


def nodes_on(proof: IndexProof, key: bytes) -> Iterator[bytes]:
    """Yield the nodes that a proof passes through, as the bytes that get hashed."""
    top = EMPTY
    if proof.entry:
        yield (node := leaf_node(*proof.entry))
        top = sha256(node)
    for depth, sibling in reversed(list(enumerate(proof.siblings[:256]))):
        yield (node := BRANCH + (sibling + top if side_of(key, depth) else top + sibling))
        top = sha256(node)


class IndexNodes:
    """A node is reached only by its hash, so it does not matter who supplied it."""

    def __init__(self, nodes: Iterable[bytes]) -> None:
        self._by_hash = {sha256(node): node for node in nodes}

    def prove(self, root: bytes, key: bytes) -> IndexProof | None:
        """Return the proof of a key under a root, or None if a node on the way is not known."""
        siblings: list[bytes] = []
        wanted = root
        while wanted != EMPTY:
            node = self._by_hash.get(wanted)
            if node and node.startswith(LEAF):
                return IndexProof(siblings, (node[1:33], node[33:]))
            if not node or len(siblings) == 256:
                return None
            left, right = node[1:33], node[33:]
            wanted, sibling = (right, left) if side_of(key, len(siblings)) else (left, right)
            siblings.append(sibling)
        return IndexProof(siblings, None)
