"""Findings in one file's text: by member if it is JSON or JSON Lines, and else by line."""

import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import lru_cache
from operator import itemgetter
from typing import Any

from ....ledger.format.canonical import Json
from ....ledger.format.secret_patterns import is_named_secret, words_of
from ....ledger.format.shapes import HASH, ID
from ....ledger.records.campaign import ATTEMPT_ID
from ....ledger.records.kya import INCIDENT, RECEIPT
from .patterns import PERSONAL, SECRET, STRUCTURE, Hit, hits_in, masked

_MAX_DEPTH = 64
_SIMPLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")

# These match a member's name, once it is in lower case with _ between its words.
_NUMBERED = re.compile(
    r"(?:^|_)(?:(?:tele)?phone|tel|mobile|fax|msisdn|ssn|passport|national_id|tax_id|aadhaar)"
    r"(?:_(?:number|no|num))?$"
)
_CODED = re.compile(r"(?:^|_)(?:id|ref)s?$")
_DIGEST = re.compile(r"(?:^|_)digests?$")
_PROSE = re.compile(r"(?:^|_)(?:notes?|message|prompt|reason|comment|description|details|text)$")
_STRING = re.compile(r'"((?:[^"\\\n]|\\.)*+)("(\s*+:\s*+(?="))?)?')


class _Members(list[tuple[str, Any]]):
    """An object's members as written: a repeated name must not hide its first value."""


class _Number(str):
    """A number as written, since a float would round a card's digits."""


def findings_in(text: str, *, structure: bool) -> Iterator[Json]:
    """With `structure`, also find free text where KYA's records allow only a code or a digest."""
    walker = _Walker(structure)
    lines = text.split("\n")
    if (whole := _parsed(text)) is not None:
        yield from walker.walk(whole, "$")
    elif _parsed(next(line for line in [*lines, "-"] if line.strip())) is not None:
        for number, line in enumerate(lines, 1):
            if (value := _parsed(line)) is not None:
                yield from walker.walk(value, f"line {number}: $")
            else:
                yield from _in_lines(line, number)
    else:
        yield from _in_lines(text, 1)


_DECODER = json.JSONDecoder(
    object_pairs_hook=_Members, parse_int=_Number, parse_float=_Number, strict=False
)


def _parsed(text: str) -> Any:
    """Return a JSON object or array, or None for any other text."""
    if text.lstrip()[:1] not in ("{", "["):
        return None
    try:
        return _DECODER.decode(text)
    except ValueError:
        return None
    except RecursionError:
        return _DECODER.decode("[" * (_MAX_DEPTH + 2) + "]" * (_MAX_DEPTH + 2))


def _in_lines(text: str, first_line: int) -> Iterator[Json]:
    """Search the text whole, since a key runs over several lines."""
    found = [_finding(hit, text, "") for hit in hits_in(text)]
    found += _in_strings(text, sorted(finding["offset"] for finding in found))
    starts = [0, *(match.end() for match in re.finditer("\n", text))] if found else []
    for finding in sorted(found, key=itemgetter("offset")):
        line = bisect_right(starts, finding["offset"]) - 1
        place = {"path": f"line {first_line + line}", "offset": finding["offset"] - starts[line]}
        yield finding | place


def _in_strings(text: str, taken: list[int]) -> Iterator[Json]:
    """A log, or JSON that was cut off, still has strings with names and escapes.

    Each finding is placed at its string's start. A string with one of the offsets is left out.
    """
    walker, name = _Walker(structure=False), ""
    for match in _STRING.finditer(text):
        start, stop = match.span(1)
        value = _parsed(f'["{match[1]}"]')
        if value and bisect_left(taken, start) == bisect_left(taken, stop):
            yield from (found | {"offset": start} for found in walker.walk(value[0], "", name))
        name = match[1] if match[3] else ""


def _finding(hit: Hit, text: str, path: str) -> Json:
    match = text[hit.offset : hit.offset + hit.length]
    return {"path": path, **hit._asdict(), "redacted": masked(match)}


@lru_cache(maxsize=4096)  # names, codes and keys repeat from record to record
def _short_hits(text: str) -> tuple[Hit, ...]:
    return tuple(hits_in(text))


def _hits(text: str) -> tuple[Hit, ...]:
    if HASH.matches(text):
        return ()
    return _short_hits(text) if len(text) < 256 else tuple(hits_in(text))


def _step(name: str) -> str:
    """A name that is itself a finding must not show in a path."""
    if _hits(name):
        return f"[{json.dumps(masked(name))}]"
    return f".{name[:80]}" if _SIMPLE_NAME.fullmatch(name) else f"[{json.dumps(name[:80])}]"


class _Walker:
    def __init__(self, structure: bool) -> None:
        self._structure = structure

    def walk(
        self, value: Any, path: str, name: str = "", depth: int = 0, digests_only: bool = False
    ) -> Iterator[Json]:
        if isinstance(value, str):
            # Tool calls carry JSON in strings, whose escapes would hide where a token starts.
            if (inner := _parsed(value)) is None:
                hits = _hits(value) or self._by_name(value, name, digests_only)
                yield from (_finding(hit, value, path) for hit in hits)
                return
            value = inner
        if not isinstance(value, list):
            return
        if depth >= _MAX_DEPTH:
            yield _finding(Hit("depth-limit", STRUCTURE, 0, 0), "", path)
        elif isinstance(value, _Members):
            digests_only |= ("schema", INCIDENT) in value or ("schema", RECEIPT) in value
            for key, member in value:
                place = path + _step(key)
                yield from (_finding(hit, key, f"{place} (its name)") for hit in _hits(key))
                yield from self.walk(member, place, key, depth + 1, digests_only)
        else:
            for index, entry in enumerate(value):
                yield from self.walk(entry, f"{path}[{index}]", name, depth + 1, digests_only)

    def _by_name(self, value: str, name: str, digests_only: bool) -> tuple[Hit, ...]:
        found, words = None, words_of(name)
        if _NUMBERED.search(words) and re.fullmatch(r"[A-Z+]{0,2}(?:[ ().-]{0,2}\d){7,15}", value):
            found = "numeric-identifier-by-key", PERSONAL
        elif is_named_secret(name, value):
            found = "secret-by-key", SECRET
        elif self._structure and value and not isinstance(value, _Number):
            if _DIGEST.search(words) and not HASH.matches(value):
                found = "digest-field-malformed", STRUCTURE
            elif _CODED.search(words) and not (ID.matches(value) or ATTEMPT_ID.matches(value)):
                found = "coded-field-free-text", STRUCTURE
            elif digests_only and _PROSE.search(words) and not ID.matches(value):
                found = "digest-only-free-text", STRUCTURE
        return (Hit(*found, 0, len(value)),) if found else ()
