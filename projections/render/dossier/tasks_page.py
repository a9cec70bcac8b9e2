"""Requirements and tasks: what was tested, against what bar, and what did not pass."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

from ...answers.dossier.forms import RereadRun, TestedRun, TestedTask, UnpassedItem
from ...campaigns.rereading import LogFinding
from ...evidence.builds import UNSPECIFIED
from ...verdict.forms import RequirementJson, Status
from ...verdict.weighing import Grade
from ..html import blocks as b
from ..text.requirements import (
    HEADINGS,
    findings,
    percent,
    qualifiers,
    requirement_label,
    requirement_row,
)
from ..text.rereadings import replayed_words
from .words import Signers, aside, cite, count, moment, signer

_OUTCOMES: dict[Grade, tuple[str, b.Tone]] = {
    "pass": ("passed", "plain"),
    "fail": ("failed", "bad"),
    "edited": ("passed only by an edited score", "bad"),
    "error": ("errored", "warn"),
    "missing": ("never ran", "warn"),
    "skipped": ("skipped", "plain"),
    "unknown": ("scored, with no threshold", "plain"),
}
_OF_A_LOG: dict[LogFinding, tuple[str, b.Tone]] = {
    "replayed": ("replayed", "plain"),
    "contradicted": ("contradicted", "bad"),
    "misread": ("misread", "warn"),
    "no-original": ("asserted", "warn"),
    "unreadable": ("asserted", "warn"),
}
_TONES: dict[Status, b.Tone] = {"met": "good", "unmet": "bad", "absent": "bad", "undecided": "warn"}


def requirements_table(requirements: Sequence[RequirementJson], *, is_yes: bool) -> list[b.Block]:
    """A task that is met gets no colour unless the verdict as a whole has earned it."""
    rows: list[Sequence[b.Inline]] = []
    for each in requirements:
        _, *figures, status = requirement_row(each)
        tone = _TONES[each["status"]] if is_yes or each["status"] != "met" else "plain"
        which = ", ".join(filter(None, [each["scorer"], *qualifiers(each)]))
        rows.append(((each["task"], aside(which)), *figures, b.Badge(status, tone)))
    notes = [
        f"{requirement_label(each)}: {text}."
        for each in requirements
        for text in findings({**each, "notPassed": []})  # those have a section of their own
    ]
    table = b.Table([name.capitalize() for name in HEADINGS], rows, is_dense=True)
    return [table, *([b.Items(notes)] if notes else [])] if rows else []


def held_to_logs(logs: Sequence[RereadRun]) -> b.Section:
    said = (
        f"{replayed_words(logs)}. A replayed run's original log was read again, and gives every "
        "result that was signed. An asserted one is its signer's word. To verify a replayed one, "
        "you need an export that was made with its originals."
    )
    rows: list[Sequence[b.Inline]] = [
        (log["task"], cite(log["seq"]), b.Badge(*_OF_A_LOG[log["finding"]]), log["detail"])
        for log in logs
    ]
    table = b.Table(["Task", "Run", "Results", "Why"], rows, is_dense=True)
    return b.Section("Held to the logs", [b.Items([said]), table])


def task_name(task: TestedTask) -> str:
    return f"{task['task']} ({task['scorer']})" if task["scorer"] else task["task"]


def outcome_words(outcomes: Mapping[Grade, int]) -> str:
    return ", ".join(f"{number:,} {_OUTCOMES[name][0]}" for name, number in outcomes.items())


def tested(
    tasks: Sequence[TestedTask], requirements: Sequence[RequirementJson], names: Signers
) -> list[b.Block]:
    """Required tasks are in the order of `requirements`."""
    bars = [*map(_bar, requirements), *[""] * len(tasks)]
    rows = [
        (
            (task["task"], aside(task["scorer"] and f"graded by {task['scorer']}")),
            _size(task),
            _where(task["runs"], names),
            bar if task["required"] else "None. The policy does not require it.",
        )
        for task, bar in zip(tasks, bars, strict=False)
    ]
    return [b.Table(("Task", "Size", "Model and tester", "The bar"), rows)] if rows else []


def not_passed(tasks: Sequence[TestedTask], limit: int | None = None) -> Iterator[b.Block]:
    for task in sorted(tasks, key=lambda each: (not each["required"], -each["itemsNotPassed"])):
        if not (task["notPassed"] or task["notCounted"]):
            continue
        yield b.Heading(task_name(task) + ("" if task["required"] else ", not required"))
        if task["notPassed"]:
            how = " every time" if sum(task["outcomes"].values()) > task["items"] else ""
            share = f"{task['itemsNotPassed']:,} of {count(task['items'], 'item')}"
            yield b.Paragraph(
                f"{share} did not pass{how}. Results: {outcome_words(task['outcomes'])}."
            )
            yield from _by_outcome(task["notPassed"][:limit], task["itemsNotPassed"])
        if task["notCounted"]:
            yield b.Paragraph(
                "These results do not count towards the bar. They are skips that the policy "
                "allows, or they come from a run that was left out or broke off."
            )
            yield from _by_outcome(task["notCounted"][:limit], task["itemsNotCounted"])


def runs_table(tasks: Sequence[TestedTask], names: Signers, limit: int | None) -> list[b.Block]:
    runs = [(run, task) for task in tasks for run in task["runs"]]
    runs.sort(key=lambda pair: (pair[0]["ranAt"], pair[0]["seq"]), reverse=True)
    rows = [
        (
            (moment(run["ranAt"]), b.Aside(cite(run["seq"]))),
            b.Link(task_name(task), "/campaign", {"id": run["campaign"]})
            if run["campaign"]
            else task_name(task),
            (outcome_words(run["outcomes"]), aside(None if run["counts"] else "does not count")),
            signer(run["key"], names),
        )
        for run, task in runs[:limit]
    ]
    cut = [b.Paragraph(f"These are the newest of {len(runs):,}.")] if len(rows) < len(runs) else []
    return [b.Table(("When", "Task", "Results", "Signer"), rows), *cut] if rows else []


def _by_outcome(items: Sequence[UnpassedItem], total: int) -> Iterator[b.Block]:
    """Items that fared alike share a row, so that those which always fail stand out."""
    alike: dict[tuple[tuple[Grade, int], ...], list[str]] = {}
    for item in items:
        alike.setdefault(tuple(item["outcomes"].items()), []).append(item["id"])
    yield b.Groups(
        [(_fate(dict(outcomes)), list(map(b.Code, ids))) for outcomes, ids in alike.items()]
    )
    if total > len(items):
        yield b.Paragraph(f"{count(total - len(items), 'more item')} did not fit on this page.")


def _fate(outcomes: Mapping[Grade, int]) -> b.Inline:
    tries = sum(outcomes.values())
    parts: list[b.Inline] = []
    for name, number in outcomes.items():
        if name != "pass":
            words, tone = _OUTCOMES[name]
            parts += " ", b.Badge(words if tries == 1 else f"{words} {number} of {tries}", tone)
    return tuple(parts[1:])


def _size(task: TestedTask) -> b.Inline:
    runs = [run for run in task["runs"] if run["counts"]]
    if not runs:
        return "No run counts." if task["runs"] else "It has not run."
    results, items = sum(task["outcomes"].values()), task["items"]
    tries = f", each tried {results // items} times" if results % items == 0 else ", some retried"
    days = " to ".join(dict.fromkeys([runs[0]["ranAt"][:10], runs[-1]["ranAt"][:10]]))
    size = count(items, "item") + (f"{tries}: {results:,} results" if results > items else "")
    return size, b.Aside(f"{count(len(runs), 'run')}, {days}")


def _where(runs: Sequence[TestedRun], names: Signers) -> b.Inline:
    runs = [run for run in runs if run["counts"]] or runs
    models = dict.fromkeys(
        f"{'no model named' if run['model'] == UNSPECIFIED else run['model']}, in {run['harness']}"
        for run in runs
    )
    keys = dict.fromkeys(run["key"] for run in runs)
    return "; ".join(models), *(b.Aside(("signed by ", signer(key, names))) for key in keys)


def _bar(each: RequirementJson) -> str:
    if not each["passRate"]:
        return f"A score of at least {each['minScore']} of 1000."
    rate, pool = Fraction(each["passRate"]), each["pool"]
    words = ["Every result must pass." if rate == 1 else f"At least {percent(rate)} must pass."]
    if pool and pool["passScore"]:
        words.append(f"A pass is a score of {float(Fraction(pool['passScore'])):g} or more.")
    if pool and pool["confidence"]:
        words.append(f"That must be {percent(Fraction(pool['confidence']))} sure.")
    if pool and pool["minItems"] > 1:
        words.append(f"A run needs {pool['minItems']:,} items.")
    if pool and pool["total"]:
        words.append(f"The runs together need {pool['total']['required']:,}.")
    if pool and pool["by"] == "independent":
        words.append("Only an independent tester's runs count.")
    return " ".join(words)
