"""Originals: the logs and texts that records name only by digest. They lie beside the ledger."""

import hashlib
import io
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from ..format.errors import RefusedError, StorageError, VerificationError
from ..format.shapes import HASH, checked
from ..log.events import Event
from ..machine.files import copy_bytes, locked, make_private_folder, os_errors, sync_folder, writing
from ..records import RECORD_TYPES, originals_named_by
from ..records.amendments import ERASURE

if TYPE_CHECKING:
    from .shared_originals import SharedStore

SALT_BYTES = 32


class Named(NamedTuple):
    """Digests of originals. Those `erased` are absent, and a record says why."""

    held: Sequence[str] = ()
    lacking: Sequence[str] = ()
    erased: Sequence[str] = ()


class Originals:
    """Each file is a random salt and then the content, named by the SHA-256 of both.

    Erasing the file erases the salt, so what the ledger keeps cannot confirm a guess. With a
    `shared` store, new ones go only there, so that an erasure leaves no copy on some runner.
    """

    def __init__(self, folder: Path, shared: "SharedStore | None" = None) -> None:
        self._folder, self.shared = folder, shared

    def __contains__(self, digest: str) -> bool:
        return self._is_local(digest) or bool(self.shared and self.shared.holds(digest))

    @property
    def place(self) -> str:
        """Where a new original is kept."""
        return self.shared.name if self.shared else str(self._folder)

    def put(self, content: bytes | BinaryIO) -> str:
        """Store content durably and return the digest for a record to name."""
        make_private_folder(self._folder)
        source = io.BytesIO(content) if isinstance(content, bytes) else content
        draft = written = self._folder / f"{os.urandom(8).hex()}.new"
        with os_errors(f"store an original in {self._folder}"), locked(self._folder, shared=True):
            try:
                with writing(draft, private=True) as file:
                    file.write(os.urandom(SALT_BYTES))
                    copy_bytes(source, file)
                with draft.open("rb") as file:
                    digest = hashlib.file_digest(file, "sha256").hexdigest()
                if self.shared:
                    _upload(self.shared, digest, draft)
                    return digest
                written = self._path(digest)
                draft.rename(written)
                sync_folder(self._folder)
            except BaseException:  # nobody has learnt its digest, so nobody could erase it
                for path in draft, written:
                    path.unlink(missing_ok=True)
                raise
        return digest

    @contextmanager
    def open_salted(self, digest: str) -> Iterator[BinaryIO]:
        """Yield the whole file, salt first, once it is shown to have this digest."""
        if digest not in self:
            raise RefusedError(f"the original {digest} is not here: erased, or kept elsewhere")
        with self._fetched(digest) as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != digest:
                raise VerificationError(f"the original {digest} was altered")
            file.seek(0)
            yield file

    @contextmanager
    def open(self, digest: str) -> Iterator[BinaryIO]:
        with self.open_salted(digest) as file:
            file.seek(SALT_BYTES)
            yield file

    def read(self, digest: str) -> bytes:
        with self.open(digest) as file:
            return file.read()

    @contextmanager
    def receiving(self, digest: str) -> Iterator[BinaryIO]:
        """Yield a file for an original that already has its salt. `open` will check it."""
        make_private_folder(self._folder)
        with writing(self._path(digest), private=True) as file:
            yield file

    def remove(self, digest: str) -> None:
        """Delete an original, and any draft left by a crash, which could hold the same content."""
        path = self._path(digest)
        if self._folder.is_dir():
            with os_errors(f"erase {path}"), locked(self._folder):
                for doomed in (path, *self._folder.glob("*.new")):
                    doomed.unlink(missing_ok=True)
                sync_folder(self._folder)
        if self.shared:
            self.shared.delete(digest)

    def named_by(self, events: Iterable[Event]) -> Named:
        """Sort the originals that these events name by whether they are here."""
        possible: set[str] = set()
        certain: set[str] = set()
        erased: set[str] = set()
        for event in (event for event in events if event.type in RECORD_TYPES):
            payload = event.claimed
            named = originals_named_by(payload)
            possible.update(named)
            # A receipt's artifact is any digest, and need never have been stored.
            certain.update(named[1:] if payload.get("artifactDigest") else named)
            if event.type == ERASURE:
                erased.add(payload["original"])
        held = {digest for digest in possible if digest in self}
        return Named(sorted(held), sorted(certain - held), sorted(erased - held))

    def mirror(self, to: "Originals", events: Iterable[Event]) -> int:
        """Copy those that the events name, and erase what was erased here. Count the new ones."""
        there = set(to.digests())
        if not self.shared and there == set(self.digests()):  # which spares reading the events
            return 0
        named = self.named_by(events)
        for digest in there.intersection(named.erased):
            to.remove(digest)
        new = [digest for digest in named.held if digest not in there]
        for digest in new:
            with self.open_salted(digest) as file, to.receiving(digest) as copy:
                copy_bytes(file, copy)
        return len(new)

    def check(self, events: Iterable[Event] = ()) -> int:
        """Check each original against its name, and count them. An erased one is no damage.

        A shared store may serve other ledgers too, so there only those that `events` name are.
        """
        local, named = self.digests(), self.named_by(events).held if self.shared else ()
        intact = self._plainly_intact(local)
        count = len(intact)
        for digest in sorted({*local, *named} - intact):
            with suppress(RefusedError, FileNotFoundError, PermissionError), self.open(digest):
                count += 1
        return count

    def digests(self) -> list[str]:
        """List the originals that are here. To other users than the owner, there are none."""
        return sorted(path.name for path in self._folder.glob("*") if HASH.matches(path.name))

    def _plainly_intact(self, digests: Iterable[str]) -> set[str]:
        """Hash many files on all cores. What is wrong with any other is left to `open` to say."""
        from ..machine.parallel import batches, map_batches  # no reader should wait for it

        # A worker may have begun in another folder.
        hash_some = partial(_intact_among, self._folder.absolute())
        return set().union(*map_batches(hash_some, batches(digests, len)))

    def _is_local(self, digest: str) -> bool:
        with os_errors(f"read {self._folder}"):
            return self._path(digest).is_file()

    @contextmanager
    def _fetched(self, digest: str) -> Iterator[io.BufferedReader | io.BufferedRandom]:
        """A shared one is copied first, so that what is read is what was checked."""
        if not self.shared or self._is_local(digest):
            with self._path(digest).open("rb") as file:
                yield file
            return
        from tempfile import TemporaryFile

        with TemporaryFile() as copy:
            self.shared.download(digest, copy)
            copy.seek(0)
            yield copy

    def _path(self, digest: str) -> Path:
        name: str = checked(HASH, digest, "original")
        return self._folder / name


def _intact_among(folder: Path, digests: Iterable[str]) -> list[str]:
    return [digest for digest in digests if _digest_of(f"{folder}/{digest}") == digest]


def _digest_of(path: str) -> str | None:
    with suppress(OSError):
        if os.path.isfile(path):  # noqa: PTH113 - a Path costs more than hashing a small file
            with io.FileIO(path) as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return None


def _upload(shared: "SharedStore", digest: str, draft: Path) -> None:
    try:
        shared.upload(digest, draft)
    except KeyboardInterrupt:  # it may have arrived, and no record will name it
        with suppress(StorageError):
            shared.delete(digest)
        raise
    draft.unlink()
