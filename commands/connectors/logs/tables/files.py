"""A table's rows as text, from CSV, JSON Lines or a JSON array."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from io import TextIOWrapper
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO, cast

from .....ledger.format.errors import RefusedError
from .....ledger.machine.files import open_text
from ..streaming import values_at
from .cells import is_result
from .columns import SCORE_ROLES, ColumnChoices

CSV_SUFFIXES = (".csv", ".tsv")
JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 20
_LONGEST = 16 * 2**20
_MAX_DEPTH = 100
_JSON_START = re.compile(r'\s*(?:(?P<lines>\{\s*["}])|\[\s*[{\]])')


class TableRow(NamedTuple):
    """`place` is such as "line 3"."""

    place: str
    cells: Mapping[str, str]


@dataclass(frozen=True)
class TableFile:
    """JSON has no `delimiter`."""

    rows: Iterator[TableRow]
    delimiter: str | None = None
    header: Sequence[str] = ()


def open_table(path: Path, choices: ColumnChoices) -> TableFile:
    with _glanced_at(path) as file:
        start = file.read(4096)
    if not start.strip():
        raise RefusedError("it is empty")
    json_start = _JSON_START.match(start)
    if json_start["lines"] if json_start else path.suffix.lower() in JSON_LINES_SUFFIXES:
        return TableFile(_json_lines(path))
    if json_start:
        places = ((f"row {n}", row) for n, row in enumerate(values_at(path, "item"), 1))
        return TableFile(_json_row(place, row) for place, row in places)
    # A cell may hold a whole transcript.
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST))
    delimiter, line, header = _find_header(path, choices)
    return TableFile(_csv_rows(path, delimiter, line, choices), delimiter, header)


@contextmanager
def _glanced_at(path: Path) -> Iterator[TextIO]:
    """A table in another encoding is refused when it is read, so it must first be known as one."""
    with open_text(path) as file:
        cast(TextIOWrapper, file).reconfigure(errors="replace")
        yield file


def _find_header(path: Path, choices: ColumnChoices) -> tuple[str, int, list[str]]:
    """Find the first row that names the ids and something else, with its delimiter and line."""
    starts: list[tuple[int, str, list[str]]] = []
    for delimiter in _DELIMITERS:
        # The wrong delimiter makes quotes look misplaced. The right one's faults are found later.
        with _glanced_at(path) as file, suppress(_BadCsvError):
            for line, cells in islice(_records(file, delimiter, strict=False), _HEADER_WITHIN):
                starts.append((line, delimiter, cells))
    headers = [each for each in starts if len(each[2]) > 1 and choices.having(each[2], "id")]
    if not headers:
        first_lines = sorted(starts)[: 5 * len(_DELIMITERS)]
        raise choices.without_id(max((cells for *_, cells in first_lines), key=len, default=[]))
    line, delimiter, header = min(
        headers, key=lambda each: (not choices.having(each[2], *SCORE_ROLES), each[0])
    )
    return delimiter, line, header


def _csv_rows(
    path: Path, delimiter: str, header_line: int, choices: ColumnChoices
) -> Iterator[TableRow]:
    with open_text(path) as file:
        records, above, header = _records(file, delimiter), [], list[str]()
        for line, header in records:
            if line >= header_line:
                break
            above.append((line, header))
        _require_distinct(header, header_line, choices)
        _require_only_titles(above, header, choices)
        for line, cells in records:
            if len(cells) != len(header):
                raise RefusedError(
                    f"line {line} ({delimiter.join(cells)!r:.60}) has {len(cells)} cell(s), and "
                    f"the header has {len(header)}; complete the row, quote a cell that "
                    f"holds {delimiter!r}, or delete the line if it is no result"
                )
            yield TableRow(f"line {line}", dict(zip(header, cells, strict=True)))


class _BadCsvError(RefusedError):
    """The quotes do not pair up, or a cell is too long."""


def _records(
    file: TextIO, delimiter: str, *, strict: bool = True
) -> Iterator[tuple[int, list[str]]]:
    """Yield each row that is not empty, with the line on which it starts."""
    reader = csv.reader(_lines(file), delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            if any(stripped := [cell.strip() for cell in cells]):
                yield line, stripped
            line = reader.line_num + 1
    except csv.Error as error:
        raise _BadCsvError(
            f"the row on line {line} is not valid CSV, or was cut short ({error}); check its quotes"
        ) from None


def _lines(file: TextIO) -> Iterator[str]:
    for number, line in enumerate(iter(lambda: file.readline(_LONGEST + 1), ""), 1):
        if len(line) > _LONGEST:
            raise RefusedError(f"line {number} is longer than {_LONGEST:,} characters")
        yield line


def _require_distinct(header: Sequence[str], line: int, choices: ColumnChoices) -> None:
    for name, count in Counter(header).items():
        if count > 1 and choices.roles_of(name):
            raise RefusedError(f"line {line} has {count} columns named {name!r:.60}; rename one")


def _require_only_titles(
    above: Sequence[tuple[int, list[str]]], header: Sequence[str], choices: ColumnChoices
) -> None:
    """Sorting a sheet can move results above the header."""
    scores = choices.having(header, *SCORE_ROLES, "error", "status")
    for line, cells in above:
        row = dict(zip(header, cells, strict=False))
        is_filled = len(cells) == len(header) and any(row[name] for name in scores)
        if is_filled or any(is_result(row.get(name, "")) for name in scores):
            raise RefusedError(
                f"line {line} ({cells[0]!r:.60}) may be a result, but stands above the header; "
                "move it below the header, or delete it if it is a title"
            )


def _json_lines(path: Path) -> Iterator[TableRow]:
    with open_text(path) as file:
        for number, line in enumerate(_lines(file), 1):
            if not line.strip():
                continue
            try:
                row = json.loads(line, parse_float=str, parse_int=str, object_pairs_hook=_members)
            except (ValueError, RecursionError) as error:
                raise RefusedError(
                    f"line {number} is not one JSON object, or was cut short ({error!s:.80}); "
                    "write each row on a line of its own"
                ) from None
            yield _json_row(f"line {number}", row)


def _members(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if len(members := dict(pairs)) < len(pairs):
        [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
        raise ValueError(f"it has {name!r} twice")
    return members


def _json_row(place: str, row: object) -> TableRow:
    if not isinstance(row, dict):
        raise RefusedError(f"{place} is {row!r:.60}, and not a JSON object with named members")
    cells: dict[str, str] = {}
    for name, text in _flattened(row, "", place, 0):
        if cells.setdefault(name, text) != text:
            raise RefusedError(f"{place} has two values for {name!r:.60}; rename one")
    return TableRow(place, cells)


def _flattened(
    members: Mapping[str, object], prefix: str, place: str, depth: int
) -> Iterator[tuple[str, str]]:
    if depth > _MAX_DEPTH:
        raise RefusedError(f"{place} is nested more than {_MAX_DEPTH} levels deep")
    for name, value in members.items():
        if isinstance(value, dict) and value:
            yield from _flattened(value, f"{prefix}{name}.", place, depth + 1)
        elif isinstance(value, list):
            yield prefix + name, json.dumps(value, sort_keys=True, default=str)
        else:
            yield prefix + name, "" if value is None else str(value).strip()
