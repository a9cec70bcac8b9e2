"""Hold a stored result against the one that was computed again."""

import json
from collections.abc import Iterable, Mapping


def differing_members(
    stored: Mapping[str, object], recomputed: Mapping[str, object], ignoring: Iterable[str] = ()
) -> list[str]:
    """Return the members that differ, or that only one side has, in alphabetical order."""
    return [
        name
        for name in sorted((stored.keys() | recomputed.keys()).difference(ignoring))
        if name not in stored or name not in recomputed or not _same(stored[name], recomputed[name])
    ]


def _same(one: object, other: object) -> bool:
    return _spelled(one) == _spelled(other)


def _spelled(value: object) -> str:
    """Python takes `true` for 1, and a reader takes 1.0 for 1. Only the second is right.

    A result may be too large for `canon`.
    """
    return json.dumps(json.loads(json.dumps(value), parse_float=_number), sort_keys=True)


def _number(literal: str) -> int | float:
    number = float(literal)
    return int(number) if number.is_integer() else number
