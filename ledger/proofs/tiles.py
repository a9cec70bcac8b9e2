"""C2SP tlog-tiles: paths, hash tiles and entry bundles. An entry is an event's header."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce

from ..format.errors import VerificationError
from .merkle import Frontier, node_hash

WIDTH = 256
CHECKPOINT = "checkpoint"
ENTRIES = "tile/entries"
# Not in the specification: a record may be larger than an entry can be, so each bundle of
# entries has a file of their records, one to a line.
RECORDS = "records"

MAX_BUNDLE_BYTES = WIDTH * (2 + 65_535)


def hashes_folder(level: int) -> str:
    return f"tile/{level}"


def tile_path(folder: str, index: int, width: int = WIDTH) -> str:
    *leading, last = (group.zfill(3) for group in f"{index:,}".split(","))
    path = "/".join([folder, *(f"x{group}" for group in leading), last])
    return path if width == WIDTH else f"{path}.p/{width}"


def partial_tiles(size: int) -> Iterator[tuple[int, int]]:
    """Yield, from level 0 up, the index and width of the tile that is not yet full."""
    while size:
        size, width = divmod(size, WIDTH)
        yield size, width


def encode_entries(entries: Iterable[bytes]) -> bytes:
    return b"".join(len(entry).to_bytes(2) + entry for entry in entries)


def decode_entries(bundle: bytes, width: int) -> list[bytes]:
    entries, at = [], 0
    for _ in range(width):
        start = at + 2
        at = start + int.from_bytes(bundle[at:start])
        entries.append(bundle[start:at])
    if at != len(bundle):
        raise VerificationError(f"it does not hold exactly {width} entries")
    return entries


class TileEdge:
    """The partial tile of each level, which is all that growth needs."""

    def __init__(self, size: int = 0, tiles: Sequence[bytes] = ()) -> None:
        self.size = size
        self._tiles = list(tiles)

    def add(self, leaf: bytes) -> list[tuple[str, bytes]]:
        """Add a leaf's hash. Return the tiles that it fills, as path and content."""
        filled: list[tuple[str, bytes]] = []
        self.size += 1
        top = leaf
        for level, (index, width) in enumerate(partial_tiles(self.size)):
            if level == len(self._tiles):
                self._tiles.append(b"")
            self._tiles[level] += top
            if width:
                break
            filled.append((tile_path(hashes_folder(level), index - 1), self._tiles[level]))
            top, self._tiles[level] = _frontier(self._tiles[level]).root(), b""
        return filled

    def partials(self) -> Iterator[tuple[str, bytes]]:
        for level, (index, width) in enumerate(partial_tiles(self.size)):
            if width:
                yield tile_path(hashes_folder(level), index, width), self._tiles[level]

    def root(self) -> bytes:
        tops = [top for tile in self._tiles for top in _subtrees_from_right(tile)]
        return reduce(lambda right, left: node_hash(left, right), tops)


def _frontier(hashes: bytes) -> Frontier:
    frontier = Frontier()
    for at in range(0, len(hashes), 32):
        frontier.add(hashes[at : at + 32])
    return frontier


def _subtrees_from_right(tile: bytes) -> Iterator[bytes]:
    stop = len(tile)
    while stop:
        start = stop - (stop & -stop)
        yield _frontier(tile[start:stop]).root()
        stop = start
