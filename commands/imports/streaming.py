"""Parts of a JSON file that may be larger than memory."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import ijson

from ...ledger.errors import RefusedError
from ...ledger.files import open_text

_STRING_OR_CONSTANT = re.compile(r'("(?:[^"\\]|\\.)*+")|NaN|-?Infinity')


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


class _NaNAsNull:
    """Inspect writes NaN bare, which is not JSON. A string never spans lines, so lines are safe."""

    def __init__(self, file: TextIO) -> None:
        self._file = file

    def read(self, size: int) -> bytes:
        text = "".join(self._file.readlines(size)) if size else ""
        if "NaN" in text or "Infinity" in text:
            text = _STRING_OR_CONSTANT.sub(lambda match: match[1] or "null", text)
        return text.encode()


@contextmanager
def _streamed(path: Path) -> Iterator[_NaNAsNull]:
    with open_text(path) as file:
        try:
            yield _NaNAsNull(file)
        except ijson.JSONError as error:
            cause = str(error).partition("\n")[0]
            raise RefusedError(f"it is not valid JSON, or was cut short ({cause})") from None
