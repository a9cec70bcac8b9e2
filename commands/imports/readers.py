"""Tell a log's format from its content, and read it."""

from dataclasses import replace
from pathlib import Path

from ...ledger.errors import RefusedError, UpgradeNeededError
from ...ledger.files import os_errors
from ...ledger.times import HOUR, later
from . import inspect_ai, inspect_files, junit, promptfoo
from .logs import EvalLog, Reading
from .streaming import top_level_names

_BEFORE_TEXT = b"\xef\xbb\xbf\xff\xfe\x00 \t\r\n"
_WIDTH_OF_ALL_ZONES = 26 * HOUR


def read_log(path: Path, reading: Reading, ran_at: str | None = None) -> EvalLog:
    """`ran_at` dates a log that does not say when it ran, or not in which zone."""
    try:
        with os_errors(f"read {path}"):
            log = _read(path, reading)
        _require_options_used(log, reading)
        if not log.items():
            raise RefusedError("it has no results, and nothing is never a pass")
        return _dated(log, ran_at) if ran_at else log
    except UpgradeNeededError:
        raise
    except RefusedError as error:
        raise RefusedError(f"cannot import {path}: {error}") from None
    except (KeyError, TypeError, AttributeError, ValueError, RecursionError) as error:
        # Only the members that we read are checked, and each by being used.
        fault = f"it lacks {error}" if isinstance(error, KeyError) else f"{error!s:.200}"
        raise RefusedError(f"cannot import {path}: not as its tool writes it: {fault}") from None


def _read(path: Path, reading: Reading) -> EvalLog:
    with path.open("rb") as file:
        start = file.read(4096).lstrip(_BEFORE_TEXT)
    if not start:
        raise RefusedError("it is empty")
    if start.startswith(b"PK"):
        return inspect_ai.read(inspect_files.eval_parts(path), reading)
    if start.startswith(b"<"):
        return junit.read(path)
    for name in top_level_names(path) if start.startswith(b"{") else ():
        if name == "eval":
            return inspect_ai.read(inspect_files.json_parts(path), reading)
        if name == "evalId":
            return promptfoo.read_json(path, reading)
        if name == "testIdx":
            return promptfoo.read_lines(path, reading)
    raise RefusedError("it is not an Inspect AI log, JUnit XML or promptfoo results")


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
