"""Tell a log's format from its content, and read it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ...ledger.canonical import Json
from ...ledger.errors import RefusedError, UpgradeNeededError
from ...ledger.files import os_errors
from ...ledger.times import HOUR, later
from . import inspect_ai, inspect_files, junit, promptfoo
from .logs import EvalLog, Reading
from .streaming import top_level_names

_BEFORE_TEXT = b"\xef\xbb\xbf\xff\xfe\x00 \t\r\n"
_WIDTH_OF_ALL_ZONES = 26 * HOUR
_MISSHAPEN = (LookupError, TypeError, AttributeError, ValueError, ArithmeticError, RecursionError)
_KIND_BY_MEMBER = {
    "eval": "inspect-json",
    "evalId": "promptfoo-json",
    "testIdx": "promptfoo-lines",
    "resourceSpans": "otlp",
    "line": "mcp-capture",
}


def read_log(path: Path, reading: Reading, ran_at: str | None = None) -> EvalLog:
    """`ran_at` dates a log that does not say when it ran, or not in which zone."""
    with importing(path):
        log = _read(path, reading)
        _require_options_used(log, reading)
        if not log.items():
            raise RefusedError("it has no results, and nothing is never a pass")
        return _dated(log, ran_at) if ran_at else log


@contextmanager
def importing(path: Path) -> Iterator[None]:
    """Turn whatever is wrong with another tool's file into a refusal that names it."""
    try:
        with os_errors(f"read {path}"):
            yield
    except UpgradeNeededError:
        raise
    except RefusedError as error:
        raise RefusedError(f"cannot import {path}: {error}") from None
    except _MISSHAPEN as error:
        # Only the members that we read are checked, and each by being used.
        faults = {KeyError: f"it lacks {error}", TypeError: "a value is of the wrong type"}
        fault = faults.get(type(error), f"{error!s:.200}")
        raise RefusedError(
            f"cannot import {path}: not as its tool writes it: {fault}; give the tool's own file"
        ) from None


def kind_of(path: Path) -> str:
    with path.open("rb") as file:
        start = file.read(4096).lstrip(_BEFORE_TEXT)
    if not start:
        raise RefusedError("it is empty")
    if start.startswith(b"PK"):
        return "inspect-eval"
    if start.startswith(b"<"):
        return "junit"
    for name in top_level_names(path) if start.startswith(b"{") else ():
        if name in _KIND_BY_MEMBER:
            return _KIND_BY_MEMBER[name]
    raise RefusedError(
        "it is not an Inspect AI log, JUnit XML, promptfoo results, OTLP/JSON or an MCP capture"
    )


def holds_only_calls(path: Path) -> bool:
    with importing(path):
        return kind_of(path) in ("otlp", "mcp-capture")


def inspect_parts(path: Path, kind: str) -> Iterator[Json]:
    read = inspect_files.eval_parts if kind == "inspect-eval" else inspect_files.json_parts
    return read(path)


def _read(path: Path, reading: Reading) -> EvalLog:
    match kind := kind_of(path):
        case "inspect-eval" | "inspect-json":
            return inspect_ai.read(inspect_parts(path, kind), reading)
        case "junit":
            return junit.read(path)
        case "promptfoo-json":
            return promptfoo.read_json(path, reading)
        case "promptfoo-lines":
            return promptfoo.read_lines(path, reading)
    raise RefusedError("it holds tool calls, and no results to score")


def _require_options_used(log: EvalLog, reading: Reading) -> None:
    if log.format != inspect_ai.FORMAT and (reading.scorers or reading.pass_score is not None):
        raise RefusedError("--scorer and --pass-score are for Inspect logs")
    if log.format != promptfoo.FORMAT and reading.provider:
        raise RefusedError("--provider is for promptfoo results")


def _dated(log: EvalLog, ran_at: str) -> EvalLog:
    if log.ended_at:
        leeway = _WIDTH_OF_ALL_ZONES if log.zone_unknown else 0
        if not log.ended_at <= ran_at <= later(log.ended_at, leeway):
            raise RefusedError(
                f"it says that it ran at {log.ended_at}; --ran-at cannot change that"
            )
    return replace(log, started_at=ran_at, ended_at=ran_at, zone_unknown=False)
