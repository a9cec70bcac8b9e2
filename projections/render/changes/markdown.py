"""A diff for a pull request or GitHub's step summary."""

from collections.abc import Iterable, Iterator

from ...answers.changes.forms import DiffJson, TaskDiffJson
from ..markdown import escaped
from ..text.layout import completeness
from .words import (
    CHANGES,
    DIFF_HEADINGS,
    headline,
    items_by_change,
    remarks,
    tally,
    task_name,
    task_row,
    whose_records,
)

_MOST_CHARACTERS = 60_000  # GitHub refuses a comment of more than 65,536
_ROWS_SHOWN = 50


def diff_markdown(diff: DiffJson) -> list[str]:
    """Regressions come first, so that they are never what a long report leaves out."""
    tasks = sorted(diff["tasks"], key=lambda t: (t["verdict"] != "worse", not t["lacks"]))
    title = "regression" if diff["regression"] else "no regression found"
    lines = [f"## KYA diff: {title}", "", escaped(headline(diff)), ""]
    lines += _table(DIFF_HEADINGS, map(task_row, tasks[:_ROWS_SHOWN]))
    size, is_cut = _size(lines), len(tasks) > _ROWS_SHOWN
    for block in (block for task in tasks[:_ROWS_SHOWN] for block in _blocks(task)):
        if (size := size + _size(block)) > _MOST_CHARACTERS:
            is_cut = True
            break
        lines += block
    lines += ["There is more than fits here. `kya diff --json` has all of it.", ""] * is_cut
    place = f"Head `{diff['head']}`, event {diff['headSeq']}."
    whose = escaped(whose_records(diff))
    return [*lines, " ".join([place, whose, *completeness(diff)]), ""]


def _blocks(task: TaskDiffJson) -> Iterator[list[str]]:
    said, changes = [f"- {each}" for each in remarks(task)], list(items_by_change(task))
    if said or changes:
        yield [f"### {escaped(task_name(task['task'], task['scorer']))}", "", *said, ""]
    by_score = task["basis"] == "scores"
    for change, items in changes:
        rows = [
            (each["id"], *(tally(side, by_score=by_score) for side in (each["old"], each["new"])))
            for each in items[:_ROWS_SHOWN]
        ]
        if len(items) > _ROWS_SHOWN:
            rows.append((f"and {len(items) - _ROWS_SHOWN} more", "", ""))
        opening = "<details open>" if change in ("regressed", "unscored") else "<details>"
        summary = f"{opening}<summary>{len(items)} {CHANGES[change]}</summary>"
        yield [summary, "", *_table(("item", "old", "new"), rows), "</details>", ""]


def _table(headings: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> list[str]:
    """Only the first cell of a row holds others' text."""
    cells = [headings, ("---",) * len(headings), *((escaped(a), *rest) for a, *rest in rows)]
    return [*(f"| {' | '.join(row)} |" for row in cells), ""]


def _size(lines: Iterable[str]) -> int:
    return sum(len(line) + 1 for line in lines)
