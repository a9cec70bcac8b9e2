"""Parts of a JSON file that may be larger than memory."""

import json
import re
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path
from typing import Any, TextIO

import ijson

from ....ledger.format.errors import RefusedError
from ....ledger.machine.files import open_text
from .json_cursor import JsonCursor

# The parser keeps the path to every level, so its memory grows with the square of the depth.
_MAX_DEPTH = 500

_STRING_OR_CONSTANT = re.compile(
    r'("[^"\\]*+(?:\\.[^"\\]*+)*+(?:"|\\?\Z))|NaN|-?Infinity', re.DOTALL
)
# The group holds a backslash or a whole surrogate pair. What else matches is half a pair.
_ESCAPE = re.compile(r"(\\\\|\\u(?i:d[89ab]..)\\u(?i:d[c-f]..))|\\u(?i:d[89a-f][0-9a-f]{2})")
_IN_A_WORD = "NaInfity-+.0123456789eE"
# ijson crashes on more digits than Python converts, and 1e999999999 takes hours to become an int.
_VAST_NUMBER = re.compile("[0-9](?:(?<![0-9]{2})[0-9]{600}|[eE][-+]?0*+[0-9]{4})")
_DIGITS_AS_NINES = bytes.maketrans(b"012345678+-E", b"99999999999e")
_STEP = dict(zip(b"[{]}", (1, 1, -1, -1), strict=True))
_ALL_BUT_BRACKETS = bytes(byte for byte in range(256) if byte not in _STEP)
_NOT_IN_OUTLINE = _ALL_BUT_BRACKETS.translate(None, b'"NI')
_ESCAPED_QUOTE_OR_BACKSLASH = re.compile(r'\\[\\"]')
_SURROGATE_ESCAPE = re.compile(r"\\u[dD]")
_PIECE = 65_536


def values_at(path: Path, prefix: str, *, of_each_document: bool = False) -> Iterator[Any]:
    """Yield each value at an ijson prefix. "" yields each document of a JSON Lines file."""
    with _streamed(path) as stream:
        yield from ijson.items(stream, prefix, multiple_values=of_each_document or not prefix)


def values_at_each(path: Path, prefixes: Collection[str]) -> Iterator[tuple[str, Any]]:
    """Yield each value at any of the prefixes, with its prefix, in one pass over the file."""
    try:
        with _streamed(path) as stream:
            yield from JsonCursor(stream.read_text).values_at_each(prefixes)
    except json.JSONDecodeError as error:
        with _streamed(path) as stream:  # for the same words, whichever parser meets the fault
            deque(ijson.basic_parse(stream), maxlen=0)
        raise _invalid(error.msg) from None


def members_at(path: Path, prefix: str) -> Iterator[tuple[str, Any]]:
    with _streamed(path) as stream:
        yield from ijson.kvitems(stream, prefix)


def is_array(path: Path) -> bool:
    with _streamed(path) as stream:
        return bool(next(ijson.parse(stream))[1] == "start_array")


def first_at(path: Path, prefix: str) -> Any:
    return next(values_at(path, prefix), None)


def top_level_names(path: Path) -> Iterator[str]:
    """Yield the members of the top object, or as `item.NAME` those of an array's first object."""
    with _streamed(path) as stream:
        for prefix, event, value in ijson.parse(stream, multiple_values=True):
            if event == "map_key" and prefix in ("", "item"):
                yield f"item.{value}" if prefix else value
            elif (prefix, event) == ("item", "end_map"):
                return


def require_modest_numbers(outside_strings: str) -> None:
    # A search for bytes is much quicker than the pattern, and rules out nearly every file.
    shape = outside_strings.encode().translate(_DIGITS_AS_NINES)
    if (b"9e" in shape or b"9" * 600 in shape) and _VAST_NUMBER.search(outside_strings):
        raise RefusedError("it holds a number of over 600 digits, or with an exponent beyond 999")


class _StrictJson:
    """Text as the parser needs it. This also refuses what is nested too deeply.

    Inspect writes NaN bare, which becomes null. JavaScript can cut an answer in mid-emoji, and
    the half that is left becomes U+FFFD.
    """

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._held = ""
        self._depth = 0

    def read(self, size: int) -> bytes:
        return self.read_text(size).encode() if size else b""

    def read_text(self, size: int) -> str:
        text, outline = self._next_text(max(size, _PIECE))
        brackets = outline.translate(None, _ALL_BUT_BRACKETS)
        depths = list(accumulate(map(_STEP.__getitem__, brackets), initial=self._depth))
        if max(depths) > _MAX_DEPTH:
            raise RefusedError(f"it is nested more than {_MAX_DEPTH} levels deep")
        self._depth = depths[-1]
        if len(brackets) < len(outline):
            require_modest_numbers(outside := '"'.join(_unescaped(text).split('"')[::2]))
            if "NaN" in outside or "Infinity" in outside:
                text = _STRING_OR_CONSTANT.sub(lambda found: found[1] or "null", text)
        if _SURROGATE_ESCAPE.search(text):
            text = _ESCAPE.sub(lambda found: found[1] or "\ufffd", text)
        return text

    def _next_text(self, size: int) -> tuple[str, bytes]:
        """Return text, and its `_outline`. A string or a word that may go on waits."""
        while more := self._file.read(max(size, len(self._held))):
            plain = _unescaped(text := self._held + more)
            end = len(plain.rstrip(_IN_A_WORD))
            outline, ends_in_string = _outline(plain[:end])
            end = plain.rindex('"') if ends_in_string else end
            self._held = text[end:]
            if end:
                return text[:end], outline
        rest, self._held = self._held, ""
        return rest, _outline(_unescaped(rest))[0]


def _unescaped(text: str) -> str:
    """Return text of the same length in which every quote begins or ends a string."""
    return _ESCAPED_QUOTE_OR_BACKSLASH.sub("__", text)


def _outline(plain: str) -> tuple[bytes, bool]:
    """Return the brackets outside strings, and whether the last string is still open.

    Among them is a letter for each NaN, Infinity and number that may be vast. Most strings
    become empty and are dropped before the split, which is the slow step.
    """
    shape = plain.encode().translate(_DIGITS_AS_NINES)
    marked = shape.replace(b"9e9999", b"N").replace(b"9" * 600, b"N")
    parts = marked.translate(None, _NOT_IN_OUTLINE).replace(b'""', b"").split(b'"')
    return b"".join(parts[::2]), not len(parts) % 2


def _invalid(cause: str) -> RefusedError:
    return RefusedError(f"it is not valid JSON, or was cut short ({cause})")


@contextmanager
def _streamed(path: Path) -> Iterator[_StrictJson]:
    with open_text(path) as file:
        try:
            yield _StrictJson(file)
        except ijson.JSONError as error:
            raise _invalid(str(error).partition("\n")[0]) from None
