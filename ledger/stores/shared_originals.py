"""Originals that outlive the machine that wrote them: in a shared folder, or in a bucket."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO, Protocol

from ..format.errors import RefusedError, StorageError
from ..machine.files import copy_bytes, os_errors, sync_folder

# Others that fsspec knows, such as memory:// and its caches, would take a log and lose it.
_SCHEMES = ("s3", "gs", "gcs", "az", "abfs")
_URL = re.compile(r"([^/]*)://(.*)", re.DOTALL)


class SharedStore(Protocol):
    """Files by name. One that cannot be reached raises StorageError, and is never just absent."""

    name: str

    def holds(self, digest: str) -> bool: ...
    def upload(self, digest: str, source: Path) -> None: ...
    def download(self, digest: str, to: BinaryIO) -> None: ...
    def delete(self, digest: str) -> None: ...


def shared_store(location: str) -> SharedStore:
    """Nothing is reached until an original is asked for."""
    if not (url := _URL.fullmatch(location.strip())):
        return SharedFolder(Path(location).expanduser().absolute())
    scheme, rest = url[1].lower(), url[2].rstrip("/")
    if scheme not in _SCHEMES or not rest or "?" in rest or ":" in rest.partition("/")[0]:
        raise RefusedError(  # which does not repeat it, since it may hold a secret
            "KYA_ORIGINALS is a folder, or a bucket's URL without credentials, such as "
            f"s3://BUCKET/PREFIX; the schemes are {', '.join(_SCHEMES)}"
        )
    return Bucket(scheme, rest)


class SharedFolder:
    """Its group may read the files if it may read the folder. Other users never may."""

    def __init__(self, folder: Path) -> None:
        self.name, self._folder = str(folder), folder

    def holds(self, digest: str) -> bool:
        with self._reaching("read"):
            return (self._folder / digest).is_file()

    def upload(self, digest: str, source: Path) -> None:
        draft = self._draft(digest)
        with self._reaching("store an original in"):
            mode = 0o600 | self._folder.stat().st_mode & 0o040
            try:
                with open(draft, "xb", opener=lambda n, flags: os.open(n, flags, mode)) as file:
                    os.fchmod(file.fileno(), mode)
                    with source.open("rb") as content:
                        copy_bytes(content, file)
                    file.flush()
                    os.fsync(file.fileno())
                draft.rename(self._folder / digest)
                sync_folder(self._folder)
            finally:
                draft.unlink(missing_ok=True)

    def download(self, digest: str, to: BinaryIO) -> None:
        with self._reaching("read"), (self._folder / digest).open("rb") as file:
            copy_bytes(file, to)

    def delete(self, digest: str) -> None:
        with self._reaching("erase from"):
            for path in self._folder / digest, self._draft(digest):
                path.unlink(missing_ok=True)
            sync_folder(self._folder)

    def _draft(self, digest: str) -> Path:
        return self._folder / f".{digest}.new"

    @contextmanager
    def _reaching(self, action: str) -> Iterator[None]:
        """It is never created: a share that is not mounted would become a folder of this disk."""
        with os_errors(f"{action} {self._folder} (KYA_ORIGINALS)"):
            if not self._folder.is_dir():
                raise NotADirectoryError("there is no such folder; mount or create it")
            yield


class Bucket:
    """Credentials and the endpoint come from where the provider's own tools take them."""

    def __init__(self, scheme: str, path: str) -> None:
        self.name, self._scheme, self._root = f"{scheme}://{path}", scheme, path

    def holds(self, digest: str) -> bool:
        with self._reaching("read") as files:
            with suppress(FileNotFoundError):
                return bool(files.info(f"{self._root}/{digest}")["type"] == "file")
            return not self._is_there

    def upload(self, digest: str, source: Path) -> None:
        with self._reaching("store an original in") as files:
            files.put_file(str(source), f"{self._root}/{digest}")

    def download(self, digest: str, to: BinaryIO) -> None:
        with self._reaching("read") as files, files.open(f"{self._root}/{digest}", "rb") as file:
            copy_bytes(file, to)

    def delete(self, digest: str) -> None:
        if self.holds(digest):
            with self._reaching("erase from") as files:
                files.rm_file(f"{self._root}/{digest}")

    @cached_property
    def _is_there(self) -> bool:
        """True, or it raises: a mistyped bucket must not read as one that lacks every log."""
        bucket = self._root.partition("/")[0]
        if not self._files.exists(bucket):
            raise FileNotFoundError(f"there is no bucket {bucket} that these credentials reach")
        return True

    @cached_property
    def _files(self) -> Any:
        try:
            import fsspec  # type: ignore[import-untyped]

            return fsspec.filesystem(
                self._scheme, use_listings_cache=False, skip_instance_cache=True
            )
        except ImportError as error:
            raise RefusedError(
                f"{self.name} (KYA_ORIGINALS) needs a library ({error}); for S3, install "
                "kya-ledger again with its extra, as in `pip install '.[buckets]'` in a clone"
            ) from None

    @contextmanager
    def _reaching(self, action: str) -> Iterator[Any]:
        try:
            yield self._files
        except RefusedError:
            raise
        except Exception as error:  # each provider's library has errors of its own
            raise StorageError(f"cannot {action} {self.name} (KYA_ORIGINALS): {error}") from None
