"""A quick way to accept the commonest records: one pattern over their canonical bytes.

A pattern is derived from the type's shape, and matches only bytes that are canonical and that pass
every check of form. It never refuses: whatever it does not match takes the full checks.
"""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from functools import cache, lru_cache, partial
from typing import NamedTuple

import orjson

from ..format.canonical import Json, sorted_json
from ..format.envelopes import PAYLOAD_BYTES, SIGNER_BYTES, signer_named_by
from ..format.errors import RefusedError
from ..format.keys import PublicKey
from ..format.shapes import (
    ANYTHING,
    BOOLEAN,
    HASH,
    ID,
    TIME,
    Array,
    Integer,
    Nullable,
    Object,
    OneOf,
    Shape,
    Text,
)
from ..records import RECORD_TYPES
from ..records.campaign import ATTEMPT_ID, ENDING, PLAN, START
from ..records.kya import RECEIPT
from ..records.result_tables import ASCII_TABLE_SHAPE, RESULT_TABLE, TABLE_PATTERNS
from ..records.structure import SEAL

# Those that every run brings. For a rarer type, compiling a pattern costs more than it saves.
COMMON_TYPES = frozenset({RECEIPT, SEAL, PLAN, START, ENDING, RESULT_TABLE})

# 29 February is left to the full check.
_DAY = r"(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31"
COMMON_TIME = rf"\d{{4}}-(?:{_DAY})T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d\.\d{{3}}Z"
# Among bytes this is [0-9a-f], but `re` looks it up in a table, which is three times as fast.
COMMON_HASH = r"[^\x00-/:-`g-\xff]{64}"
# None of these matches a quote, a backslash or anything else that JSON would escape.
_SCALARS: Mapping[Shape, str] = {
    **{each: f'"(?:{each.source})"' for each in (ID, ATTEMPT_ID, *TABLE_PATTERNS)},
    HASH: f'"{COMMON_HASH}"',
    TIME: f'"{COMMON_TIME}"',
    BOOLEAN: "(?:true|false)",
    Integer(1): "[1-9][0-9]{0,14}",
}
_SIGNATURE = re.compile(rb'[A-Za-z0-9_-]{85}[AQgw]"\}\}')
# Too few to pass any limit on JSON.
_MOST_BYTES = 65_536
_CHECKED_FULLY_FIRST = 40
_opened: Counter[str] = Counter()


class _Form(NamedTuple):
    """`rules` hold what no pattern can say."""

    pattern: re.Pattern[bytes]
    rules: list[Callable[[Json], None]]


def is_worth_a_pattern(kind: str) -> bool:
    """Compiling one costs as much as it saves on 40 records, so the first get the full checks."""
    if kind in COMMON_TYPES:
        _opened[kind] += 1
    return _opened[kind] > _CHECKED_FULLY_FIRST


def read_common(record: bytes, kind: str) -> tuple[Json, PublicKey] | None:
    """Return the payload and its claimed signer, if this is plainly a record of that type."""
    size = len(record)
    if kind not in COMMON_TYPES or size > _MOST_BYTES:
        return None
    form = _form_of(kind)
    if not form.pattern.fullmatch(record, 0, size + SIGNER_BYTES.start):
        return None
    signer = _signer_in(record[SIGNER_BYTES])
    if not (signer and _SIGNATURE.fullmatch(record, size + SIGNER_BYTES.stop)):
        return None
    payload = orjson.loads(record[PAYLOAD_BYTES])
    try:
        for rule in form.rules:
            rule(payload)
    except RefusedError:
        return None
    return payload, signer


@cache
def _form_of(kind: str) -> _Form:
    shape = ASCII_TABLE_SHAPE if kind == RESULT_TABLE else RECORD_TYPES[kind].shape
    assert isinstance(shape, Object)
    members, rules = dict(shape.members), list(shape.rules.values())
    for name, member in shape.members.items():
        if isinstance(member, Array) and member.distinct:
            members[name] = member._replace(distinct=False)
            rules.insert(0, partial(_check_distinct, name, member._replace(item=ANYTHING)))
    payload = _spelling(Object(members, shape.optional))
    return _Form(re.compile(rf'\{{"payload":{payload}'.encode()), rules)


def _check_distinct(name: str, shape: Shape, payload: Json) -> None:
    if len(payload[name]) > 1:
        shape.check(payload[name])


def _spelling(shape: Shape) -> str:
    """Raise for a shape that demands more than a pattern here says."""
    match shape:
        case Object(members, optional, rules) if not rules:
            spelled = {name: f',"{name}":{_spelling(each)}' for name, each in members.items()}
            first = min(spelled)  # it has no comma, so what sorts before it takes the full checks
            for name in (name for name in optional if name > first):
                spelled[name] = f'(?:,"{name}":{_spelling(optional[name])})?'
            return rf"\{{{''.join(spelled[name] for name in sorted(spelled))[1:]}\}}"
        case Array(item, least, most, False):
            entry = _spelling(item)
            entries = f"{entry}(?:,{entry}){{{max(least - 1, 0)},{most - 1}}}"
            return rf"\[{entries}\]" if least else rf"\[(?:{entries})?\]"
        case Nullable(inner):
            return f"(?:null|{_spelling(inner)})"
        case OneOf():
            return f'"(?:{"|".join(map(re.escape, shape.choices))})"'
        case Text(longest):
            return rf'"[ !#-\[\]-~]{{1,{longest}}}"'
    return _SCALARS[shape]


@lru_cache(maxsize=1024)
def _signer_in(start_of_proof: bytes) -> PublicKey | None:
    spelled = start_of_proof.removeprefix(b',"proof":') + b"A" * 86 + b'"}'
    try:
        proof = orjson.loads(spelled)
        signer = signer_named_by(proof)
    except (orjson.JSONDecodeError, RefusedError):
        return None
    canonical = b',"proof":' + sorted_json(proof)
    return signer if canonical[:-88] == start_of_proof else None
