"""Turn a stored original back into the file or folder that was imported, and read it."""

import tarfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import BinaryIO

import msgspec

from ....ledger.format.errors import RefusedError, UpgradeNeededError
from ....ledger.machine.files import copy_bytes, os_errors, read_text
from ....projections.campaigns.logged_runs import LoggedRun
from .harbor import reader as harbor
from .harbor.files import read_files
from .log_files import COLUMNS_ENTRY
from .promptfoo import reader as promptfoo
from .promptfoo.files import read_results
from .promptfoo.providers import provider_choices
from .readers import READERS, FoundLog


@contextmanager
def unpacked(original: BinaryIO, log_format: str) -> Iterator[FoundLog]:
    """The copy lies in a private folder, which is gone when the block ends."""
    reader = next((each for each in READERS if each.format == log_format), None)
    if not reader:
        raise UpgradeNeededError(f"the log format {log_format}")
    with os_errors("unpack a stored log"), TemporaryDirectory(prefix="kya-") as folder:
        path = Path(folder, "log")
        is_archive = _is_archive(original)
        files = list(_extracted(original, path)) if is_archive else [_saved(original, path)]
        columns = _columns(files.pop()) if files and files[-1].name == COLUMNS_ENTRY else []
        if len(files) != 1 and not (files and (reader.run_files or reader.runs_around)):
            raise RefusedError(f"it is an archive of {len(files)} files")
        yield FoundLog(path, files, reader, columns=columns)


def read_again(log: FoundLog, run: str | None, models: Sequence[str]) -> LoggedRun:
    """No record holds `--provider`, so find the one whose rows make up `run`."""
    try:
        first = None
        for provider in _providers(log, models):
            found = log.read(provider=provider)
            if run in (found.run, found.former_run):
                return found
            if run and not found.started_at and run.startswith(f"{found.run}+"):
                return replace(found, run=run, series=run)  # `kya run` saw it repeat its results
            first = first or found
    except UpgradeNeededError:
        raise
    except RefusedError as error:  # the same words, wherever the copy lay
        said = str(error).removeprefix(f"cannot import {log.path}: ")
        raise RefusedError(said.replace(str(log.path), "the log")) from None
    if not first:
        raise RefusedError("it has no results")
    return first


def _providers(log: FoundLog, models: Sequence[str]) -> Sequence[str | None]:
    if log.reader is harbor.READER:
        return [*harbor.agents_of(read_files(log.files))] or [None]
    if log.reader is not promptfoo.READER:
        return [None]
    choices = provider_choices(read_results(log.files[0]))
    return sorted(choices, key=lambda name: not name.startswith(tuple(models)))


def _columns(path: Path) -> list[str]:
    try:
        return msgspec.json.decode(read_text(path), type=list[str])
    except msgspec.DecodeError:
        raise RefusedError("its archive is damaged") from None


def _is_archive(file: BinaryIO) -> bool:
    start = file.tell()
    try:
        tarfile.TarInfo.frombuf(file.read(tarfile.BLOCKSIZE), "utf-8", "surrogateescape")
    except tarfile.HeaderError:
        return False
    finally:
        file.seek(start)
    return True


def _extracted(archive: BinaryIO, folder: Path) -> Iterator[Path]:
    """Take only what `as_one_file` writes: plain files, each once, under relative names."""
    try:
        with tarfile.open(fileobj=archive, mode="r|") as tar:
            for entry in tar:
                name = PurePosixPath(entry.name)
                is_plain = entry.type == tarfile.REGTYPE and not entry.issparse()
                is_inside = not name.is_absolute() and ".." not in name.parts and name.parts
                if not (is_plain and is_inside and (content := tar.extractfile(entry))):
                    raise RefusedError(f"its archive holds {entry.name!r:.80}, which is no report")
                yield _saved(content, folder / name)  # type: ignore[arg-type]
    except (tarfile.TarError, FileExistsError, NotADirectoryError, ValueError):
        raise RefusedError("its archive is damaged") from None


def _saved(content: BinaryIO, path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        copy_bytes(content, file)
    return path
