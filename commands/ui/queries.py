"""The values of a page's address."""

from collections.abc import Mapping

from ...ledger.format.errors import RefusedError
from ...ledger.format.shapes import ID, checked

Query = Mapping[str, str]


def number_in(query: Query, name: str, otherwise: int) -> int:
    text = query.get(name, str(otherwise))
    if not (text.isascii() and text.isdigit() and len(text) < 16):
        raise RefusedError(f"{name}: expected a whole number, got {text!r:.40}")
    return int(text)


def agent_in(query: Query, name: str) -> str:
    return str(checked(ID, query.get(name, ""), "the agent's id"))


class NoSuchPageError(RefusedError):
    """The address is well formed, but names nothing."""
