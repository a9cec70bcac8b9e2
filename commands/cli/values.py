"""The kinds of value that flags and arguments take, and what a shell completes for each."""

import re
from datetime import timedelta
from pathlib import Path
from typing import Any

import click

from ...ledger.files import read_text
from ...ledger.shapes import HASH

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}


class Text(click.ParamType[str]):
    """Any text, under a name that the help shows."""

    def __init__(self, name: str) -> None:
        self.name = name


class FileOrText(Text):
    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> Any:
        return FILE.shell_complete(ctx, param, incomplete)


class _Path(click.Path):
    def __init__(self, name: str) -> None:
        super().__init__(path_type=Path)
        self.name = name

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value == "":  # as a path, that would be the current folder
            self.fail("it is empty.", param, ctx)
        return super().convert(value, param, ctx)


class _Digest(FileOrText):
    """All 64 digits, or a file that holds them, as `kya head > FILE` leaves it."""

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        text = value.strip().lower()
        if not HASH.matches(text) and len(value) < 250 and Path(value).is_file():
            text = read_text(Path(value)).strip().lower()
        if not HASH.matches(text):
            self.fail(f"expected all 64 hex digits of a digest, got {value!r:.100}.", param, ctx)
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
DIR = _Path("dir")
DIGEST = _Digest("digest")
DURATION = _Duration()
WAIT = Wait()
KEY = FileOrText("key")
SUBJECT = FileOrText("subject")
WHERE = FileOrText("where")
