"""Originals: the logs and texts that records name only by digest. They lie beside the ledger."""

import hashlib
import io
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from .errors import RefusedError, VerificationError
from .files import make_private_folder, sync_folder, writing
from .shapes import HASH, checked

SALT_BYTES = 32


class Originals:
    """Each file is a random salt and then the content, named by the SHA-256 of both.

    Erasing the file erases the salt, so what the ledger keeps cannot confirm a guess.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def __contains__(self, digest: str) -> bool:
        return self._path(digest).is_file()

    def put(self, content: bytes | BinaryIO) -> str:
        """Store content durably and return the digest for a record to name."""
        make_private_folder(self._folder)
        draft = self._folder / f"{secrets.token_hex(8)}.new"
        try:
            with writing(draft, private=True) as file:
                file.write(secrets.token_bytes(SALT_BYTES))
                shutil.copyfileobj(
                    io.BytesIO(content) if isinstance(content, bytes) else content, file
                )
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
        if digest in self:
            self._path(digest).unlink()
            sync_folder(self._folder)

    def digests(self) -> list[str]:
        return sorted(path.name for path in self._folder.glob("*") if HASH.matches(path.name))

    def _path(self, digest: str) -> Path:
        name: str = checked(HASH, digest, "original")
        return self._folder / name
