"""One build against another, item by item."""

from ...answers.changes.diff import has_regressed
from ...answers.changes.forms import DiffJson, ItemChange, TaskDiffJson
from ..changes import words
from ..dossier.words import count
from ..html import blocks as b
from .trends import build_link

_TONES: dict[ItemChange, b.Tone] = {"regressed": "bad", "unscored": "warn", "removed": "warn"}


def diff_page(agent: str, diff: DiffJson) -> b.Page:
    old, new = (build_link(e["build"], agent, e["subjects"][0]) for e in (diff["old"], diff["new"]))
    tasks = sorted(diff["tasks"], key=lambda task: not has_regressed(task))
    headings = [name.capitalize() for name in words.DIFF_HEADINGS]
    lead: list[b.Block] = [
        b.Paragraph(words.headline(diff)),
        b.Table(headings, list(map(_row, tasks)), is_dense=True),
        b.Paragraph(("Open ", old, " or ", new, ".", b.Aside(words.whose_records(diff)))),
    ]
    answer = b.Badge("Regression", "bad") if diff["regression"] else b.Badge("No regression shown")
    return b.Page("What changed", diff["new"]["build"], lead, list(map(_section, tasks)), answer)


def _row(task: TaskDiffJson) -> list[b.Inline]:
    *cells, standing = words.task_row(task)
    return [*cells, b.Badge(standing, "bad" if has_regressed(task) else "plain")]


def _section(task: TaskDiffJson) -> b.Section:
    by_score = task["basis"] == "scores"
    groups: list[tuple[b.Inline, list[b.Inline]]] = []
    for change, items in words.items_by_change(task):
        alike: dict[str, list[b.Inline]] = {}
        for item in items:
            old, new = (words.tally(each, by_score=by_score) for each in (item["old"], item["new"]))
            alike.setdefault(f"from {old} to {new}", []).append(b.Code(item["id"]))
        badge = b.Badge(words.CHANGES[change], _TONES.get(change, "plain"))
        groups += [
            ((badge, b.Aside(f"{count(len(ids), 'item')}, {how}")), ids)
            for how, ids in alike.items()
        ]
    blocks = [b.Groups(groups) if groups else b.Paragraph("No item is listed as changed.")]
    notes = [b.Paragraph(b.Aside(each)) for each in words.remarks(task)]
    return b.Section(words.task_name(task["task"], task["scorer"]), [*blocks, *notes])
