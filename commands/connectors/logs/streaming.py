"""Parts of a JSON file that may be larger than memory."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path
from typing import Any, TextIO

import ijson

from ....ledger.format.errors import RefusedError
from ....ledger.machine.files import open_text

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
_DIGITS_AS_NINES = bytes.maketrans(b"012345678E", b"999999999e")
_STEP = dict(zip(b"[{]}", (1, 1, -1, -1), strict=True))
_ALL_BUT_BRACKETS = bytes(byte for byte in range(256) if byte not in _STEP)
_STARTS = frozenset(("start_map", "start_array"))
_ENDS = frozenset(("end_map", "end_array"))


def values_at(path: Path, prefix: str, *, of_each_document: bool = False) -> Iterator[Any]:
    """Yield each value at an ijson prefix. "" yields each document of a JSON Lines file."""
    with _streamed(path) as stream:
        yield from ijson.items(stream, prefix, multiple_values=of_each_document or not prefix)


def values_at_each(path: Path, prefixes: Collection[str]) -> Iterator[tuple[str, Any]]:
    """Yield each value at any of the prefixes, with its prefix, in one pass over the file."""

    def walk(prefix: str, event: str, value: Any) -> Iterator[tuple[str, Any]]:
        if prefix in prefixes:
            yield prefix, _built(event, value, events)
        elif event not in _STARTS:
            return
        elif prefix and not any(each.startswith(f"{prefix}.") for each in prefixes):
            _skip_to_end(events)
        else:
            for kind, inner in events:
                if kind in _ENDS:
                    break
                name, first = (
                    (inner, next(events)) if kind == "map_key" else ("item", (kind, inner))
                )
                yield from walk(f"{prefix}.{name}" if prefix else name or ".", *first)

    with _streamed(path) as stream:
        events = ijson.basic_parse(stream)
        for event, value in events:
            yield from walk("", event, value)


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
        text, parts = self._next_text(size) if size else ("", [""])
        outside = '"'.join(parts[::2])
        brackets = outside.encode().translate(None, _ALL_BUT_BRACKETS)
        depths = list(accumulate(map(_STEP.__getitem__, brackets), initial=self._depth))
        if max(depths) > _MAX_DEPTH:
            raise RefusedError(f"it is nested more than {_MAX_DEPTH} levels deep")
        self._depth = depths[-1]
        require_modest_numbers(outside)
        if "NaN" in outside or "Infinity" in outside:
            text = _STRING_OR_CONSTANT.sub(lambda found: found[1] or "null", text)
        if "\\ud" in text or "\\uD" in text:
            text = _ESCAPE.sub(lambda found: found[1] or "\ufffd", text)
        return text.encode()

    def _next_text(self, size: int) -> tuple[str, list[str]]:
        """Return text, and its `_parts`. A string or a word that may go on waits."""
        while more := self._file.read(max(size, len(self._held))):
            text = self._held + more
            parts = _parts(text)
            if len(parts) % 2:
                waiting = len(parts[-1]) - len(settled := parts[-1].rstrip(_IN_A_WORD))
                parts[-1] = settled
            else:
                waiting = len(parts.pop()) + 1
            end = len(text) - waiting
            self._held = text[end:]
            if end:
                return text[:end], parts
        rest, self._held = self._held, ""
        return rest, _parts(rest)


def _parts(text: str) -> list[str]:
    """Split text so that the odd places stand for its strings, each at its full length."""
    return text.replace("\\\\", "__").replace('\\"', "__").split('"')


def _built(event: str, value: Any, events: Iterator[tuple[str, Any]]) -> Any:
    """Return the value that begins with this event. ijson's ObjectBuilder is too slow for it."""
    if event == "start_map":
        members, name = {}, ""
        for kind, inner in events:
            if kind == "map_key":
                name = inner
            elif kind == "end_map":
                break
            else:
                members[name] = _built(kind, inner, events) if kind in _STARTS else inner
        return members
    if event == "start_array":
        entries = []
        for kind, inner in events:
            if kind == "end_array":
                break
            entries.append(_built(kind, inner, events))
        return entries
    return value


def _skip_to_end(events: Iterator[tuple[str, Any]]) -> None:
    depth = 1
    for kind, _value in events:
        depth += (kind in _STARTS) - (kind in _ENDS)
        if not depth:
            return


@contextmanager
def _streamed(path: Path) -> Iterator[_StrictJson]:
    with open_text(path) as file:
        try:
            yield _StrictJson(file)
        except ijson.JSONError as error:
            cause = str(error).partition("\n")[0]
            raise RefusedError(f"it is not valid JSON, or was cut short ({cause})") from None
