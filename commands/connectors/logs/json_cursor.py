"""Walk the outer levels of a JSON text that comes in pieces. `json` parses each part whole."""

import json
import re
from collections.abc import Callable, Collection, Iterator
from decimal import Decimal
from typing import Any

_DECODE = json.JSONDecoder(parse_float=Decimal).raw_decode
_TOKEN = re.compile(r"[^ \t\r\n]")
_CLOSERS = {"{": "}", "[": "]"}
# A fault this near the end may be only a word that was cut, such as `fals`.
_LONGEST_WORD = len("false")


class JsonCursor:
    """`read` gives about so many characters, and never cuts a string or a number."""

    def __init__(self, read: Callable[[int], str]) -> None:
        self._read, self._text, self._at = read, "", 0
        self._last_length = 0

    def values_at_each(self, prefixes: Collection[str]) -> Iterator[tuple[str, Any]]:
        """Take the prefixes as ijson does. Raise JSONDecodeError unless all the text is JSON."""
        yield from self._walk("", prefixes)
        if self._peek():
            raise self._fault()

    def _walk(self, prefix: str, prefixes: Collection[str]) -> Iterator[tuple[str, Any]]:
        if prefix in prefixes:
            yield prefix, self._value()
        elif not prefix or any(each.startswith(f"{prefix}.") for each in prefixes):
            for name in self._entries():
                yield from self._walk(f"{prefix}.{name}" if prefix else name or ".", prefixes)
        else:
            self._skip()

    def _skip(self) -> None:
        """What reaches past the text at hand may be of any size, so it is taken part by part."""
        self._peek()
        try:
            _, self._at = _DECODE(self._text, self._at)
        except json.JSONDecodeError:
            for _ in self._entries():
                self._skip()

    def _entries(self) -> Iterator[str]:
        """Stop before each value inside the next one, and name it. The caller moves past it."""
        if not (closer := _CLOSERS.get(self._peek())):
            self._value()
            return
        self._at += 1
        is_open = not self._takes(closer)
        while is_open:
            yield self._name() if closer == "}" else "item"
            if not (is_open := self._takes(",")) and not self._takes(closer):
                raise self._fault()

    def _name(self) -> str:
        if self._peek() == '"':
            name: str = self._value()
            if self._takes(":"):
                return name
        raise self._fault()

    def _value(self) -> Any:
        self._peek()
        # Entries are much alike, and one that is cut would be parsed twice.
        if len(self._text) - self._at < self._last_length:
            self._read_on()
        while True:
            try:
                value, end = _DECODE(self._text, self._at)
            except json.JSONDecodeError as fault:
                if len(self._text) - fault.pos > _LONGEST_WORD or not self._read_on():
                    raise
            else:
                self._last_length, self._at = end - self._at, end
                return value

    def _takes(self, token: str) -> bool:
        is_next = self._peek() == token
        self._at += is_next
        return is_next

    def _peek(self) -> str:
        """Move to the next token and return its first character, or "" at the end."""
        while not (token := _TOKEN.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._read_on():
                return ""
        self._at = token.start()
        return token[0]

    def _read_on(self) -> bool:
        """Double what is at hand, so that the tries at a long value take linear time in all."""
        rest = self._text[self._at :]
        more = self._read(len(rest))
        self._text, self._at = rest + more, 0
        return bool(more)

    def _fault(self) -> json.JSONDecodeError:
        return json.JSONDecodeError("Unexpected character", self._text, self._at)
