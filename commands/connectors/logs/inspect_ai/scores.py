"""What an Inspect log's scores say by themselves. Nothing passes by default."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from msgspec import Struct

from .....ledger.format.errors import RefusedError
from .....projections.campaigns.evaluators import ScoreRule
from ..eval_logs import ItemOutcome
from .shapes import InspectScore, InspectScorer

_RIGHT, _WRONG = Decimal(1), Decimal(0)


class Grade(Struct, frozen=True, gc=False):
    """A score as Inspect values it. `number` is None for a value that it cannot."""

    number: Decimal | None
    # The value is a letter, a word or a boolean, so 1 is the best that there is.
    is_verdict: bool = False
    is_list: bool = False


_YES, _NO = Grade(_RIGHT, is_verdict=True), Grade(_WRONG, is_verdict=True)
# As in Inspect's `value_to_float`, the case of a letter matters and that of a word does not.
_LETTERS = {"C": _YES, "P": Grade(Decimal("0.5"), is_verdict=True), "I": _NO, "N": _NO}
_WORDS = {"yes": _YES, "true": _YES, "no": _NO, "false": _NO}


@dataclass(frozen=True)
class PassRule:
    """`is_accuracy`: the scorer's numbers are shares of right answers, so 1 is the best."""

    scorer: str
    is_accuracy: bool

    def __str__(self) -> str:
        return str(ScoreRule(self.scorer, None))

    def outcome(self, grade: Grade) -> ItemOutcome:
        if grade.number == _WRONG:
            return "fail"
        # On a scale from 1 to 5, a 1 is no pass.
        if grade.number == _RIGHT and (grade.is_verdict or self.is_accuracy):
            return "pass"
        # `P` says that the answer was not wholly right.
        return "fail" if grade.is_verdict else "scored"


def grades(scores: Mapping[str, InspectScore]) -> Iterator[tuple[str, Grade | None]]:
    """Yield each score by name. A scorer that gives several has `scorer.key`."""
    for name, score in scores.items():
        if isinstance(score.value, dict):
            yield from ((f"{name}.{key}", _grade(value)) for key, value in score.value.items())
        else:
            yield name, _grade(score.value)


def pass_rules(
    declared: Collection[InspectScorer], seen: Mapping[str, Mapping[Any, Grade | None]]
) -> list[PassRule]:
    """Return a rule for every score, and for every scorer that gave none."""
    unseen = [each.name for each in declared if not any(_is_part(s, each.name) for s in seen)]
    names = sorted({*seen, *unseen})
    if not names:
        raise RefusedError("it has no scorer; score it with `inspect score`, then import it")
    if all(any(each and each.is_list for each in seen.get(n, {}).values()) for n in names):
        raise RefusedError(
            f"the scores of {', '.join(names)} are lists, which Inspect itself cannot value; "
            "have the scorer return one value, or a dict of named values"
        )
    return [PassRule(name, _is_accuracy(name, declared)) for name in names]


def _is_accuracy(score: str, declared: Iterable[InspectScorer]) -> bool:
    def names_accuracy(metrics: Any) -> bool:
        # With options, the metric values scores in a way of its own, which the log does not hold.
        entries = metrics if isinstance(metrics, list | dict) else ()
        plain = (each for each in entries if not (isinstance(each, dict) and each.get("options")))
        names = (each.get("name") if isinstance(each, dict) else each for each in plain)
        return any(name in ("accuracy", "inspect_ai/accuracy") for name in names)

    return any(names_accuracy(each.metrics) for each in declared if _is_part(score, each.name))


def _grade(value: Any) -> Grade | None:
    if value is None:
        return None
    if isinstance(value, bool):
        return _YES if value else _NO
    if isinstance(value, int | Decimal):
        return Grade(Decimal(value))
    if not isinstance(value, str):
        return Grade(None, is_list=isinstance(value, list))
    if verdict := _LETTERS.get(value) or _WORDS.get(value.lower()):
        return verdict
    try:
        parsed = float(value)
    except ValueError:
        return Grade(None)
    return Grade(Decimal(repr(parsed))) if math.isfinite(parsed) else None


def _is_part(score: str, scorer: str) -> bool:
    return score == scorer or score.startswith(f"{scorer}.")
