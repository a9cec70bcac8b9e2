"""Originals: the logs and texts that records name only by digest. They lie beside the ledger."""

import hashlib
import io
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from .errors import RefusedError, VerificationError
from .events import Event
from .files import locked, make_private_folder, os_errors, sync_folder, writing
from .records import RECORD_TYPES, originals_named_by
from .shapes import HASH, checked

SALT_BYTES = 32


class Originals:
    """Each file is a random salt and then the content, named by the SHA-256 of both.

    Erasing the file erases the salt, so what the ledger keeps cannot confirm a guess.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def __contains__(self, digest: str) -> bool:
        with os_errors(f"read {self._folder}"):
            return self._path(digest).is_file()

    def put(self, content: bytes | BinaryIO) -> str:
        """Store content durably and return the digest for a record to name."""
        make_private_folder(self._folder)
        source = io.BytesIO(content) if isinstance(content, bytes) else content
        draft = self._folder / f"{secrets.token_hex(8)}.new"
        with os_errors(f"store an original in {self._folder}"), locked(self._folder, shared=True):
            try:
                with writing(draft, private=True) as file:
                    file.write(secrets.token_bytes(SALT_BYTES))
                    shutil.copyfileobj(source, file)
                with draft.open("rb") as file:
                    digest = hashlib.file_digest(file, "sha256").hexdigest()
                draft.rename(self._path(digest))
            finally:
                draft.unlink(missing_ok=True)
            sync_folder(self._folder)
        return digest

    @contextmanager
    def open_salted(self, digest: str) -> Iterator[BinaryIO]:
        """Yield the whole file, salt first, once it is shown to have this digest."""
        if digest not in self:
            raise RefusedError(f"the original {digest} is not here: erased, or kept elsewhere")
        with self._path(digest).open("rb") as file:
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

    def named_by(self, events: Iterable[Event]) -> list[str]:
        """Return the digests of those here that these events name."""
        known = (event for event in events if event.type in RECORD_TYPES)
        named = (digest for event in known for digest in originals_named_by(event.claimed))
        return sorted({digest for digest in named if digest in self})

    def check(self) -> int:
        """Check each original against its name, and count them. An erased one is no damage."""
        count = 0
        for digest in self.digests():
            with suppress(RefusedError, FileNotFoundError, PermissionError), self.open(digest):
                count += 1
        return count

    def digests(self) -> list[str]:
        """List the originals that are here. To other users than the owner, there are none."""
        return sorted(path.name for path in self._folder.glob("*") if HASH.matches(path.name))

    def _path(self, digest: str) -> Path:
        name: str = checked(HASH, digest, "original")
        return self._folder / name
