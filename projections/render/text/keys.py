"""A ledger's keys, one to a line."""

from collections.abc import Iterable

from ...answers.keys import ListedKey
from .layout import table


def key_lines(keys: Iterable[ListedKey]) -> list[str]:
    return table((each["key"], each["name"] or "", each["standing"]) for each in keys)
