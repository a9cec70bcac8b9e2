"""Index nodes known by their hashes. Two heads share most of theirs, so few need carrying."""

from collections.abc import Iterable, Iterator

from ..canonical import sha256
from ..errors import VerificationError
from ..index import BRANCH, Index, IndexProof, leaf_node, side_of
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
        try:
            return Index(lambda _path: None, root, known=self._by_hash).prove(key)
        except VerificationError:
            return None
