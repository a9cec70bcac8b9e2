"""The kinds of value that flags and arguments take, and what a shell completes for each."""

import os
import re
from datetime import timedelta
from pathlib import Path
from typing import Any

import click

from ...ledger.format.shapes import HASH
from ...ledger.log.pins import PIN
from ...ledger.machine.files import read_text

_MAX_DIGEST_FILE_BYTES = 300
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}


def is_file(given: str | Path) -> bool:
    return os.path.isfile(given)  # noqa: PTH113 - Path.is_file raises on a name that is too long


class NamedText(click.ParamType[str]):
    """Any text that is not blank, under a name that the help shows."""

    def __init__(self, name: str) -> None:
        self.name = name

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if not value.strip():  # taken as left out, it would file a run under no build
            self.fail("it is empty; is a variable unset?", param, ctx)
        return str(value)


class FileOrText(NamedText):
    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> Any:
        return FILE.shell_complete(ctx, param, incomplete)


class _Path(click.Path):
    def __init__(self, name: str) -> None:
        super().__init__(path_type=Path)
        self.name = name

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value == "":  # as a path, that would be the current folder
            self.fail("it is empty.", param, ctx)
        if value == "-":
            self.fail("name a file; - does not stand for standard input or output.", param, ctx)
        return super().convert(value, param, ctx)


class _Pin(_Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path = super().convert(value, param, ctx)
        # A pin is kilobytes of JSON. Its reader has the words for every other fault.
        is_short = is_file(value) and path.stat().st_size < _MAX_DIGEST_FILE_BYTES
        if HASH.matches((read_text(path) if is_short else str(value)).strip().lower()):
            self.fail("that is a head; `kya pin --head HEAD --out FILE` makes a pin.", param, ctx)
        return path


class _Digest(FileOrText):
    """All 64 digits, or a file that holds them, as `kya head > FILE` leaves it."""

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        text = value.strip().lower()
        if HASH.matches(text):
            return text
        found = "which is no file either"
        if is_file(value):
            text = read_text(Path(value)).strip().lower()
            found = "a pin, which goes after --pin" if PIN in text else "a file that holds none"
        if not HASH.matches(text):
            expected = "expected all 64 hex digits of a digest"
            self.fail(f"{expected}, got {value!r:.100}, {found}.", param, ctx)
        return text


class _Duration(click.ParamType[timedelta]):
    name = "duration"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> timedelta:
        if isinstance(value, timedelta):
            return value
        match = re.fullmatch(r"([0-9]{1,6})\s*([smhd])", value.strip().lower())
        if not match:
            self.fail(f"expected a duration such as 90m, 12h or 30d, got {value!r}.", param, ctx)
        return timedelta(**{_UNITS[match[2]]: int(match[1])})


class Wait(click.ParamType[float]):
    """A duration of up to a day, in seconds. As for other tools' timeouts, the s is optional."""

    name = "duration"

    def __init__(self, *, zero: bool = False) -> None:
        self._zero = zero

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        match = re.fullmatch(r"([0-9]{1,6}(?:\.[0-9]+)?)\s*([smhd]?)", str(value).strip().lower())
        if not match:
            self.fail(f"expected a duration such as 30s or 5m, got {value!r}.", param, ctx)
        wait = timedelta(**{_UNITS[match[2] or "s"]: float(match[1])})
        if wait > timedelta(days=1) or not (wait or self._zero):
            least = "" if self._zero else "over 0s and "
            self.fail(f"expected {least}at most 1d, got {value!r}.", param, ctx)
        return wait.total_seconds()


FILE = _Path("file")
PIN_FILE = _Pin("file")
DIR = _Path("dir")
DIGEST = _Digest("digest")
DURATION = _Duration()
WAIT = Wait()
KEY = FileOrText("key")
SUBJECT = FileOrText("subject")
WHERE = FileOrText("where")
