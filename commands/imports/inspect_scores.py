"""Which of an Inspect log's scores count, and what passes. Nothing passes by default."""

from collections.abc import Collection, Iterable, Iterator
from decimal import Decimal
from fractions import Fraction
from typing import Any

from ...ledger.canonical import Json
from ...ledger.errors import RefusedError
from .logs import Reading

# Inspect's letters, as its own metrics value them.
_GRADES = {"C": Fraction(1), "P": Fraction(1, 2), "I": Fraction(0), "N": Fraction(0)}


def flattened(scores: Json) -> Iterator[tuple[str, Any]]:
    """Yield each score's value by name. A scorer that gives several has `scorer.key`."""
    for name, score in scores.items():
        if isinstance(score["value"], dict):
            yield from ((f"{name}.{key}", value) for key, value in score["value"].items())
        else:
            yield name, score["value"]


def chosen_scorers(declared: Iterable[str], seen: Collection[str], reading: Reading) -> list[str]:
    unseen = [name for name in declared if not any(_is_part(score, name) for score in seen)]
    available = sorted({*seen, *unseen})
    if not available:
        raise RefusedError("it has no scorer; score it with `inspect score`, then import it")
    for name in reading.scorers:
        if name not in available and not any(_is_part(name, scorer) for scorer in unseen):
            raise RefusedError(f"it has no score {name}; --scorer takes {', '.join(available)}")
    if not reading.scorers and len(available) > 1:
        raise RefusedError(f"it has several scores; choose with --scorer: {', '.join(available)}")
    return sorted(set(reading.scorers)) or available


def rule(scorer: str, pass_score: Fraction | None) -> str:
    return f"{scorer} is C or true" if pass_score is None else f"{scorer} is at least {pass_score}"


def outcome(value: Any, scorer: str, pass_score: Fraction | None) -> str:
    """A score that is absent or NaN is an error under every rule."""
    if value is None:
        return "error"
    if pass_score is None:
        if isinstance(value, bool) or value in ("C", "I"):
            return "pass" if value in (True, "C") else "fail"
        raise RefusedError(
            f"{scorer} has the score {value!s:.40}, which is neither right nor wrong; say what "
            "passes with --pass-score, such as 1 (C is 1, P is 0.5, I and N are 0)"
        )
    number = _GRADES.get(value) if isinstance(value, str) else value
    if not isinstance(number, int | Decimal | Fraction):
        return "error"
    return "pass" if number >= pass_score else "fail"


def _is_part(score: str, scorer: str) -> bool:
    return score == scorer or score.startswith(f"{scorer}.")
