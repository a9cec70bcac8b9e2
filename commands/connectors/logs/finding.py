"""The logs among the files and folders that a user names."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ....ledger.format.errors import RefusedError
from ....projections.campaigns.agent_runs import RunsSince
from . import readers
from .checking import importing
from .eval_logs import LogReader, RunFiles
from .log_files import files_under
from .readers import FoundLog, NoResultsError, reader_of
from .tables import reader as tables

# A file with such a name that cannot be read may have held failures.
_JSON_SUFFIXES = (".json", ".jsonl")
_LOG_SUFFIXES = (".eval", *_JSON_SUFFIXES)


@dataclass(frozen=True)
class FoundFiles:
    """`others` are the files in the folders that hold no results."""

    logs: Sequence[FoundLog]
    others: Sequence[Path]


def find_logs(
    paths: Sequence[Path],
    columns: Sequence[str] = (),
    *,
    without: Iterable[Path] = (),
    are_one_task: bool = False,
) -> FoundFiles:
    """A named file is one run, and so is each whole log in a folder, and all its reports."""
    logs: list[FoundLog] = []
    others: list[Path] = []
    taken = {file.resolve() for file in without}
    for path in sorted(paths, key=Path.is_dir):
        with importing(path):
            files = files_under(path) if path.is_dir() else [path]
            new = [file for file in files if file.resolve() not in taken]
            taken.update(file.resolve() for file in new)
            if not path.is_dir():
                logs += [log for file in new for log in _named(file, columns)]
                continue
        found = list(_in_folder(path, new, columns))
        if not found and len(new) == len(files):
            titles = ", ".join(reader.title for reader in readers.READERS)
            raise RefusedError(f"cannot import {path}: it is a folder that holds none of: {titles}")
        read = {file for log in found for file in log.files}
        logs += found
        others += [file for file in new if file not in read]
    # Each of a run's files can stand for the run.
    distinct = {tuple(file.resolve() for file in log.files): log for log in reversed(logs)}
    return FoundFiles(_with_parts_joined(list(reversed(distinct.values())), are_one_task), others)


def find_log(path: Path, columns: Sequence[str] = ()) -> FoundLog:
    first, *more = find_logs([path], columns).logs
    if more:
        raise RefusedError(f"{path} holds {len(more) + 1} runs; name the log of one")
    return first


def split_by_run(log: FoundLog, known: RunsSince, version: str) -> list[FoundLog]:
    if not log.reader.runs_among:
        return [log]
    with importing(log.path):
        runs = log.reader.runs_among(log.files, known, version)
    return [replace(log, files=files) for files in runs]


def _with_parts_joined(logs: list[FoundLog], are_one_task: bool) -> list[FoundLog]:
    """Read the named parts of one run as if they were a folder."""
    for reader in readers.READERS:
        named = [log.path for log in logs if log.reader is reader and not log.folder]
        if not reader.parts_among or len(named) < 2:
            continue
        with importing(named[0].parent):
            groups = reader.parts_among(named, are_one_task)
        for parts in groups:
            files = sorted(part.resolve() for part in parts)
            run = FoundLog(Path(os.path.commonpath(files)), files, reader)
            logs = [*(log for log in logs if log.path not in parts), run]
    return logs


def _named(file: Path, columns: Sequence[str]) -> list[FoundLog]:
    if around := [FoundLog(run.folder, run.files, reader) for reader, run in _runs_around(file)]:
        return around
    reader = reader_of(file, has_columns=bool(columns))
    return [FoundLog(file, [file], reader, columns=columns if reader is tables.READER else ())]


def _runs_around(file: Path) -> Iterator[tuple[LogReader, RunFiles]]:
    for reader in readers.READERS:
        yield from (
            (reader, run) for run in (reader.runs_around(file) if reader.runs_around else ())
        )


def _in_folder(folder: Path, files: Sequence[Path], columns: Sequence[str]) -> Iterator[FoundLog]:
    claimed: set[Path] = set()
    for file in sorted(files, key=lambda each: len(each.parts)):
        with importing(file):
            around = list(_runs_around(file)) if claimed.isdisjoint((file, *file.parents)) else []
        for owner, run in around:
            claimed.update(run.files, run.owns)
            yield FoundLog(run.folder, run.files, owner, folder)
    files = [file for file in files if claimed.isdisjoint((file, *file.parents))]
    for each in readers.READERS:
        with importing(folder):
            reports = [file for file in files if each.run_files and each.run_files(file)]
        if reports:
            yield FoundLog(folder, reports, each, folder)
            files = sorted(set(files) - set(reports))
    for file in files:
        with importing(file):
            reader = _reader_if_log(file, has_columns=bool(columns))
        if reader:
            yield FoundLog(file, [file], reader, folder, columns if reader is tables.READER else ())


def _reader_if_log(file: Path, *, has_columns: bool) -> LogReader | None:
    suffix = file.suffix.lower()
    try:
        reader = reader_of(file)
    except RefusedError as error:
        is_other_json = isinstance(error, NoResultsError) and suffix in _JSON_SUFFIXES
        if suffix in _LOG_SUFFIXES and not is_other_json:
            raise
        return None
    if reader is tables.READER:
        return reader if has_columns or tables.has_usual_columns(file) else None
    if suffix in _LOG_SUFFIXES:
        return reader
    # Any zip file begins as an Inspect log does, and any web page as a report does.
    with file.open("rb") as content:
        return None if reader.run_files or content.read(2) == b"PK" else reader
