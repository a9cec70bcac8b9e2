"""The files of one run: those of a folder, and the one original that keeps them."""

import io
import json
import os
import tarfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO, NoReturn

# No hidden file is ever read as a log, so no log has this name in an archive.
COLUMNS_ENTRY = ".kya-columns.json"


def files_under(folder: Path) -> list[Path]:
    """List a folder's files at any depth, but no hidden one. What cannot be listed is an error."""

    def fail(error: OSError) -> NoReturn:
        raise error

    found: dict[Path, Path] = {}
    visited = set()
    for parent, folders, files in os.walk(folder, onerror=fail, followlinks=True):
        # A link may lead to the same reports again, as `latest` does, or in a circle.
        is_new = (real := Path(parent).resolve()) not in visited
        visited.add(real)
        folders[:] = sorted(name for name in folders if is_new and not name.startswith("."))
        for path in (Path(parent, name) for name in sorted(files) if not name.startswith(".")):
            if path.is_file():
                found.setdefault(path.resolve(), path)
    return sorted(found.values())


@contextmanager
def as_one_file(
    path: Path, files: Sequence[Path], columns: Sequence[str] = ()
) -> Iterator[BinaryIO]:
    """Yield the log itself, or a tar archive of those of a folder's files that were read.

    A table cannot be read again without its `columns`, so they go into an archive with it.
    """
    if not (path.is_dir() or columns):
        with path.open("rb") as file:
            yield file
        return
    with TemporaryFile() as archive:
        with tarfile.open(fileobj=archive, mode="w") as tar:
            for each in files:
                # A bare entry, so that the archive names no user of this machine.
                name = each.relative_to(path).as_posix() if path.is_dir() else f"table{each.suffix}"
                entry = tarfile.TarInfo(name)
                entry.size = each.stat().st_size
                with each.open("rb") as file:
                    tar.addfile(entry, file)
            if columns:
                entry, content = tarfile.TarInfo(COLUMNS_ENTRY), json.dumps(columns).encode()
                entry.size = len(content)
                tar.addfile(entry, io.BytesIO(content))
        archive.seek(0)
        yield archive
