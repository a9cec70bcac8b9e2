"""Index nodes known by their hashes. Two heads share most of theirs, so few need carrying."""

from collections.abc import Iterable

from ..format.canonical import sha256
from ..format.errors import VerificationError
from .index import Index, IndexProof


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
