"""A table's rows, cut down to the cells that count, and what each says of its item."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from pathlib import Path

from .....ledger.format.errors import RefusedError
from ..eval_logs import Item, fingerprint
from ..junit.times import Stamp, read_stamp
from ..score_sheets import ERROR, RIGHT, WRONG, Mark, MarkedCase, mark_of, require_room_for
from .cells import NumberStyle, comparable_cell, is_empty, states_an_error, status_mark, word_mark
from .columns import ROLES, SCORE_ROLES, ColumnChoices, ColumnRole, plain
from .files import open_table

MAX_COLUMNS = 10_000

_TOTAL = re.compile(r"(grand |sub-?)?totals?( \(.*\))?:?|gesamt(ergebnis)?|totale|totaal|合计|合計")
# An item may well have such a name, so it is suspect only in the last row.
_SUMMARY = re.compile(
    r"(totals?\b.*|sum|summe|summary|average|avg|mean|overall|all|count|mittelwert|moyenne):?"
)


@dataclass(frozen=True, slots=True)
class KeptRow:
    """`content` is a digest of all its cells, and `question` of those that hold the question."""

    place: str
    cells: Mapping[str, str]
    content: str
    question: str


@dataclass(frozen=True)
class ReadTable:
    rows: Sequence[KeptRow]
    columns: Sequence[str]
    choices: ColumnChoices
    delimiter: str | None

    @classmethod
    def of(cls, path: Path, choices: ColumnChoices) -> "ReadTable":
        file, rows, scores = open_table(path, choices), list[KeptRow](), 0
        roles: dict[str, list[ColumnRole]] = {}
        for place, cells in file.rows:
            for name in [name for name in cells if name not in roles]:
                roles[name] = choices.roles_of(name)
                scores += any(role in SCORE_ROLES for role in roles[name])
                if len(roles) > MAX_COLUMNS:
                    raise RefusedError(f"it has more than {MAX_COLUMNS:,} columns")
            filled = {name: text for name, text in cells.items() if text}
            kept = {n: text for n, text in filled.items() if roles[n] not in ([], ["question"])}
            asked = {plain(n): text for n, text in filled.items() if "question" in roles[n]}
            content = {plain(n): comparable_cell(text) for n, text in filled.items() if n}
            rows.append(
                KeptRow(place, kept, fingerprint(content), fingerprint(asked) if asked else "")
            )
            require_room_for(len(rows), scores)
        if not rows:
            raise RefusedError("it has no rows, and nothing is never a pass")
        table = cls(rows, list(roles), choices, file.delimiter)
        choices.require_fit(table.columns, needs_scores=not all(map(table.has_error, rows)))
        return table

    @cached_property
    def named(self) -> dict[ColumnRole, list[str]]:
        return {role: self.choices.having(self.columns, role) for role in ROLES}

    @cached_property
    def scorers(self) -> dict[str, str]:
        """Each scorer's column."""
        found: dict[str, str] = {}
        for column in self.choices.having(self.columns, *SCORE_ROLES):
            if (other := found.setdefault(self.choices.scorer_name(column), column)) != column:
                raise RefusedError(f"{other!r:.60} and {column!r:.60} name one score; rename one")
        absent = (name for role in SCORE_ROLES for name in self.choices.absent(self.columns, role))
        return found | {name: name for name in absent}

    def text(self, row: KeptRow, role: ColumnRole) -> str:
        return next((row.cells[name] for name in self.named[role] if name in row.cells), "")

    def has_error(self, row: KeptRow) -> bool:
        return any(states_an_error(row.cells.get(name, "")) for name in self.named["error"])

    def case(self, row: KeptRow) -> MarkedCase:
        name, status = self._id(row), ERROR if self.has_error(row) else self._status(row)
        marks = {scorer: self._mark(row, column) for scorer, column in self.scorers.items()}
        if status == WRONG:
            marks = {
                n: m if m.score is None or m == WRONG else Mark("fail") for n, m in marks.items()
            }
        elif status != RIGHT:
            marks = dict.fromkeys(marks, status)
        return MarkedCase(Item(name, "error", cost_usd=self._cost(row)), marks)

    def time(self, row: KeptRow) -> Stamp | None:
        if is_empty(text := self.text(row, "time")):
            return None
        if (stamp := read_stamp(text)) and not stamp.is_placeholder:
            return stamp
        raise _bad_cell(
            row,
            self.named["time"][0],
            "is not one certain date; write it like 2026-12-25T18:00:00Z, or leave the column out "
            "with --column time= and give --ran-at",
        )

    def _id(self, row: KeptRow) -> str:
        name, [column] = self.text(row, "id"), self.named["id"]
        if not name:
            held = f"{', '.join(row.cells.values())!r:.60}"
            raise RefusedError(
                f"{row.place} ({held}) has nothing under {column!r:.60}; give the item its id, "
                "or delete the row if it is no result"
            )
        if _TOTAL.fullmatch(plain(name)) or (
            row is self.rows[-1] and _SUMMARY.fullmatch(plain(name))
        ):
            raise _bad_cell(
                row,
                column,
                "looks like a row of totals; delete the row, or rename it if it is an item",
            )
        return name

    def _status(self, row: KeptRow) -> Mark:
        found = RIGHT
        for column in self.named["status"]:
            if not (mark := status_mark(row.cells.get(column, ""))):
                raise _bad_cell(
                    row,
                    column,
                    "does not say whether the item ran; write ok, failed, error or skipped, or "
                    "give --column status= if the column means something else",
                )
            found = mark if found == RIGHT else found
        return found

    def _mark(self, row: KeptRow, column: str) -> Mark:
        text, is_verdict = row.cells.get(column, ""), column in self.named["pass"]
        if mark := ERROR if is_empty(text) else word_mark(text):
            return mark
        number = self._number(row, column, text)
        if is_verdict and number not in (0, 1):
            raise _bad_cell(
                row,
                column,
                "says neither right nor wrong; write true or false, 1 or 0, or name a column of "
                "other numbers with --column score=NAME",
            )
        if number is None:
            raise _bad_cell(
                row, column, "is no score; write a number such as 0.8, true or false, or nothing"
            )
        return mark_of(number, one_is_right=is_verdict)

    def _cost(self, row: KeptRow) -> float | None:
        if is_empty(text := self.text(row, "cost").strip("$ ")):
            return None
        [column] = self.named["cost"]
        if (number := self._number(row, column, text)) is None:
            raise _bad_cell(row, column, "is no amount of dollars; write it like 0.25")
        return float(number)

    def _number(self, row: KeptRow, column: str, text: str) -> Decimal | None:
        if (style := self._styles[column]).is_ambiguous(text):
            whole, part = text[:-4], text[-3:]
            raise _bad_cell(
                row, column, f"could mean two numbers; write {whole}{part} or {whole}.{part}0"
            )
        return style.number(text)

    @cached_property
    def _styles(self) -> dict[str, NumberStyle]:
        return {
            name: NumberStyle.of({row.cells.get(name, "") for row in self.rows}, self.delimiter)
            for name in self.choices.having(self.columns, *SCORE_ROLES, "cost")
        }


def _bad_cell(row: KeptRow, column: str, problem: str) -> RefusedError:
    return RefusedError(f"{row.place}: {row.cells[column]!r:.60} under {column!r:.60} {problem}")
