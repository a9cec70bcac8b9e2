"""Read what `kya publish` wrote, from a folder or from any static web server."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

from ..format.canonical import MAX_BYTES, canon, sha256
from ..format.errors import RefusedError, StorageError, VerificationError
from ..format.progress import Progress
from ..log.events import Header, StoredEvent
from ..machine.addresses import Address
from ..machine.files import os_errors
from ..proofs import tiles
from ..proofs.checkpoints import Checkpoint, log_key, origin_of
from ..proofs.merkle import Frontier, leaf_hash
from ..proofs.notes import MAX_NOTE_CHARACTERS, NoteKey
from .bundles import BUNDLE
from .bundles.read import Bundle, open_bundle
from .web import WebSite

_SECONDS_A_FILE = 300
_MAX_RECORDS_BYTES = tiles.WIDTH * (MAX_BYTES + 1)
# A bucket that may not be listed answers 403 for a file that it lacks.
_ABSENT = (403, 404, 410)
# Some hosts answer 200 with their home page instead. No published file starts like that.
_WEB_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype|html)", re.IGNORECASE)


class Published:
    """Nothing read here is believed until it has been held to a verified checkpoint."""

    def __init__(self, address: Address) -> None:
        if address.kind == "database":
            raise RefusedError("published files are in a folder, or at an http(s):// address")
        self.name = address.shown.removesuffix(f"/{tiles.CHECKPOINT}")
        self._site = WebSite(self.name, _SECONDS_A_FILE) if address.kind == "server" else None

    def close(self) -> None:
        if self._site:
            self._site.close()

    def checkpoint(self, keys: Sequence[NoteKey]) -> Checkpoint:
        """Without keys, the caller must check the signature once the events have named the key."""
        text = self._read(tiles.CHECKPOINT, MAX_NOTE_CHARACTERS)
        if text is None:
            raise RefusedError(f"{self.name} has no checkpoint; name what `kya publish` wrote")
        try:
            checkpoint = Checkpoint.parse(text.decode(errors="replace").replace("\r\n", "\n"))
        except RefusedError as error:
            raise RefusedError(f"{self.name}/{tiles.CHECKPOINT}: {error}") from None
        if keys:
            checkpoint.signer_among(keys)
        return checkpoint

    def events(self, start: int, stop: int, size: int) -> Iterator[StoredEvent]:
        """Yield a range of the tree of `size`, which is that of a checkpoint read here."""
        for index in range(start // tiles.WIDTH, -(-stop // tiles.WIDTH)):
            first = index * tiles.WIDTH
            bundle = self._bundle(index, min(tiles.WIDTH, size - first))
            yield from bundle[max(0, start - first) : stop - first]

    def _bundle(self, index: int, width: int) -> list[StoredEvent]:
        name, data, held = self._tile(tiles.ENTRIES, index, width, tiles.MAX_BUNDLE_BYTES)
        try:
            headers = tiles.decode_entries(data, held)[:width]
        except VerificationError as error:
            raise VerificationError(f"{name} was cut or altered: {error}") from None
        name, data, held = self._tile(tiles.RECORDS, index, width, _MAX_RECORDS_BYTES)
        # Canonical JSON holds no raw CR or LF, so a checkout's line ends do no harm.
        records = [line.removesuffix(b"\r") for line in data.split(b"\n", held)]
        if records[held:] != [b""]:
            raise VerificationError(f"{name} was cut or altered: it does not hold {held} records")
        events = list(map(StoredEvent, headers, records))
        for seq, event in enumerate(events, index * tiles.WIDTH):
            if Header.decode(event.header, seq).record != sha256(event.record).hex():
                raise VerificationError(f"its record in {name} is not the one in its header", seq)
        return events

    def _tile(self, folder: str, index: int, width: int, limit: int) -> tuple[str, bytes, int]:
        """A later publication may have put the full tile in the place of the partial one."""
        for held in dict.fromkeys((width, tiles.WIDTH)):
            path = tiles.tile_path(folder, index, held)
            if (data := self._read(path, limit)) is not None:
                return f"{self.name}/{path}", data, held
        raise StorageError(
            f"{self.name} lacks {tiles.tile_path(folder, index, width)}; "
            "an upload must copy the checkpoint last"
        )

    def _read(self, path: str, limit: int) -> bytes | None:
        if self._site:
            reply = self._site.request(path, max(limit, MAX_BYTES))
            if reply.status != 200 and reply.status not in _ABSENT:
                hint = "; give the final address" if 300 <= reply.status < 400 else ""
                raise StorageError(f"{self.name}/{path} gives HTTP {reply.status}{hint}")
            return reply.body if reply.status == 200 and not _WEB_PAGE.match(reply.body) else None
        file = Path(self.name, path)
        with os_errors(f"read {file}"):
            if not file.is_file():
                return None
            if file.stat().st_size > limit:
                raise RefusedError(f"{file} is larger than {limit:,} bytes")
            return file.read_bytes()


def open_published(
    address: Address, resources: ExitStack, progress: Progress, keys: Sequence[NoteKey] = ()
) -> Bundle:
    """Fetch and audit every event and seal. The copy lasts until `resources` is closed."""
    with closing(Published(address)) as published, TemporaryDirectory(prefix="kya-") as scratch:
        checkpoint, path = published.checkpoint(keys), Path(scratch, "published.jsonl")
        with os_errors("keep a copy of the published files"):
            _write_bundle(published, checkpoint, path, progress)
        bundle = open_bundle(path, resources, progress)
    authority = bundle.view.authority
    own = log_key(origin_of(authority.origin, authority.ledger_id), bundle.view.seal.signer)
    if keys and own not in keys:
        raise VerificationError("the checkpoint is not signed by the ledger's own key")
    checkpoint.signer_among([own])
    return bundle


def _write_bundle(
    published: Published, checkpoint: Checkpoint, path: Path, progress: Progress
) -> None:
    if checkpoint.size < 2:
        raise VerificationError("the ledger was emptied: it has no genesis and seal")
    frontier, ends = Frontier(), {"ledger": "0" * 64, "head": "0" * 64}
    contents = {"schema": BUNDLE, "events": checkpoint.size, "streams": None, "extends": None}
    with path.open("wb") as file:
        file.write(canon({**contents, **ends, "originals": []}) + b"\n")
        for event in published.events(0, checkpoint.size, checkpoint.size):
            ends["head" if frontier.size else "ledger"] = (leaf := leaf_hash(event.header)).hex()
            frontier.add(leaf)
            file.write(b'{"header":%b,"record":%b}\n' % event)
            progress(1)
        if frontier.root() != checkpoint.root:
            raise VerificationError(f"the entries of {published.name} are not its checkpoint's")
        file.seek(0)  # the digests are known only now, and have a fixed length
        file.write(canon({**contents, **ends, "originals": []}))
