"""Read a table as one run: an item for each row, and a scorer for each column of results."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from msgspec.structs import replace

from .....ledger.format.errors import RefusedError
from .....ledger.format.times import DAY, millis
from .....projections.evidence.builds import UNSPECIFIED
from ..eval_logs import EvalLog, FileSigns, Item, LogReader, ReadOptions, fingerprint
from ..junit.times import Stamp
from ..score_sheets import MarkedCase, by_scorer, numbered, require_room_for
from ..settings import weighted_digest
from .cells import is_empty
from .columns import SCORE_ROLES, ColumnChoices
from .files import open_table
from .rows import KeptRow, ReadTable


def read(paths: Sequence[Path], options: ReadOptions) -> EvalLog:
    [path] = paths
    table = ReadTable.of(path, ColumnChoices.parse(options.columns))
    rows = [(row, table.case(row)) for row in table.rows]
    # By content, so that the order of the rows decides nothing.
    in_order = (case for _, case in sorted(rows, key=lambda each: each[0].content))
    cases = list(_by_repeat(table, rows) if table.named["repeat"] else numbered(in_order))
    times = _times(table)
    run = fingerprint(sorted(row.content for row in table.rows))[:32]
    questions = {(case.item.id, row.question) for row, case in rows if row.question}
    has_questions = len({name for name, _ in questions}) == len({case.item.id for case in cases})
    return EvalLog(
        run=run,
        series=run,
        task="table",
        task_digest=fingerprint(sorted(table.scorers)),
        questions=weighted_digest(each for _, each in questions) if has_questions else None,
        scored=by_scorer(cases),
        size_is_own_word=True,
        started_at=min(times).time if times else None,
        ended_at=max(times).time if times else None,
        zone_unknown=any(stamp.zone_unknown for stamp in times),
        model=_model(table),
        notes=list(_notes(table, cases)),
    )


def has_usual_columns(path: Path) -> bool:
    """Whether its columns are named so that it needs no `--column`."""
    choices = ColumnChoices({})
    with suppress(RefusedError):
        file = open_table(path, choices)
        headers = [tuple(file.header)] if file.header else (tuple(row.cells) for row in file.rows)
        distinct = (names for names, _ in groupby(headers))
        return any(choices.having(n, "id") and choices.having(n, *SCORE_ROLES) for n in distinct)
    return False


def _by_repeat(
    table: ReadTable, rows: Sequence[tuple[KeptRow, MarkedCase]]
) -> Iterator[MarkedCase]:
    """An item that lacks a repeat which another has is missing there."""
    found: dict[tuple[str, int], tuple[KeptRow, MarkedCase]] = {}
    for row, case in rows:
        slot = case.item.id, _repeat(table, row)
        if (first := found.setdefault(slot, (row, case))[0]) is not row:
            raise RefusedError(
                f"{first.place} and {row.place} are both repeat {slot[1]} of {slot[0]!r:.60}; "
                "give each run a table of its own, or each repeat its own number"
            )
    names, repeats = sorted({name for name, _ in found}), {repeat for _, repeat in found}
    first_repeat = min(1, *repeats)
    require_room_for(len(names) * (max(repeats) - first_repeat + 1), len(table.scorers))
    for name in names:
        for epoch, repeat in enumerate(range(first_repeat, max(repeats) + 1), 1):
            _, case = found.get((name, repeat), (None, MarkedCase(Item(name, "missing"))))
            yield MarkedCase(replace(case.item, epoch=epoch), case.marks)


def _repeat(table: ReadTable, row: KeptRow) -> int:
    text = table.text(row, "repeat")
    if not (number := re.fullmatch("([0-9]{1,6})([.,]0{1,2})?", text)):
        raise RefusedError(
            f"{row.place}: {text!r:.60} under {table.named['repeat'][0]!r:.60} is no repeat's "
            "number; count them from 0 or 1, or leave the column out with --column repeat="
        )
    return int(number[1])


def _times(table: ReadTable) -> list[Stamp]:
    """A harness that appends to its table leaves old rows, which would pass for fresh results."""
    dated = sorted((stamp, row.place) for row in table.rows if (stamp := table.time(row)))
    if dated and millis(dated[-1][0].time) - millis(dated[0][0].time) > DAY:
        raise RefusedError(
            f"its rows are not of one run: {dated[0][1]} is more than a day older than "
            f"{dated[-1][1]}; give each run a table of its own"
        )
    return [stamp for stamp, _ in dated]


def _model(table: ReadTable) -> str:
    named = [(text, row) for row in table.rows if not is_empty(text := table.text(row, "model"))]
    for text, row in named:
        if text != named[0][0]:
            raise RefusedError(
                f"{row.place} is of the model {text!r:.60}, and {named[0][1].place} of "
                f"{named[0][0]!r:.60}; give each model a table of its own"
            )
    return named[0][0] if named else UNSPECIFIED


def _notes(table: ReadTable, cases: Sequence[MarkedCase]) -> Iterator[str]:
    if errors := sum(map(table.has_error, table.rows)):
        columns = ", ".join(table.named["error"][:3])
        yield f"{errors} row(s) state an error under {columns}, and count as errors."
    for scorer, column in table.scorers.items():
        sound = (row for row in table.rows if not table.has_error(row))
        if empty := sum(is_empty(row.cells.get(column, "")) for row in sound):
            yield f"{empty} row(s) have no result under {scorer}, which is never a pass."
    if absent := len(cases) - len(table.rows):
        yield f"{absent} repeat(s) have no row, and count as missing."
    repeats = Counter(case.item.id for case in cases).values()
    if min(repeats) != max(repeats):
        yield (
            f"Its items have from {min(repeats)} to {max(repeats)} rows each. Every row counts, so "
            "check that none was lost or copied."
        )


READER = LogReader(
    format="table",
    title="a table",
    signs=FileSigns(),
    read=read,
    options=("scorers", "pass_score", "columns"),
)
