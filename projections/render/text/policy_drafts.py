"""A draft as the TOML that its reader goes on to edit, and as what the command says of it."""

from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction

from ...answers.drafting.forms import (
    DraftedObserver,
    DraftedTask,
    DraftedThreshold,
    DraftJson,
    MissChance,
    ThresholdOrigin,
)
from ...evidence.policy_file.meaning import DEFAULT_AGE
from ...evidence.policy_file.values import as_written
from .layout import first_few, indented, printable, short, table
from .requirements import percent

_ORIGINS: dict[ThresholdOrigin, str] = {
    "given": "the least score that passes",
    "assessor": "the assessor's own threshold; choose yours",
    "right-or-wrong": "only a full score passes",
    "middle": "only a guess, the middle of 0 to 1; choose yours",
    "unknown": "nothing passes until you choose the least score that does",
}


def draft_toml(draft: DraftJson) -> str:
    lines = [
        f"# What a build must meet. Drafted from {printable(draft['build'])}, and yours to edit.",
        f"agent = {_quoted(draft['agent'])}",
        f'max_age = "{DEFAULT_AGE}"  # older runs do not count',
        "",
        "# The ledger itself named these keys. Check each with its owner before you rely on it.",
    ]
    for signer in draft["signers"]:
        lines += ["[[trust]]", f"name = {_quoted(signer['name'])}"]
        lines += ['role = "self"  # or "independent"', f'key = "{signer["key"]}"', ""]
    for task in draft["tasks"]:
        lines += [*_requirement(task), ""]
    for observer in draft["observers"]:
        lines += [*_observer(observer), ""]
    if draft["observers"]:
        lines += ["[runtime]", "verified = true", ""]
    return "\n".join(lines)


def draft_lines(draft: DraftJson, out: str) -> Iterator[str]:
    if draft["observers"]:
        yield from _runtime_lines(draft, out)
        return
    yield f"Wrote {out} from {draft['build']}, with {len(draft['tasks'])} requirement(s)."
    yield ""
    tasks, sets_of = draft["tasks"], Counter(map(_name, draft["tasks"]))
    labels = [
        f"{_name(task)}, set {task['questions']:.6}" if sets_of[_name(task)] > 1 else _name(task)
        for task in tasks
    ]
    yield from indented(table([("task", "items", "its run", "bar"), *map(_row, labels, tasks)]))
    yield ""
    for label, task in zip(labels, tasks, strict=True):
        yield from (f"{label}: {note}." for note in _notes(task))
    for name, sets in sets_of.items():
        if sets > 1:
            yield f"{name}: each of its {sets} sets of questions is required."
    if any(task["miss"] for task in draft["tasks"]):
        yield "Those chances take items as independent. Reruns are pooled, which lowers them."
    for signer in draft["signers"]:
        yield f"It trusts {signer['name']} ({short(signer['id'])}). Check that key with its owner."


def _runtime_lines(draft: DraftJson, out: str) -> Iterator[str]:
    yield f"Wrote {out} from {draft['build']}, which ran no eval or test in the last {DEFAULT_AGE}."
    yield "It asks only for verified runtime evidence."
    for each in draft["observers"]:
        yield f"It trusts {each['name']} ({short(each['id'])}). Check that key with its owner."
    if any(each["observer"] == "boundary_observed" for each in draft["observers"]):
        yield f"Say in {out} what stops the agent going round its recorder: routing_enforced_by."
    else:
        yield "Nothing so far can show an absence: use `kya record` and `kya policy observer`."


def _observer(entry: DraftedObserver) -> Iterator[str]:
    yield "[[trust]]"
    yield f"name = {_quoted(entry['name'])}"
    yield f'role = "{"self" if entry["claims"] else "capture-issuer"}"'
    yield f'key = "{entry["key"]}"'
    if entry["observer"]:
        yield f'observer = "{entry["observer"]}"'
    if entry["observer"] == "boundary_observed":
        yield "# Nothing is verified until you say what stops the agent going round this observer."
        yield '# routing_enforced_by = "the agent has no other tools"'


def _requirement(task: DraftedTask) -> Iterator[str]:
    yield "[[require]]"
    yield f"task = {_quoted(task['task'])}"
    if task["scorer"]:
        yield f"scorer = {_quoted(task['scorer'])}"
    if threshold := task["threshold"]:
        score = threshold["passScore"]
        setting = f"pass_score = {as_written(Fraction(score))}" if score else "# pass_score = ?"
        yield f"{setting}  # {_about_threshold(threshold)}"
    rate = f"pass_rate = {as_written(Fraction(task['passRate']))}"
    if miss := task["miss"]:
        yield f"# If items are independent, {_about_miss(miss)}."
    yield rate if task["isEval"] else f"{rate}  # all must pass"
    if task["minItems"] is None:
        yield "# No run has reached its end, so add min_items once one has."
    else:
        yield f"min_items = {task['minItems']}"
    if task["totalItems"]:
        yield f"total_items = {task['totalItems']}  # it ran in parts, and each is required"
    if task["questions"]:
        yield f'questions = "{task["questions"]}"  # `kya policy accept` takes new ones'
    if task["maySkip"]:
        yield "may_skip = [  # these were skipped; take out any that must run"
        yield from (f"    {_quoted(pattern)}," for pattern in task["maySkip"])
        yield "]"
    elif task["skipped"]:
        yield f"# {task['skipped']} item(s) were skipped. A run counts only if may_skip has them."


def _row(label: str, task: DraftedTask) -> tuple[str, ...]:
    result = f"{task['passed']} of {task['counted']}" if task["counted"] else "-"
    size = task["totalItems"] or task["minItems"] or "-"
    return label, str(size), result, percent(Fraction(task["passRate"]))


def _notes(task: DraftedTask) -> Iterator[str]:
    if task["minItems"] is None:
        yield "no run has reached its end, so its size and questions are not fixed"
    elif task["isEval"] and not task["questions"]:
        yield "its run has no digest of its questions, so easier ones would meet this bar too"
    if sets := task["otherQuestions"]:
        yield (
            f"its other runs asked {sets} other set(s) of questions, which are not required; "
            "if a build must run those too, record each set under a --task of its own"
        )
    elif left := task["itemsNotRequired"]:
        yield (
            f"{left} item(s) of its other runs are not required, so a build could leave them out; "
            "import each set under a --task of its own, or one run's reports as a folder"
        )
    if task["fallsShort"]:
        yield "its run is below this bar already"
    if task["isTooOld"]:
        yield f"its run is older than max_age, {DEFAULT_AGE}, and will not count"
    if (threshold := task["threshold"]) and threshold["origin"] != "given":
        score = as_written(Fraction(threshold["passScore"])) if threshold["passScore"] else "unset"
        yield f"pass_score is {score}: {_about_threshold(threshold)}"
    if task["maySkip"]:
        yield f"may_skip excuses {task['skipped']} skipped test(s): {first_few(task['maySkip'], 3)}"
    elif task["skipped"]:
        yield f"{task['skipped']} item(s) were skipped; a run counts only if may_skip has them"
    if task["miss"]:
        yield _about_miss(task["miss"])


def _about_threshold(threshold: DraftedThreshold) -> str:
    seen = f" (scores ran from {threshold['lowest']} to {threshold['highest']})"
    return _ORIGINS[threshold["origin"]] + (seen if threshold["lowest"] else "")


def _about_miss(miss: MissChance) -> str:
    rate = percent(Fraction(int(1000 * Fraction(miss["trueRate"])), 1000))  # down, as in a verdict
    chance = 100 * Decimal(miss["chance"])
    often = "under 0.1%" if chance < Decimal("0.1") else f"{chance:.1f}%"
    whose = f"{rate}, as this one scored," if miss["isObserved"] else rate
    return f"a build at a true {whose} misses the bar in {often} of runs of {miss['results']}"


def _name(task: DraftedTask) -> str:
    return f"{task['task']} ({task['scorer']})" if task["scorer"] else task["task"]


def _quoted(text: str) -> str:
    """Spell out what an editor would hide."""
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in escaped) + '"'
