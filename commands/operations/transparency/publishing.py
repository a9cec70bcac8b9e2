"""Write a ledger as static tlog-tiles files. Only what is new is read and written."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from ....ledger.format.errors import ForkError, RefusedError, RollbackError, VerificationError
from ....ledger.ledger import Ledger
from ....ledger.log.checkpoint_trees import HeadTree
from ....ledger.log.events import StoredEvent, open_event
from ....ledger.machine.files import locked, os_errors, sync_folder, writing
from ....ledger.machine.parallel import batches, map_batches
from ....ledger.proofs import tiles
from ....ledger.proofs.checkpoints import Checkpoint
from ....ledger.proofs.merkle import leaf_hash
from ....projections.evidence.results import Result, place
from ...support.arguments import File
from .checkpoints import read_signed, signed_checkpoint, verifier_key

_STAGING = ".staging"


def publish(ledger: Ledger, folder: File) -> Result:
    """Bring a folder up to the newest head. A reader sees the old head or the new, and whole."""
    out = Path(folder)
    _refuse_private_places(ledger, out)
    if not ledger.is_whole:
        raise RefusedError(f"{ledger.name} is a slice, and this needs the whole ledger")
    ledger.sealing_key(ledger.view().authority.ledger_key)  # fail before anything is created
    with os_errors(f"publish to {out}"):
        out.mkdir(parents=True, exist_ok=True)
        with locked(out):
            view = ledger.view()
            checkpoint, tree = signed_checkpoint(ledger, view)
            edge = _published_edge(out, checkpoint, tree)
            before, written = edge.size, 0
            if before < tree.size:
                events = ledger.stored_events(view, before - before % tiles.WIDTH)
                written = _extend(out, edge, events, checkpoint)
    key = str(verifier_key(view))
    counts = {"size": tree.size, "added": tree.size - before, "files": written}
    return Result({**place(view), "out": str(out), "key": key, **counts})


def _refuse_private_places(ledger: Ledger, out: Path) -> None:
    """Whatever serves this folder would serve a key or an original in it too."""
    served = out.resolve()
    for private in (ledger.keys.folder.resolve(), (ledger.path / "originals").resolve()):
        if private.is_relative_to(served) or served.is_relative_to(private):
            raise RefusedError(f"{out} would put {private} on show; use another folder")


def _published_edge(out: Path, checkpoint: Checkpoint, tree: HeadTree) -> tiles.TileEdge:
    path = out / tiles.CHECKPOINT
    if not path.exists():
        return tiles.TileEdge()
    old = read_signed(path)
    if not isinstance(old, Checkpoint) or old.origin != checkpoint.origin:
        raise RefusedError(f"{out} holds another log; use another folder")
    if old.size > tree.size:
        raise RollbackError(
            f"{out} already holds event {old.size - 1}, and this ledger ends at {tree.seal.seq}"
        )
    if not tree.extends(old):
        raise ForkError(
            f"this ledger does not extend what {out} holds; `kya checkpoint fork` makes the proof"
        )
    partial = []
    for level, (index, width) in enumerate(tiles.partial_tiles(old.size)):
        tile = out / tiles.tile_path(tiles.hashes_folder(level), index, width)
        partial.append(tile.read_bytes() if width and tile.is_file() else b"")
    edge = tiles.TileEdge(old.size, partial)
    widths = [32 * width for _, width in tiles.partial_tiles(old.size)]
    if list(map(len, partial)) != widths or edge.root() != old.root:
        raise RefusedError(
            f"the tiles in {out} do not match its checkpoint; remove {path} and publish again"
        )
    return edge


def _extend(
    out: Path, edge: tiles.TileEdge, events: Iterable[StoredEvent], checkpoint: Checkpoint
) -> int:
    """A cache keeps a tile for good, so none is put in place until all have been verified."""
    staging, before = out / _STAGING, edge.size
    shutil.rmtree(staging, ignore_errors=True)
    try:
        names = []
        for name, content in _new_files(edge, _verified(events, before - before % tiles.WIDTH)):
            with writing(staging / name) as file:
                file.write(content)
            names.append(name)
        if edge.root() != checkpoint.root:
            raise VerificationError("the stored events do not lead to the newest seal's root")
        for name in names:
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / name).replace(out / name)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    for folder in {parent for name in names for parent in Path(name).parents}:
        sync_folder(out / folder)
    with writing(out / tiles.CHECKPOINT, replace=True) as file:
        file.write(checkpoint.encode().encode())
    for name in names:  # a full tile answers for its partial ones
        with suppress(FileNotFoundError):
            shutil.rmtree(out / f"{name}.p")
    return len(names) + 1


def _new_files(edge: tiles.TileEdge, events: Iterator[StoredEvent]) -> Iterator[tuple[str, bytes]]:
    """`events` start where the last bundle does, which may be before the edge."""
    unchanged = {name for name, _ in edge.partials()}
    while bundle := list(islice(events, tiles.WIDTH)):
        index, known = divmod(edge.size, tiles.WIDTH)
        entries = tiles.encode_entries(event.header for event in bundle)
        yield tiles.tile_path(tiles.ENTRIES, index, len(bundle)), entries
        records = b"".join(event.record + b"\n" for event in bundle)
        yield tiles.tile_path(tiles.RECORDS, index, len(bundle)), records
        for event in bundle[known:]:
            yield from edge.add(leaf_hash(event.header))
    yield from (tile for tile in edge.partials() if tile[0] not in unchanged)


def _verified(events: Iterable[StoredEvent], start: int) -> Iterator[StoredEvent]:
    pending: list[list[StoredEvent]] = []

    def work() -> Iterator[list[tuple[int, StoredEvent]]]:
        for batch in batches(enumerate(events, start), lambda pair: len(pair[1].record)):
            pending.append([stored for _, stored in batch])
            yield batch

    for failure in map_batches(_first_failure, work()):
        if failure:
            raise VerificationError(*failure)
        yield from pending.pop(0)


def _first_failure(batch: list[tuple[int, StoredEvent]]) -> tuple[str, int | None] | None:
    try:
        for seq, stored in batch:
            open_event(stored, seq).verify()
    except VerificationError as error:
        return error.problem, error.seq
    return None
