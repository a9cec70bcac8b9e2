"""Others' words, made fit for the operator's terminal."""

from collections.abc import Iterable

from ....projections.render.text.layout import printable

_LONGEST = 300
# Anything shorter is a placeholder such as EMPTY, and hiding it would garble ordinary words.
_SHORTEST_SECRET = 8


def without_secrets(text: str, secrets: Iterable[str]) -> str:
    for secret in secrets:
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "[hidden]")
    return text


def excerpt(text: str, secrets: Iterable[str] = ()) -> str:
    """Return the start of the text on one line, with no secret and no control character."""
    line = " ".join(without_secrets(text, secrets).split())
    shown = printable(line[: _LONGEST + 1])
    return shown if len(shown) <= _LONGEST else shown[:_LONGEST] + "..."
