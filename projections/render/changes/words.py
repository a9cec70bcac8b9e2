"""The sentences and cells that every form of a diff or a history shares."""

from collections.abc import Iterator

from ...answers.changes.forms import (
    ChangedItemJson,
    CountsJson,
    DiffJson,
    ItemChange,
    Lack,
    ReadingJson,
    SideJson,
    TaskDiffJson,
)
from ..text.layout import first_few, short

DIFF_HEADINGS = ("task", "items", "runs", "old", "new", "new minus old", "95% range", "verdict")
CHANGES: dict[ItemChange, str] = {
    "regressed": "regressed",
    "unscored": "no longer scored",
    "removed": "removed",
    "fixed": "fixed",
    "added": "added",
    "failing": "failing in both",
    "flaky": "flaky",
}
_LACKS: dict[Lack, str] = {
    "no-run": "The new build has no run of this task.",
    "no-usable-run": "The new build has no usable run of this task: each one broke off, was "
    "corrected, or is from a source that the policy does not allow.",
    "mostly-unscored": "The new build has no usable run of this task: most of its items ended in "
    "an error, were skipped, or have a result that cannot be graded.",
}


def task_name(task: str, scorer: str | None) -> str:
    return f"{task} ({scorer})" if scorer else task


def several(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def headline(diff: DiffJson) -> str:
    tasks = diff["tasks"]
    found = {
        "is worse at": [each for each in tasks if each["verdict"] == "worse"],
        "lacks": [each for each in tasks if each["lacks"]],
        "is better at": [each for each in tasks if each["verdict"] == "better"],
    }
    parts = [
        f"{verb} {first_few([task_name(each['task'], each['scorer']) for each in those], 3)}"
        for verb, those in found.items()
        if those
    ]
    said = "; it ".join(parts) or f"shows no clear change{_though(tasks)}"
    return f"Against {diff['old']['build']}, {diff['new']['build']} {said}."


def task_row(task: TaskDiffJson) -> tuple[str, ...]:
    figures = ["-"] * 4
    if rate := task["rate"]:
        level, step = (".3g", "+.3g") if task["basis"] == "scores" else (".1%", "+.1%")
        figures = [
            f"{rate['old']:{level}}",
            f"{rate['new']:{level}}",
            f"{rate['change']:{step}}",
            f"{rate['low']:{step}} to {rate['high']:{step}}",
        ]
    runs = f"{task['old']['runs']} vs {task['new']['runs']}"
    name = task_name(task["task"], task["scorer"])
    return (name, str(task["shared"]), runs, *figures, _standing(task))


def remarks(task: TaskDiffJson) -> Iterator[str]:
    """What a reader must know before trusting the task's row. No name is in these sentences."""
    if task["lacks"]:
        yield _LACKS[task["lacks"]]
    elif not task["old"]["runs"]:
        yield "The old build has no run of this task."
    elif not task["shared"]:
        yield "No item was scored in both builds, so nothing could be compared."
    elif task["verdict"] == "unclear":
        yield _blind_spot(task)
    if task["questionsChanged"]:
        yield "The questions changed, so an item of the same id may not be the same question."
    if task["basis"] == "scores":
        yield (
            "This scorer has no threshold, so its scores are compared, and higher is taken as "
            "better. To compare passes, give a --policy with a pass_score."
        )
    for build, side in (("old", task["old"]), ("new", task["new"])):
        yield from _gaps(build, side, task)


def items_by_change(task: TaskDiffJson) -> Iterator[tuple[ItemChange, list[ChangedItemJson]]]:
    """A task that only one build ran would merely list all of its items."""
    for change in CHANGES if task["old"]["runs"] and task["new"]["runs"] else ():
        if items := [each for each in task["items"] if each["change"] == change]:
            yield change, items


def tally(counts: CountsJson, *, by_score: bool = False) -> str:
    """Such as `3/4`, `3/3, 1 error` or `mean 0.62`."""
    decided, mean = counts["passed"] + counts["failed"], counts["meanScore"]
    if mean is not None and (by_score or counts["ungraded"]):
        parts = [f"mean {mean:.3g}"]
    else:
        parts = [f"{counts['passed']}/{decided}"] if decided else []
        parts += [f"{counts['ungraded']} ungraded"] if counts["ungraded"] else []
    return ", ".join([*parts, *unscored(counts)]) or "-"


def unscored(counts: CountsJson) -> Iterator[str]:
    if counts["errors"]:
        yield several(counts["errors"], "error")
    if counts["skipped"]:
        yield f"{counts['skipped']} skipped"


def whose_records(reading: ReadingJson) -> str:
    if policy := reading["policy"]:
        said = f"Records count if the policy {short(policy)} trusts their signer."
    else:
        names = first_few(reading["signers"]) or "none"
        said = f"With no --policy, records count if the ledger has granted their key: {names}."
    aside = reading["setAside"]
    return said + (f" Set aside: {several(aside, 'record')} by other keys." if aside else "")


def _though(tasks: list[TaskDiffJson]) -> str:
    regressed, lost = (
        sum(len(t["regressed"]) for t in tasks),
        sum(len(t["unscored"]) for t in tasks),
    )
    parts = [f"{several(regressed, 'item')} regressed"] * bool(regressed)
    parts += [f"{several(lost, 'item')} went unscored"] * bool(lost)
    return f", though {' and '.join(parts)}" if parts else ""


def _standing(task: TaskDiffJson) -> str:
    if task["lacks"]:
        return "worse, lacking" if task["verdict"] == "worse" else "lacking"
    return task["verdict"] if task["old"]["runs"] else "new"


def _blind_spot(task: TaskDiffJson) -> str:
    if task["basis"] == "scores":
        return "The scores moved no more than chance would explain. More runs would show more."
    if (number := task["wouldNotice"]) is None:
        return (
            "There are too few passing results to show any fall: even if every item broke, this "
            "would stay unclear."
        )
    return (
        f"This would read worse only if {several(number, 'more item')} had failed in every new "
        "run. More runs of both builds would show a smaller fall."
    )


def _gaps(build: str, side: SideJson, task: TaskDiffJson) -> Iterator[str]:
    if side["flawedRuns"] and not (task["lacks"] and build == "new"):
        yield (
            f"Of the {build} build's runs, {side['flawedRuns']} broke off or cannot be relied on. "
            "What was scored there counts."
        )
    if side["errors"]:
        yield f"The {build} build has {several(side['errors'], 'error')}, left out of the rate."
    if side["ungraded"] and task["basis"] == "passes":
        yield (
            f"The {build} build has {several(side['ungraded'], 'result')} recorded without a "
            "score under another threshold, left out of the rate."
        )
