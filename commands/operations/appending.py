"""Records from files: one JSON document, an array of them, or JSON Lines."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

from ...ledger.format.canonical import MAX_BYTES, JsonSyntaxError, parse_container
from ...ledger.format.envelopes import sign
from ...ledger.format.errors import RefusedError
from ...ledger.format.keys import SigningKey
from ...ledger.ledger import Ledger
from ...ledger.machine.files import open_text, read_json
from ...ledger.write.intake import Line, Offered
from ...projections.evidence.results import Result

# JSON Lines streams, and has no such limit.
MAX_ARRAY_BYTES = 256 << 20
_POSITIONS_LISTED = 10_000
_MAX_LINE = 8 * MAX_BYTES
# No bare document has these members, so such a line needs no signing and can be parsed elsewhere.
_STARTS_A_RECORD = re.compile(r'\s*\{\s*"(?:payload|proof)"')


def append_files(
    ledger: Ledger, paths: Iterable[Path], key: Callable[[], SigningKey], pin: Path | None
) -> Result:
    appended = ledger.append(offered_in(paths, cache(key)), pin=pin)
    seqs = list(appended.seqs) if len(appended.seqs) <= _POSITIONS_LISTED else None
    counts = {"added": appended.added, "repeats": appended.repeats}
    return Result({"head": appended.head, **counts, "seqs": seqs})


def offered_in(paths: Iterable[Path], key: Callable[[], SigningKey]) -> Iterator[Offered]:
    """Yield every record. `key` is asked for only if a bare document has to be signed."""
    for path in paths:
        values = _lines(path) if _is_json_lines(path) else _whole(path)
        for value, where in values:
            is_bare = isinstance(value, dict) and isinstance(value.get("schema"), str)
            signer = key() if is_bare else None
            try:
                record = sign(value, signer) if signer else value
            except RefusedError as error:
                raise RefusedError(f"{where}: {error}") from None
            yield Offered(record, where)


def _is_json_lines(path: Path) -> bool:
    """It is if its first line is a whole object."""
    if path.exists() and not path.is_file():
        raise RefusedError(f"{path} is not a regular file")
    with open_text(path) as file:
        lines = iter(lambda: file.readline(_MAX_LINE), "")
        first = next((line.strip() for line in lines if line.strip()), "")
    try:
        return first.startswith("{") and isinstance(parse_container(first), dict)
    except RefusedError as error:
        return not isinstance(error, JsonSyntaxError)


def _lines(path: Path) -> Iterator[tuple[Any, str]]:
    name = str(path)
    with open_text(path) as file:
        for number, line in enumerate(iter(partial(file.readline, _MAX_LINE + 1), ""), 1):
            where = f"{name}, line {number}"
            if len(line) > _MAX_LINE:
                raise RefusedError(f"{where}: longer than {_MAX_LINE:,} characters")
            if _STARTS_A_RECORD.match(line):
                yield Line(line), where
            elif not line.isspace():
                try:
                    value = parse_container(line)
                except RefusedError as error:
                    raise RefusedError(f"{where}: {error}") from None
                yield value, where


def _whole(path: Path) -> Iterator[tuple[Any, str]]:
    document = read_json(path, MAX_ARRAY_BYTES)
    if document == []:
        raise RefusedError(f"{path} holds no records")
    if isinstance(document, list):
        yield from ((value, f"{path}, record {n}") for n, value in enumerate(document, 1))
    else:
        yield document, str(path)
