"""Check what another tool's file holds before using it, so that any other error is ours."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec

from ....ledger.format.errors import RefusedError, UpgradeNeededError
from ....ledger.machine.files import os_errors

Expected = TypeVar("Expected")


def checked_as(expected: type[Expected], value: object, what: str) -> Expected:
    """Return parsed JSON as a `msgspec.Struct` or another type. `what` is such as "sample 3"."""
    try:
        return msgspec.convert(value, expected)
    except (msgspec.ValidationError, UnicodeEncodeError) as error:
        raise RefusedError(f"{what} is not as its tool writes it: {error!s:.200}") from None


@contextmanager
def importing(path: Path) -> Iterator[None]:
    """Name the file in whatever refusal its reader raises."""
    try:
        with os_errors(f"read {path}"):
            yield
    except UpgradeNeededError:
        raise
    except RefusedError as error:
        raise RefusedError(f"cannot import {path}: {error}") from None
