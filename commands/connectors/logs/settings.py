"""Another tool's settings and questions, made fit to be hashed."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from decimal import Decimal
from functools import lru_cache
from heapq import merge
from math import gcd
from typing import Any

from ....ledger.format.errors import RefusedError
from ....ledger.format.secret_patterns import words_of
from ...support.masking import mask
from .eval_logs import digest_of_sorted

_MAX_DEPTH = 100
_SECRET_NAME = re.compile(
    r"(?:^|_)(?:passw(?:or)?d|passphrase|pwd|secret|token|credentials?|auth|authorization|cookie"
    r"|headers|env|dsn|connection_string|(?:api|access|private|secret|subscription)_?key(?:_id)?)$"
)
# Where and how a model is reached. The first two lines are what Inspect leaves out of a task's id.
_CONNECTION_NAME = re.compile(
    r"max_retries|(?:\w+_)?timeout(?:_ms)?|(?:max|adaptive)_connections|batch"
    r"|cache|cache_prompt"
    r"|(?:\w+_)?(?:url|host|port|endpoint|proxy|envar)|organization|region|tls|delay"
    r"|max_concurrency|base_path"
)
_URL = re.compile(r"(\b[a-z][a-z0-9+]{1,15}://)(?:[^\s/@]{0,512}@)?([^\s?]*)(?:\?\S*)?")
_ABSOLUTE_PATH = re.compile(r"(file://)?(?:/|[A-Za-z]:[\\/])(?:[^\n\\/]+[\\/])+([^\n\\/]+)")


def without_secrets(value: Any) -> Any:
    """A hash lets anyone confirm a guess, so no secret goes into one."""
    return _without(value, _is_secret, 0)


def behaviour_of(settings: Any) -> Any:
    """Keep the settings that can change an answer: no secret, and nothing of the connection."""
    return comparable(_without(settings, _is_secret_or_connection, 0))


def comparable(value: Any, text: Callable[[str], str] = str, depth: int = 0) -> Any:
    """Leave out what differs between two copies of one thing, and pass each string to `text`."""
    _require_shallow(depth)
    if isinstance(value, str):
        return text(value)
    if isinstance(value, dict):
        # Inspect gives each chat message a random id.
        ignored = ("id", "source") if "role" in value and "content" in value else ()
        return {
            name: comparable(inner, text, depth + 1)
            for name, inner in value.items()
            if inner is not None and name not in ignored
        }
    if isinstance(value, list):
        return [comparable(inner, text, depth + 1) for inner in value]
    return int(value) if isinstance(value, Decimal) and value == int(value) else value


def without_folder(text: str) -> str:
    """An absolute path differs from one checkout to the next, and only the file's name stays."""
    path = _ABSOLUTE_PATH.fullmatch(text)
    return f"{path[1] or ''}{path[2]}" if path else text


def weighted_digest(questions: Iterable[str], *settings: str) -> str:
    """Asking one question more often than the rest changes the set. Repeating them all does not."""
    counts = Counter(questions)
    repeats = gcd(*counts.values())
    # These are hashes, so they sort as their entries do, which then need not all be held at once.
    weighted = (f"{question}*{counts[question] // repeats}" for question in sorted(counts))
    return digest_of_sorted(merge(weighted, sorted(settings)))


def _without(value: Any, unwanted: Callable[[str], bool], depth: int) -> Any:
    _require_shallow(depth)
    if isinstance(value, dict):
        kept = ((name, inner) for name, inner in value.items() if not unwanted(name))
        return {name: _without(inner, unwanted, depth + 1) for name, inner in kept}
    if isinstance(value, list):
        return [_without(inner, unwanted, depth + 1) for inner in value]
    return mask(_URL.sub(r"\1\2", value)) if isinstance(value, str) else value


@lru_cache(maxsize=1024)
def _is_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(words_of(name)))


@lru_cache(maxsize=1024)
def _is_secret_or_connection(name: str) -> bool:
    return _is_secret(name) or bool(_CONNECTION_NAME.fullmatch(words_of(name)))


def _require_shallow(depth: int) -> None:
    if depth > _MAX_DEPTH:
        raise RefusedError(f"a question or a setting is nested more than {_MAX_DEPTH} levels deep")
