"""The registry of log readers: tell a file's format from its content, and read it."""

import re
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from ....ledger.format.errors import RefusedError
from ....ledger.format.times import HOUR, later
from ....projections.campaigns.logged_runs import LoggedRun
from . import deepeval, pydantic_evals
from .checking import importing
from .eval_logs import EvalLog, FileSigns, LogReader, ReadOption, ReadOptions
from .harbor import reader as harbor
from .inspect_ai import reader as inspect_ai
from .junit import reader as junit
from .lm_eval import reader as lm_eval
from .log_files import as_one_file
from .promptfoo import reader as promptfoo
from .recordable import recordable
from .streaming import top_level_names
from .tables import reader as tables
from .tables.files import CSV_SUFFIXES, JSON_LINES_SUFFIXES

READERS = (
    inspect_ai.READER,
    junit.READER,
    promptfoo.READER,
    pydantic_evals.READER,
    harbor.READER,
    deepeval.READER,
    lm_eval.READER,
    tables.READER,
)

# These hold tool calls and no results, and `traces.py` reads them.
_CALL_FORMATS = {
    "otlp": FileSigns(members=("resourceSpans", "batches", "item.resourceSpans", "item.batches")),
    "mcp-capture": FileSigns(members=("line",)),
}
_SIGNS = {reader.format: reader.signs for reader in READERS} | _CALL_FORMATS
_FLAGS: dict[ReadOption, str] = {
    "scorers": "--scorer",
    "pass_score": "--pass-score",
    "provider": "--provider",
    "columns": "--column",
}
_BEFORE_TEXT = b"\xef\xbb\xbf\xff\xfe\x00 \t\r\n"
# Perhaps a length, then field 1 and its length, then a field. No text holds the tag of field 2.
_OTLP_PROTOBUF = re.compile(rb"(?s)([\x00-\x09]...)?\n[\x80-\xff]{0,4}[\x01-\x7f](\n.*)?\x12")
_WIDTH_OF_ALL_ZONES = 26 * HOUR


class NoResultsError(RefusedError):
    """The file is sound JSON, and no log of results."""


@dataclass(frozen=True)
class FoundLog:
    """The files of one run, which is a file or a folder at `path`, and the reader that takes them.

    `folder` is the one that the user named, if they did not name this file. `columns` say how a
    table is read.
    """

    path: Path
    files: Sequence[Path]
    reader: LogReader
    folder: Path | None = None
    columns: Sequence[str] = ()

    @property
    def name(self) -> Path:
        return self.files[0] if len(self.files) == 1 else self.path

    def original(self) -> AbstractContextManager[BinaryIO]:
        return as_one_file(self.path, self.files, self.columns)

    def read(
        self, *, provider: str | None = None, task: str | None = None, ran_at: str | None = None
    ) -> LoggedRun:
        """`ran_at` dates a log that does not say when it ran, or not in which zone."""
        if task is not None and not task.strip():
            raise RefusedError("--task is empty")
        with importing(self.path):
            options = ReadOptions(provider, self.path.is_dir(), self.columns)
            log = self.reader.read(self.files, options)
            if not any(each.items for each in log.scored):
                raise RefusedError("it has no results, and nothing is never a pass")
            log = _dated(log, ran_at) if ran_at else log
            return recordable(log, self.reader.format, task and task.strip())


def is_otlp_protobuf(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(_OTLP_PROTOBUF.match(file.read(4096)))


def format_of(path: Path) -> str:
    if is_otlp_protobuf(path):
        return "otlp"
    with path.open("rb") as file:
        start = file.read(4096).lstrip(_BEFORE_TEXT)
    if not start:
        raise RefusedError("it is empty")
    for name, signs in _SIGNS.items():
        if start.startswith(signs.starts):
            return name
    seen = set()
    for member in top_level_names(path) if start.startswith((b"{", b"[")) else ():
        if member in seen:
            continue
        seen.add(member)
        for name, signs in _SIGNS.items():
            if member in signs.members or (signs.together and seen.issuperset(signs.together)):
                return name
    titles = ", ".join(reader.title for reader in READERS if reader is not tables.READER)
    kind = NoResultsError if start.startswith((b"{", b"[")) else RefusedError
    raise kind(f"it is not {titles}, OTLP/JSON or an MCP capture; a table needs --column")


def holds_only_calls(path: Path) -> bool:
    with importing(path):
        return not path.is_dir() and not _is_table(path) and format_of(path) in _CALL_FORMATS


def _is_table(path: Path) -> bool:
    """A table has no sign of its own, so its name decides, or that it has no other format's."""
    if path.suffix.lower() not in JSON_LINES_SUFFIXES:
        return path.suffix.lower() in CSV_SUFFIXES
    try:
        format_of(path)
    except RefusedError as error:
        return isinstance(error, NoResultsError) or tables.has_usual_columns(path)
    return False


def reader_of(path: Path, *, has_columns: bool = False) -> LogReader:
    """With `has_columns`, whatever is no other tool's log is a table."""
    if _is_table(path):
        return tables.READER
    try:
        found = format_of(path)
    except RefusedError:
        if not has_columns:
            raise
        return tables.READER
    for reader in READERS:
        if reader.format == found:
            return reader
    if has_columns:
        return tables.READER
    raise NoResultsError("it holds tool calls, and no results to score; import it by itself")


def require_options_taken(logs: Sequence[FoundLog], given: Iterable[ReadOption]) -> None:
    """An option is for those of the logs that take it. One that none takes is a mistake."""
    for option in given:
        if not any(option in log.reader.options for log in logs):
            takers = " or ".join(each.title for each in READERS if option in each.options)
            raise RefusedError(f"{_FLAGS[option]} is for {takers}")


def _dated(log: EvalLog, ran_at: str) -> EvalLog:
    if log.ended_at:
        leeway = _WIDTH_OF_ALL_ZONES if log.zone_unknown else 0
        if not log.ended_at <= ran_at <= later(log.ended_at, leeway):
            raise RefusedError(
                f"it says that it ran at {log.ended_at}; --ran-at cannot change that"
            )
    return replace(log, started_at=ran_at, ended_at=ran_at, zone_unknown=False)
