"""Reading the files that people save, and writing ours so that a crash leaves old or new."""

import io
import json
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from ..format.canonical import MAX_BYTES, parse, parse_container
from ..format.errors import RefusedError, StorageError
from .gitignore import EVERYTHING, keep_out_of_git, pattern_for
from .posix import IS_POSIX

_CHUNK = 1 << 20
_LOCK_FILE = ".kya.lock"
_LOCK_SECONDS = 600
# A string, or a mark that announces a value. No value brings more than three of these.
_TOKEN = r'"(?:[^"\\]++|\\.)*+"?|[,\[{]'


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """Open text in any of the encodings that `json` reads: UTF-8, -16 or -32, BOM or not."""
    try:
        binary = path.open("rb")
    except OSError as error:
        raise RefusedError(f"cannot read {path}: {error.strerror}") from None
    try:
        with io.TextIOWrapper(binary, json.detect_encoding(binary.peek(4)[:4])) as text:
            yield text
    except UnicodeDecodeError as error:
        raise not_text(path, error) from None


def not_text(path: Path, error: UnicodeDecodeError) -> RefusedError:
    return RefusedError(f"{path} is not {error.encoding} text; unpack it, or save it as UTF-8")


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    with open_text(path) as file:
        text = None if _is_longer(file, limit) else file.read(limit + 1)
    if text is None or len(text) > limit:
        raise RefusedError(f"{path} is larger than {limit:,} bytes")
    if not text.strip():
        raise RefusedError(f"{path} is empty")
    return text


def _is_longer(file: TextIO, limit: int) -> bool:
    """Count a large file's characters without keeping them, so that refusing it takes no memory."""
    if os.fstat(file.fileno()).st_size <= limit:
        return False
    characters = 0
    while characters <= limit and (chunk := file.read(_CHUNK)):
        characters += len(chunk)
    file.seek(0)
    return characters > limit


def has_more_values(text: str, most: int) -> bool:
    """Spot JSON with far too many values before parsing it takes 25 times its size in memory."""
    return len(text) > 3 * most and any(islice(re.finditer(_TOKEN, text), 3 * most, None))


def read_json(path: Path, limit: int = MAX_BYTES, *, most_values: int | None = None) -> Any:
    """Read a KYA document, or with a higher `limit`, a container that is never hashed whole."""
    text = read_text(path, limit)
    if most_values and has_more_values(text, most_values):
        raise RefusedError(f"{path} holds more than {most_values:,} values")
    try:
        return parse(text) if limit <= MAX_BYTES else parse_container(text)
    except RefusedError as error:
        raise RefusedError(f"{path}: {error}") from None


def write_json(path: Path, value: Any, *, replace: bool = False, private: bool = False) -> None:
    with writing(path, replace=replace, private=private) as file:
        file.write(json.dumps(value, indent=2).encode() + b"\n")


@contextmanager
def writing(
    path: Path, *, replace: bool = False, private: bool = False, durable: bool = True
) -> Iterator[BinaryIO]:
    """Yield a file that appears at `path`, whole and on disk, only if the block succeeds.

    One that is not `durable` does not wait for the disk, so a power cut may damage it.
    """
    with os_errors(f"write {path}"), _drafting(path, replace, private, durable) as file:
        yield file


@contextmanager
def os_errors(action: str) -> Iterator[None]:
    """Report a full disk or a missing permission in the words "cannot <action>"."""
    try:
        yield
    except OSError as error:
        raise StorageError(f"cannot {action}: {error.strerror or error}") from None


@contextmanager
def _drafting(path: Path, replace: bool, private: bool, durable: bool) -> Iterator[BinaryIO]:
    if not replace and path.exists():
        raise RefusedError(f"{path} already exists; remove it or choose another name")
    if replace:
        path = path.resolve()  # write through a symbolic link, not over it
        if path.exists() and not path.is_file():
            raise RefusedError(f"{path} is not a regular file")
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.urandom(8).hex()}.new")
    mode = 0o600 if private else 0o666
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if replace:
            draft.replace(path)
        else:
            os.link(draft, path)
    finally:
        draft.unlink(missing_ok=True)
    if durable:
        sync_folder(path.parent)


def user_folder(variable: str, default: str) -> Path:
    """Return our folder under an XDG one. It is relative only for a user who has no home."""
    given = os.environ.get(variable, "")
    home = os.path.expanduser(default)  # noqa: PTH111 - Path raises without a home
    return Path(given if Path(given).is_absolute() else home, "kya-ledger")


def prepare_secret_file(path: Path) -> None:
    """Have git ignore a new file that must never be committed. Call it before writing the file."""
    if not path.exists():  # or writing will refuse, and the file is not ours to hide
        with os_errors(f"keep {path} out of git"):
            path.parent.mkdir(parents=True, exist_ok=True)
            keep_out_of_git(path.parent, pattern_for(path.name))


def make_private_folder(folder: Path) -> None:
    """Create a folder that other users cannot enter and git will not pick up."""
    with os_errors(f"create {folder}"):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        keep_out_of_git(folder, EVERYTHING)


def sync_folder(folder: Path) -> None:
    if IS_POSIX:
        with _descriptor(folder) as descriptor:
            os.fsync(descriptor)


def sync_again(path: Path) -> None:
    """Write a file over itself and sync it. After a failed sync, Linux would skip the old pages."""
    with path.open("r+b") as file:
        while chunk := file.read(_CHUNK):
            file.seek(-len(chunk), os.SEEK_CUR)
            file.write(chunk)
        file.flush()
        os.fsync(file.fileno())


def is_locked(path: Path) -> bool:
    import fcntl

    with _descriptor(path) as descriptor:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        fcntl.flock(descriptor, fcntl.LOCK_UN)
    return False


@contextmanager
def locked(path: Path, *, shared: bool = False) -> Iterator[None]:
    """Hold a lock on a file or folder that exists. It dies with the process."""
    if not IS_POSIX:
        with _locked_by_sqlite(path / _LOCK_FILE):
            yield
        return
    import fcntl

    with _descriptor(path) as descriptor:
        fcntl.flock(descriptor, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
        try:
            yield
        finally:
            # Closing is not enough: a child forked meanwhile holds a copy of the descriptor.
            fcntl.flock(descriptor, fcntl.LOCK_UN)


@contextmanager
def _locked_by_sqlite(file: Path) -> Iterator[None]:
    """SQLite knows each system's own locks. The file stays, empty: removing it would be a race."""
    import sqlite3

    with ExitStack() as held:
        try:
            database = held.enter_context(closing(sqlite3.connect(file, timeout=_LOCK_SECONDS)))
            database.execute("BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            raise StorageError(f"cannot lock {file}: {error}") from None
        yield


@contextmanager
def _descriptor(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def copy_bytes(source: BinaryIO, to: BinaryIO) -> None:
    import shutil  # it loads every compression library, which a reader need not wait for

    shutil.copyfileobj(source, to)
