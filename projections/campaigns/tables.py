"""Write item results into result tables, and read them back."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import repeat
from typing import TYPE_CHECKING, TypeVar

from ...ledger.format.canonical import MAX_BYTES, Digest, sorted_json
from ...ledger.records.result_tables import (
    EXECUTION_WIDTH,
    MAX_ROWS,
    NO_EXECUTION,
    RESULT_TABLE,
    SCORE_LETTERS,
    ResultTable,
)
from .items import IN_A_RECEIPT, ItemResult, ItemSlot, Outcome, execution_mark

if TYPE_CHECKING:  # a verdict reads no log, and starts sooner without it
    from .logged_runs import ScorerItems

_Cell = TypeVar("_Cell")

_OUTCOMES: dict[str, Outcome] = {
    "P": "pass",
    "F": "fail",
    "S": "scored",
    "E": "error",
    "K": "skipped",
    "M": "missing",
}
_LETTERS = {outcome: letter for letter, outcome in _OUTCOMES.items()}
_OUTCOMES |= {"C": "pass", "I": "fail"}
# These letters give the score too.
_IMPLIED = {"C": Decimal(1), "I": Decimal(0)}
_ROOM_FOR_PROOF = 4096


def tables_of(
    results: "ScorerItems", campaign: str, attempt: str, *, size_is_own_word: bool
) -> Iterator[ResultTable]:
    """Yield payloads that each fit in a record."""

    def fitting(items: Sequence[ItemResult]) -> Iterator[ResultTable]:
        table: ResultTable = {
            "schema": RESULT_TABLE,
            "campaign": Digest(campaign),
            "attemptId": attempt,
            "scorer": results.scorer,
            "checkId": results.check_id,
            "sizeIsOwnWord": size_is_own_word,
            "ids": [item.id for item in items],
            "outcomes": "".join(map(_letter, items)),
        }
        _add_scores(table, items)
        _add_details(table, items)
        if len(sorted_json(table)) <= MAX_BYTES - _ROOM_FOR_PROOF:
            yield table
        else:
            yield from fitting(items[: len(items) // 2])
            yield from fitting(items[len(items) // 2 :])

    for first in range(0, len(results.items), MAX_ROWS):
        yield from fitting(results.items[first : first + MAX_ROWS])


def items_in(table: ResultTable) -> list[ItemResult]:
    """Each `execution` is the mark of the tool's own."""
    rows = zip(
        table["ids"],
        map(_OUTCOMES.__getitem__, table["outcomes"]),
        _read(table.get("epochs"), int, 1),
        _scores(table),
        map("1".__eq__, table["edited"]) if "edited" in table else repeat(False),
        _executions(table["executions"]) if "executions" in table else repeat(None),
        _read(table.get("earlierErrors"), int, 0),
        _read(table.get("durationsMs"), _amount, None),
        _read(table.get("costsUsd"), _amount, None),
        strict=False,
    )
    return list(map(ItemResult._make, rows))


def slots_in(table: ResultTable) -> Iterator[ItemSlot]:
    return zip(table["ids"], _read(table.get("epochs"), int, 1), strict=False)


def judged_counts(table: ResultTable, pass_score: Fraction | None) -> Counter[str]:
    """Count the items as a receipt does, judging each distinct result once."""
    counts = Counter[str]()
    if pass_score is None:
        for letter, outcome in _OUTCOMES.items():
            counts[IN_A_RECEIPT[outcome]] += table["outcomes"].count(letter)
        return counts
    distinct = Counter(zip(table["outcomes"], _scores(table), strict=True))
    for (letter, score), number in distinct.items():
        counts[ItemResult("", _OUTCOMES[letter], score=score).judged(pass_score)] += number
    return counts


def _letter(item: ItemResult) -> str:
    if item.outcome == "pass":
        return "C" if item.score == 1 else "P"
    return "I" if item.outcome == "fail" and item.score == 0 else _LETTERS[item.outcome]


def _add_scores(table: ResultTable, items: Sequence[ItemResult]) -> None:
    cells = [
        "" if item.score is None or letter in _IMPLIED else str(item.score).lower()
        for item, letter in zip(items, table["outcomes"], strict=True)
    ]
    if not any(cells):
        return
    # Spelling a score once in `commonScores` costs its length, two quotes and a comma.
    saved = {cell: n * (len(cell) - 1) - len(cell) - 3 for cell, n in Counter(cells).items()}
    worth = sorted((cell for cell in saved if saved[cell] > 0), key=lambda cell: -saved[cell])
    if letters := dict(zip(worth, SCORE_LETTERS, strict=False)):
        table["commonScores"] = list(letters)
    table["scores"] = ",".join(map(letters.get, cells, cells))


def _add_details(table: ResultTable, items: Sequence[ItemResult]) -> None:
    """A column that says nothing is left out."""
    _, _, epochs, _, edits, executions, errors, durations, costs = zip(*items, strict=True)
    if max(epochs) > 1:
        table["epochs"] = ",".join(map(str, epochs))
    if any(edits):
        table["edited"] = "".join("1" if edited else "0" for edited in edits)
    if any(executions):
        marks = (execution_mark(each) if each else NO_EXECUTION for each in executions)
        table["executions"] = "".join(marks)
    if any(errors):
        table["earlierErrors"] = ",".join(str(number or "") for number in errors)
    if (column := _amounts(durations)).strip(","):
        table["durationsMs"] = column
    if (column := _amounts(costs)).strip(","):
        table["costsUsd"] = column


def _amounts(values: Sequence[float | None]) -> str:
    cells = {each: "" if each is None else str(abs(each)).removesuffix(".0") for each in {*values}}
    return ",".join(map(cells.__getitem__, values))


def _amount(cell: str) -> float:
    return int(cell) if cell.isdigit() else float(cell)


def _read(column: str | None, parse: Callable[[str], _Cell], empty: _Cell) -> Iterable[_Cell]:
    if column is None:
        return repeat(empty)
    cells = column.split(",")
    values = {cell: parse(cell) if cell else empty for cell in set(cells)}
    return map(values.__getitem__, cells)


def _scores(table: ResultTable) -> Iterable[Decimal | None]:
    if "scores" not in table:
        return map(_IMPLIED.get, table["outcomes"])
    common = dict(zip(SCORE_LETTERS, table.get("commonScores", ()), strict=False))
    given = _read(table["scores"], lambda cell: Decimal(common.get(cell, cell)), None)
    return map(_IMPLIED.get, table["outcomes"], given)


def _executions(column: str) -> list[str | None]:
    marks = (column[at : at + EXECUTION_WIDTH] for at in range(0, len(column), EXECUTION_WIDTH))
    return [None if mark == NO_EXECUTION else mark for mark in marks]
