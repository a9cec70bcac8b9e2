"""Changes that keep a file's syntax, which changes to bytes seldom do."""

import json
import re

_HOLE = "@@hole@@"
_TEXTS = [
    *("", " ", "x" * 5000, "\\u0000", "\\ud800", "\\u202e\\n", "{0}", "a@b", "../x", "__proto__"),
    *("nan", "inf", "-1", "1e999", "9" * 5000, "PK", "attachment://gone", "[" * 3000),
    *("0001-01-01T00:00:00", "0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59"),
    *("0000-01-01T00:00:00.000Z", "2026-02-30T00:00:00Z", "2026-12-25T10:00:00"),
    *("utf-7", "hex", "shift_jis", "SELECT " + "(" * 500),
]
_VALUES = [
    *("null", "true", "false", "0", "-1", "0.5", "-0.0", "[]", "{}", "[null]", "[[]]", '{"":{}}'),
    *("NaN", "-Infinity", "1e400", "1e-400", "1e999999999", "1e-999999999", "1e" + "9" * 30),
    *("9007199254740992", "9" * 400, "9" * 5000, "[" * 40 + "]" * 40, "[" * 3000 + "]" * 3000),
    *(f'"{text}"' for text in _TEXTS),
]
_QUOTED = re.compile(rb'"[^"<>]*"')


def changed(data, random):
    """Return the data with one value replaced, dropped or repeated, or None if it has none."""
    for texts in ([data], data.splitlines()):
        try:
            return _in_json([json.loads(text) for text in texts], random)
        except (ValueError, RecursionError):
            continue
    if quoted := list(_QUOTED.finditer(data)):
        start, end = random.choice(quoted).span()
        return data[:start] + f'"{random.choice(_TEXTS)}"'.encode() + data[end:]
    return None


def _in_json(documents, random):
    if not (places := list(_places(documents))):
        raise ValueError("no document")
    (holder, name), (other, other_name) = random.choice(places), random.choice(places)
    inner, how = holder[name], random.random()
    if isinstance(inner, str) and inner.startswith(("{", "[")) and how < 0.7:  # JSON in a string
        holder[name] = (changed(inner.encode(errors="replace"), random) or b"").decode().strip()
    elif how < 0.65:
        holder[name] = _HOLE
    elif how < 0.8:
        del holder[name]
    elif how < 0.9 and isinstance(holder, list):
        holder.append(inner)
    else:
        holder[name] = json.loads(json.dumps(other[other_name]))
    text = "".join(f"{json.dumps(document)}\n" for document in documents)
    return text.replace(f'"{_HOLE}"', random.choice(_VALUES)).encode()


def _places(value):
    if isinstance(value, dict | list):
        for name in value if isinstance(value, dict) else range(len(value)):
            yield value, name
            yield from _places(value[name])
