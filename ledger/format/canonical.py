"""KYA's strict JSON: one reading of a text, one spelling of a value."""

import hashlib
import json
import math
import re
from typing import Any, NewType, NoReturn

import orjson

from .errors import RefusedError

Json = dict[str, Any]
Digest = NewType("Digest", str)

MAX_BYTES = 1_048_576
MAX_DEPTH = 32
MAX_VALUES = 100_000
MAX_INTEGER = 2**53 - 1
_BANNED_NAMES = frozenset({"__proto__", "prototype", "constructor"})
_SURROGATE = re.compile("[\ud800-\udfff]")
_TOO_DEEP = f"JSON is nested more than {MAX_DEPTH} levels deep"


class JsonSyntaxError(RefusedError):
    """The text is not JSON at all, as opposed to JSON that breaks a rule."""


def sha256(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


def digest(value: Any) -> Digest:
    """Return the lowercase hex SHA-256 of the value's canonical bytes."""
    return Digest(hashlib.sha256(canon(value)).hexdigest())


def canon(value: Any) -> bytes:
    """Return the canonical bytes, or refuse a value that has none."""
    encoded = _by_orjson(value) if _orjson_agrees(value) else None
    if encoded is None:
        encoded = _spell(value).encode()
    if len(encoded) > MAX_BYTES:
        raise RefusedError(f"JSON value is larger than {MAX_BYTES:,} bytes")
    return encoded


def parse(text: str) -> Any:
    """Parse one JSON document under all of KYA's rules and limits."""
    if len(text) > MAX_BYTES or len(text.encode(errors="surrogatepass")) > MAX_BYTES:
        raise RefusedError(f"JSON text is larger than {MAX_BYTES:,} bytes")
    value = parse_container(text)
    canon(value)
    return value


def parse_container(text: str) -> Any:
    """Parse strictly, but leave the limits to `canon`, which sees each part on its own."""
    if not text.isascii() and _SURROGATE.search(text):
        raise RefusedError("JSON text holds a raw lone surrogate")
    try:
        return STRICT_DECODER.decode(text)
    except json.JSONDecodeError as error:
        where = f"column {error.colno}"
        if "\n" in text.rstrip():
            where = f"line {error.lineno}, {where}"
        raise JsonSyntaxError(f"not valid JSON: {error.msg} ({where})") from None
    except RecursionError:
        raise RefusedError(_TOO_DEEP) from None


def parse_stored(raw: bytes) -> Any:
    """Parse bytes that should be canonical. Only `canon(value) == raw` shows that they are."""
    try:
        return orjson.loads(raw)
    except orjson.JSONDecodeError:
        # orjson refuses escaped lone surrogates, which KYA keeps.
        return parse_container(raw.decode(errors="surrogateescape"))


def _object(pairs: list[tuple[str, Any]]) -> Json:
    members = dict(pairs)
    if len(members) != len(pairs):
        seen: set[str] = set()
        for name, _ in pairs:
            if name in seen:
                raise RefusedError(f"the member {name!r} appears twice in one object")
            seen.add(name)
    return members


def _number(literal: str) -> int | float:
    number = float(literal)
    if abs(number) > MAX_INTEGER:
        raise RefusedError(f"the number {literal[:40]} is beyond 2^53-1; write it as a string")
    return int(number) if number.is_integer() else number


def _constant(literal: str) -> NoReturn:
    raise RefusedError(f"{literal} is not a JSON number")


STRICT_DECODER = json.JSONDecoder(
    object_pairs_hook=_object, parse_int=_number, parse_float=_number, parse_constant=_constant
)


def _orjson_agrees(value: Any) -> bool:
    """Enforce the limits, and tell whether sorted orjson output is the canonical form.

    It is not for floats, nor for member names outside ASCII, which KYA sorts as UTF-16.
    """
    agrees = True
    level, count = [value], 0
    for _ in range(MAX_DEPTH + 1):
        count += len(level)
        if count > MAX_VALUES:
            raise RefusedError(f"JSON holds more than {MAX_VALUES:,} values")
        below: list[Any] = []
        for item in level:
            if type(item) is str or item is None:
                continue
            if isinstance(item, dict):
                agrees &= _check_names(item)
                below += item.values()
            elif isinstance(item, list | tuple):
                below += item
            elif isinstance(item, int | float):
                if not abs(item) <= MAX_INTEGER:
                    raise RefusedError("a number is not finite, or is beyond 2^53-1")
                agrees &= isinstance(item, int)
            else:
                raise RefusedError(f"a {type(item).__name__} has no JSON form")
        if not below:
            return agrees
        level = below
    raise RefusedError(_TOO_DEEP)


def _check_names(members: Json) -> bool:
    if not _BANNED_NAMES.isdisjoint(members):
        raise RefusedError(f"the member name {min(_BANNED_NAMES & members.keys())!r} is banned")
    try:
        return "".join(members).isascii()
    except TypeError:
        raise RefusedError("JSON member names must be strings") from None


def sorted_json(value: Any) -> bytes:
    """Return orjson's spelling, as a copy: its own result takes 4 KiB, however short."""
    return b"%b" % orjson.dumps(value, option=orjson.OPT_SORT_KEYS)


def _by_orjson(value: Any) -> bytes | None:
    try:
        return sorted_json(value)
    except orjson.JSONEncodeError:  # a lone surrogate
        return None


def utf16(text: str) -> bytes:
    """KYA measures and sorts strings by UTF-16 code units."""
    return text.encode("utf-16-be", "surrogatepass")


def _spell(value: Any) -> str:
    if isinstance(value, dict):
        members = (f"{_spell(name)}:{_spell(value[name])}" for name in sorted(value, key=utf16))
        return "{" + ",".join(members) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(_spell, value)) + "]"
    if isinstance(value, float):
        return _spell_float(float(value))  # a subclass, such as numpy's, has another repr
    if isinstance(value, str):
        paired = utf16(value).decode("utf-16-be", "surrogatepass")
        quoted = json.dumps(paired, ensure_ascii=False)
        return _SURROGATE.sub(lambda lone: f"\\u{ord(lone[0]):04x}", quoted)
    return json.dumps(value)


def _spell_float(number: float) -> str:
    if number == math.floor(number):
        return str(int(number))
    from decimal import Decimal  # few values have a fraction

    return format(Decimal(repr(number)), "f" if abs(number) >= 1e-6 else "e")
