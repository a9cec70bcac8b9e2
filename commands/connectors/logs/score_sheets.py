"""Results that a tool lists case by case, turned into every scorer's full list of items."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple

from msgspec.structs import replace

from ....ledger.format.errors import RefusedError
from ....projections.campaigns.evaluators import ScoreRule
from .eval_logs import Item, ItemOutcome, ScoredItems, require_within_limit

MAX_RESULTS = 5_000_000


class Mark(NamedTuple):
    """What one scorer made of one case."""

    outcome: ItemOutcome
    score: Decimal | None = None


RIGHT, WRONG = Mark("pass", Decimal(1)), Mark("fail", Decimal(0))
ERROR, MISSING = Mark("error"), Mark("missing")


@dataclass(frozen=True, slots=True)
class MarkedCase:
    """`item` is what the case is for each scorer that has no mark for it."""

    item: Item
    marks: Mapping[str, Mark] = field(default_factory=dict)


def mark_of(number: Decimal | None, *, one_is_right: bool = False) -> Mark:
    """On a scale from 1 to 5, a 1 is no pass. So a number passes only where its tool says so."""
    if number is None:
        return ERROR
    if number == 0:
        return WRONG
    return RIGHT if number == 1 and one_is_right else Mark("scored", number)


def all_of(verdicts: Collection[Mark]) -> Mark:
    """A case passes if it has verdicts, and each of them is a pass."""
    outcomes = {mark.outcome for mark in verdicts}
    if "fail" in outcomes:
        return WRONG
    if "error" in outcomes:
        return ERROR
    return RIGHT if outcomes == {"pass"} else MISSING


def unused_name(name: str, taken: Collection[str]) -> str:
    """Number a scorer that a case has twice, so that neither result is lost."""
    numbered = (name if n == 1 else f"{name} ({n})" for n in range(1, len(taken) + 2))
    return next(each for each in numbered if each not in taken)


def numbered(cases: Iterable[MarkedCase]) -> Iterator[MarkedCase]:
    """Take the cases of one id for its repeats, in the order given."""
    seen = Counter[str]()
    for case in cases:
        seen[case.item.id] += 1
        epoch = seen[case.item.id]
        yield (
            case
            if epoch == case.item.epoch
            else MarkedCase(replace(case.item, epoch=epoch), case.marks)
        )


def by_scorer(cases: Sequence[MarkedCase], declared: Iterable[str] = ()) -> list[ScoredItems]:
    scorers = sorted({*declared, *(name for case in cases for name in case.marks)})
    require_room_for(len(cases), len(scorers))
    return [
        ScoredItems(name, str(ScoreRule(name, None)), [_item(case, name) for case in cases])
        for name in scorers
    ]


def require_room_for(cases: int, scorers: int) -> None:
    require_within_limit(cases)
    if cases * scorers > MAX_RESULTS:
        raise RefusedError(f"its items times its scorers are more than {MAX_RESULTS:,}")


def _item(case: MarkedCase, scorer: str) -> Item:
    if mark := case.marks.get(scorer):
        return replace(case.item, outcome=mark.outcome, score=mark.score, skipped=False)
    return case.item
