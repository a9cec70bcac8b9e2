"""Parameter types and options that several commands take."""

import os
import re
from collections.abc import Callable
from datetime import timedelta
from functools import reduce
from pathlib import Path
from typing import Any

import click

from ...ledger.files import read_text
from ...ledger.shapes import HASH

_MAX_DETAILS_BYTES = 64 << 20

Decorator = Callable[[Callable[..., None]], Callable[..., None]]


class _File(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value == "":  # as a path, that would be the current folder
            self.fail("it is empty.", param, ctx)
        return super().convert(value, param, ctx)


class _Digest(click.ParamType[str]):
    """All 64 digits, or a file that holds them, as `kya head > FILE` leaves it."""

    name = "digest"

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
        unit = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}[match[2]]
        return timedelta(**{unit: int(match[1])})


FILE = _File(path_type=Path)
DIGEST = _Digest()
DURATION = _Duration()

head_option = click.option("--head", type=DIGEST, help="Answer exactly at this head.")
pin_option = click.option(
    "--pin",
    type=FILE,
    help="Answer at the newest head if it extends this pin, and advance the pin.",
)
subject_option = click.option(
    "--subject", required=True, help="A subject's digest, its manifest's file, or an agent's name."
)
reason_option = click.option(
    "--reason", required=True, help="Why, in one line. It stays in the ledger for good."
)


def together(*options: Decorator) -> Decorator:
    """Make one decorator of several, which keep their order in the help."""
    return lambda command: reduce(lambda inner, option: option(inner), reversed(options), command)


at_head = together(head_option, pin_option)


def pairs(_context: click.Context, flag: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    """A callback for an option that is repeated as NAME=VALUE."""
    found: dict[str, str] = {}
    for entry in given:
        name, _, value = entry.rpartition("=")
        if not name or not value:
            raise click.BadParameter(f"expected {flag.metavar}, got {entry!r}.")
        if found.setdefault(name, value) != value:
            raise click.BadParameter(f"{name} is given two values.")
    return found


details_options = together(
    click.option("--details", help="The story. It is kept beside the ledger, and can be erased."),
    click.option("--details-file", type=FILE, help="The same, from a file."),
)


def details_from(text: str | None, path: Path | None) -> bytes:
    if bool(text) == bool(path):
        raise click.UsageError("Give either --details or --details-file.")
    if not path:
        return os.fsencode(text or "")
    with path.open("rb") as file:
        details = file.read(_MAX_DETAILS_BYTES + 1)
    if len(details) > _MAX_DETAILS_BYTES:
        raise click.UsageError(f"{path} is larger than {_MAX_DETAILS_BYTES:,} bytes.")
    return details
