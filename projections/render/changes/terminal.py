"""A diff and a history as lines of text."""

from collections.abc import Iterator
from fractions import Fraction

from ...answers.changes.forms import (
    BuildHistoryJson,
    BuildTaskJson,
    DiffJson,
    HistoryJson,
    ItemHistoryJson,
    ReadingJson,
    TaskDiffJson,
    TaskRunJson,
)
from ..text.layout import completeness, first_few, head_row, indented, table
from .words import (
    CHANGES,
    DIFF_HEADINGS,
    headline,
    items_by_change,
    remarks,
    several,
    tally,
    task_name,
    task_row,
    unscored,
    whose_records,
)

_ITEMS_SHOWN = 50
_RUNS_SHOWN = 8


def diff_lines(diff: DiffJson) -> Iterator[str]:
    yield from (headline(diff), "")
    yield from table([DIFF_HEADINGS, *map(task_row, diff["tasks"])])
    for task in diff["tasks"]:
        if details := [*remarks(task), *_item_lines(task)]:
            yield from ("", task_name(task["task"], task["scorer"]), *indented(details))
    yield from _footer(diff)


def history_lines(history: HistoryJson) -> Iterator[str]:
    builds = history["builds"]
    yield f"{history['agent']} has {several(len(builds), 'build')}, listed oldest first."
    if history["items"]:
        for item in history["items"]:
            yield from _item_record(item)
    else:
        yield from _tasks(builds)
        yield from _incidents(builds)
    yield from _footer(history)


def _item_lines(task: TaskDiffJson) -> Iterator[str]:
    by_score = task["basis"] == "scores"
    for change, items in items_by_change(task):
        label = f"{len(items)} {CHANGES[change]}"
        if change not in ("regressed", "unscored", "fixed"):
            yield f"{label}: {first_few([each['id'] for each in items], 8)}"
            continue
        yield f"{label}:"
        rows = (
            (
                each["id"],
                tally(each["old"], by_score=by_score),
                "->",
                tally(each["new"], by_score=by_score),
            )
            for each in items[:_ITEMS_SHOWN]
        )
        yield from indented(table(rows))
        if len(items) > _ITEMS_SHOWN:
            yield f"  and {len(items) - _ITEMS_SHOWN} more, which --json lists"


def _tasks(builds: list[BuildHistoryJson]) -> Iterator[str]:
    rows: dict[str, list[tuple[str, ...]]] = {}
    bars: dict[str, str | None] = {}
    for build in builds:
        for task in build["tasks"]:
            name = task_name(task["task"], task["scorer"])
            rows.setdefault(name, []).append(_build_row(build, task))
            bars[name] = task["passRate"]
    for name in sorted(rows):
        bar = bars[name]
        yield from ("", name + (f", where the bar is {float(Fraction(bar)):.1%}" if bar else ""))
        headings = ("build", "last ran", "passed", "rate", "runs", "notes")
        yield from indented(table([headings, *rows[name]]))
    if idle := [build["build"] for build in builds if not build["tasks"]]:
        yield from ("", f"No runs: {first_few(idle)}")


def _build_row(build: BuildHistoryJson, task: BuildTaskJson) -> tuple[str, ...]:
    counted = [run for run in task["runs"] if not run["leftOut"]]
    runs = ["..."] * (len(counted) > _RUNS_SHOWN) + list(map(_run_cell, counted[-_RUNS_SHOWN:]))
    notes = list(unscored(task))
    notes += sorted({flaw.replace("-", " ") for run in counted for flaw in run["flaws"]})
    if left_out := [run["leftOut"] for run in task["runs"] if run["leftOut"]]:
        notes.append(
            f"{several(len(left_out), 'run')} left out ({', '.join(sorted(set(left_out)))})"
        )
    if still_open := sum(each["state"] == "open" for each in build["incidents"]):
        notes.append(several(still_open, "open incident"))
    rate, mean = task["rate"], task["meanScore"]
    return (
        build["build"],
        _minute(task["runs"][-1]["ranAt"]),
        "-" if rate is None else f"{task['passed']}/{task['counted']}",
        f"{rate:.1%}" if rate is not None else "-" if mean is None else f"mean {mean:.3g}",
        " ".join(runs),
        ", ".join(notes),
    )


def _run_cell(run: TaskRunJson) -> str:
    if run["ungraded"]:
        return "?" if run["meanScore"] is None else f"{run['meanScore']:.3g}"
    return f"{run['passed']}/{run['counted']}"


def _incidents(builds: list[BuildHistoryJson]) -> Iterator[str]:
    rows = [
        (build["build"], _minute(each["reportedAt"]), each["severity"], each["state"], each["id"])
        for build in builds
        for each in build["incidents"]
    ]
    if rows:
        yield from ("", "Incidents")
        yield from indented(table([("build", "reported", "severity", "state", "id"), *rows]))


def _item_record(item: ItemHistoryJson) -> Iterator[str]:
    yield from ("", f"{item['id']} in {task_name(item['task'], item['scorer'])}")
    rows = [(each["build"], tally(each), _pass_k(each["passK"])) for each in item["builds"]]
    yield from indented(table([("build", "passed", "chance that k tries all pass"), *rows]))
    if item["passK"]:
        yield f"  Over all builds: {_pass_k(item['passK'])}"
    if since := item["failingSince"]:
        yield f"  It has not passed in {since} or any later build."


def _pass_k(chances: list[float]) -> str:
    shown = sorted({1, 2, 4, len(chances)}.intersection(range(1, len(chances) + 1)))
    return "  ".join(f"pass^{k} {chances[k - 1]:.2f}" for k in shown)


def _minute(time: str) -> str:
    return time[:16].replace("T", " ")


def _footer(reading: ReadingJson) -> Iterator[str]:
    yield from ("", whose_records(reading), *table([head_row(reading)]), *completeness(reading))
