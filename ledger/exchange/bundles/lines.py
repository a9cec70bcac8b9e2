"""A bundle's lines, read one at a time. Spacing and encoding are free; content is not."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TextIO

import orjson

from ...format.canonical import Json, JsonSyntaxError, parse_container, sha256
from ...format.errors import RefusedError, UpgradeNeededError, VerificationError
from ...format.shapes import HASH, Array, Integer, Nullable, Object, OneOf, Shape, Text
from ...log.events import Header, StoredEvent, stored_from_json
from ...machine.files import has_more_values, not_text
from ...records.structure import EMBEDDED_EVENT
from . import BUNDLE

MAX_LINE = 16 << 20
MAX_STREAMS = 100_000
MAX_ORIGINALS = 200_000
# More than the fullest table of contents or event holds.
_MAX_LINE_VALUES = 400_000
# Those in which Windows PowerShell commonly reads a UTF-8 file, or a program's output.
_CODE_PAGES = ("cp1252", "cp1250", "cp1251", "cp437", "cp850")

_CONTENTS = Object(
    {
        "schema": OneOf(BUNDLE),
        "ledger": HASH,
        "head": HASH,
        "events": Integer(2),
        "streams": Nullable(Array(Text(256), 1, MAX_STREAMS, distinct=True)),
        "extends": Nullable(HASH),
        "originals": Array(HASH, 0, MAX_ORIGINALS, distinct=True),
    }
)


class Lines:
    """A cursor over the lines, which always holds the next one parsed."""

    def __init__(self, file: TextIO, path: Path) -> None:
        self._file = file
        self._path = path
        self._number = 0
        self._next: Any = None
        self._ended = False

    def contents(self) -> Json:
        """Read the first line. A file that was never a bundle is refused, not called damaged."""
        try:
            self._advance()
        except VerificationError as error:
            raise RefusedError(
                f"{self._path} is not a kya-ledger bundle ({error}). If it was spread over more "
                "lines, `jq -c .` puts each value back on one"
            ) from None
        match self._next:
            case {"schema": str(schema)} if schema != BUNDLE and schema.startswith(BUNDLE[:-1]):
                raise UpgradeNeededError(f"the bundle format {schema}")
            case {"schema": "kya-ledger.bundle/v1"} | {"header": _} | {"siblings": _} | {"data": _}:
                return self.take(_CONTENTS, "the table of contents")
        what = "empty" if self._ended else "not a kya-ledger bundle; make one with `kya export`"
        raise RefusedError(f"{self._path} is {what}")

    def next_has(self, member: str, value: str | None = None) -> bool:
        found = self._next.get(member) if isinstance(self._next, dict) else None
        return found is not None and value in (None, found)

    def take(self, shape: Shape, what: str) -> Json:
        line: Json = self._checked(shape, what)
        self._advance()
        return line

    def events(self) -> Iterator[StoredEvent]:
        while self.next_has("header"):
            yield self._respelled_event()
            line = self._next_line()
            while stored := _as_exported(line):
                yield stored
                line = self._next_line()
            self._hold(line)

    def end(self) -> None:
        if not self._ended:
            raise self.damaged("the table of contents lists no such line here")

    def damaged(self, problem: str) -> VerificationError:
        return VerificationError(f"{self._path}, line {self._number}: {problem}")

    def _respelled_event(self) -> StoredEvent:
        try:
            stored = stored_from_json(self._checked(EMBEDDED_EVENT, "an event"))
        except RefusedError as error:
            raise self.damaged(str(error)) from None
        if code_page := _misread_as(stored):
            raise RefusedError(
                f"{self._path}, line {self._number}: its encoding was changed, by a program "
                f"that read UTF-8 as {code_page}; copy the file as it is, or export it again"
            )
        return stored

    def _checked(self, shape: Shape, what: str) -> Any:
        if self._ended:
            raise self.damaged(f"the file was cut short: it ends before {what}")
        try:
            shape.check(self._next)
        except RefusedError as error:
            raise self.damaged(f"expected {what}: {error}") from None
        return self._next

    def _advance(self) -> None:
        self._hold(self._next_line())

    def _hold(self, line: str) -> None:
        self._next, self._ended = self._parse(line) if line else None, not line

    def _next_line(self) -> str:
        """Return the next line that is not blank, or "" at the end."""
        while line := self._read_line():
            self._number += 1
            if len(line) > MAX_LINE:
                raise self.damaged(f"the line is longer than {MAX_LINE:,} characters")
            if has_more_values(line, _MAX_LINE_VALUES):
                raise self.damaged(f"the line holds more than {_MAX_LINE_VALUES:,} values")
            if not line.isspace():
                break
        return line

    def _read_line(self) -> str:
        try:
            return self._file.readline(MAX_LINE + 1)
        except UnicodeDecodeError as error:  # here, or the store being filled takes it for its own
            raise not_text(self._path, error) from None

    def _parse(self, line: str) -> Any:
        try:
            # A line that survives a round trip has lost no repeated member, and this is faster.
            # Only for events: they are made canonical later, and elsewhere 12.0 must become 12.
            value = orjson.loads(line)
            is_event = isinstance(value, dict) and "header" in value
            if is_event and orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE) == line.encode():
                return value
        except (orjson.JSONDecodeError, orjson.JSONEncodeError):
            pass
        try:
            return parse_container(line)
        except RefusedError as error:
            if isinstance(error, JsonSyntaxError) and not line.endswith("\n"):
                raise self.damaged(
                    "the file was cut short in mid-line, as an interrupted copy leaves it; "
                    "copy or export it again"
                ) from None
            raise self.damaged(str(error)) from None


def _as_exported(line: str) -> StoredEvent | None:
    """Cut a line that still has our spelling, without parsing it. The audit checks both parts."""
    before, _, record = line.encode().removesuffix(b"}\n").partition(b',"record":{')
    header, record = before.removeprefix(b'{"header":'), b"{" + record
    is_cut = len(header) < len(before) and line.endswith("}\n")
    plain = is_cut and Header.if_common(header)
    return StoredEvent(header, record) if plain and plain.record == sha256(record).hex() else None


def _misread_as(event: StoredEvent) -> str | None:
    """Name the code page that garbled a record, if undoing it gives the digest in the header."""

    def is_named(record: bytes) -> bool:
        return sha256(record).hex().encode() in event.header

    if event.record.isascii() or is_named(event.record):
        return None
    for code_page in _CODE_PAGES:
        with suppress(UnicodeError):
            if is_named(event.record.decode().encode(code_page)):
                return code_page
    return None
