"""Everything that reaches the terminal. Others' text stays text."""

import json
import os
import shlex
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any, BinaryIO

import click

from ...ledger.machine.files import copy_bytes, os_errors
from ...projections.render.text.layout import printable
from . import progress

REFUSED, NO, NOT_VERIFIED, INTERRUPTED = 1, 2, 3, 130


def say(lines: Iterable[str]) -> None:
    for line in lines:
        _echo(_inert_in_github(printable(line)))


def warn(line: str) -> None:
    _echo(_inert_in_github(printable(line)), err=True)


def tell_runner(commands: Iterable[str], *, on_stderr: bool) -> None:
    """Print GitHub's workflow commands. No other output can be taken for one."""
    for line in commands:
        _echo(printable(line), err=on_stderr)


def append_for_runner(variable: str, texts: Iterable[str]) -> None:
    """Add to the file that GitHub names in this variable, if it is set."""
    if path := os.environ.get(variable):
        with os_errors(f"write {variable}, {path}"), Path(path).open("a", encoding="utf-8") as file:
            file.writelines(texts)


def as_json(value: Any) -> str:
    """Sorted and in ASCII, so that equal results are equal bytes on every machine."""
    return json.dumps(value, indent=2, sort_keys=True)


def print_json(value: Any) -> None:
    _echo(_inert_in_github(as_json(value)))


def write_bytes(file: BinaryIO) -> None:
    """Copy a file to stdout, but not to a terminal, which its bytes could control."""
    if sys.stdout.isatty():
        raise click.UsageError("Redirect the output to a file.")
    copy_bytes(file, sys.stdout.buffer)


def answer_no_unless(yes: bool) -> None:
    if not yes:
        raise click.exceptions.Exit(NO)


def command_line(*words: object) -> str:
    """Spell a command that the user can paste."""
    return shlex.join(["kya", *map(str, words)])


def _echo(text: str, *, err: bool = False) -> None:
    progress.end()
    click.echo(text, err=err)


def _inert_in_github(text: str) -> str:
    if not in_github():
        return text
    from ...projections.render.github.report import inert

    return inert(text)


def in_github() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"
