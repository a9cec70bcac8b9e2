"""Parts of a JSON file that may be larger than memory."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path
from typing import Any, TextIO

import ijson

from ...ledger.errors import RefusedError
from ...ledger.files import open_text

# The parser keeps the path to every level, so its memory grows with the square of the depth.
_MAX_DEPTH = 500

_STRING = re.compile(r'("[^"\\]*+(?:\\.[^"\\]*+)*+(?:"|\\?\Z))', re.DOTALL)
_CONSTANT = re.compile("NaN|-?Infinity")
_IN_A_WORD = "NaInfity-+.0123456789eE"
# ijson crashes on more digits than Python converts, and 1e999999999 takes hours to become an int.
_VAST_NUMBER = re.compile("[0-9](?:(?<![0-9]{2})[0-9]{600}|[eE][-+]?0*+[0-9]{4})")
_BRACKET = re.compile(r"[\[\]{}]")
_STEP = {"[": 1, "{": 1, "]": -1, "}": -1}


def values_at(path: Path, prefix: str, *, of_each_document: bool = False) -> Iterator[Any]:
    """Yield each value at an ijson prefix. "" yields each document of a JSON Lines file."""
    with _streamed(path) as stream:
        yield from ijson.items(stream, prefix, multiple_values=of_each_document or not prefix)


def members_at(path: Path, prefix: str) -> Iterator[tuple[str, Any]]:
    with _streamed(path) as stream:
        yield from ijson.kvitems(stream, prefix)


def is_array(path: Path) -> bool:
    with _streamed(path) as stream:
        return bool(next(ijson.parse(stream))[1] == "start_array")


def first_at(path: Path, prefix: str) -> Any:
    return next(values_at(path, prefix), None)


def top_level_names(path: Path) -> Iterator[str]:
    with _streamed(path) as stream:
        for prefix, event, value in ijson.parse(stream, multiple_values=True):
            if not prefix and event == "map_key":
                yield value


def require_modest_numbers(outside_strings: str) -> None:
    if _VAST_NUMBER.search(outside_strings):
        raise RefusedError("it holds a number of over 600 digits, or with an exponent beyond 999")


class _NaNAsNull:
    """Inspect writes NaN bare, which is not JSON. This also refuses what is nested too deeply."""

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._held = ""
        self._depth = 0

    def read(self, size: int) -> bytes:
        parts = self._next_parts(size) if size else [""]
        outside = '"'.join(parts[::2])
        steps = map(_STEP.__getitem__, _BRACKET.findall(outside))
        depths = list(accumulate(steps, initial=self._depth))
        if max(depths) > _MAX_DEPTH:
            raise RefusedError(f"it is nested more than {_MAX_DEPTH} levels deep")
        self._depth = depths[-1]
        require_modest_numbers(outside)
        if "NaN" in outside or "Infinity" in outside:
            parts[::2] = _CONSTANT.sub("null", outside).split('"')
        return "".join(parts).encode()

    def _next_parts(self, size: int) -> list[str]:
        """Return text with its strings at the odd places. A string or word that may go on waits."""
        while more := self._file.read(max(size, len(self._held))):
            parts = _STRING.split(self._held + more)
            if last := parts.pop():
                parts.append(last.rstrip(_IN_A_WORD))
                self._held = last[len(parts[-1]) :]
            else:
                self._held = parts.pop()
            if any(parts):
                return parts
        rest, self._held = self._held, ""
        return _STRING.split(rest)


@contextmanager
def _streamed(path: Path) -> Iterator[_NaNAsNull]:
    with open_text(path) as file:
        try:
            yield _NaNAsNull(file)
        except ijson.JSONError as error:
            cause = str(error).partition("\n")[0]
            raise RefusedError(f"it is not valid JSON, or was cut short ({cause})") from None
