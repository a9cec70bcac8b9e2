"""A verdict's remarks in words, the same in every form of the answer."""

from collections.abc import Iterator

from ...verdict.forms import VerdictJson
from .layout import first_few, short, some_of
from .requirements import other_task_words, requirement_name

NOT_REQUIRED = "not required"

_CHANGES = {
    "rate": "another pass rate",
    "items": "other items",
    "task": "another version or other settings of the task",
    "questions": "other questions",
    "questions-named": "a digest of its questions, which the policy's profile lacks",
}


def remarks(verdict: VerdictJson) -> Iterator[tuple[str, str]]:
    """Yield a label and a sentence for each. A verdict under rules 1 has none."""
    if "build" not in verdict:
        return
    for each in verdict["requirements"]:
        if other := each["otherChecks"]:
            changes = " and ".join(_CHANGES[name] for name in other["changed"]) or "other checks"
            where = f"the newest run of {each['task']}, at event {other['seq']}"
            yield "not counted", f"{where}, has {changes}"
    for task in verdict["otherTasks"]:
        yield NOT_REQUIRED, f"{requirement_name(task)}, {other_task_words(task)}"
    if runtime := verdict["runtime"]:
        yield "runtime", "; ".join([runtime["status"], *runtime["reasons"][:1]])
    if (edited := verdict["editedPasses"])["count"]:
        names = some_of(edited["items"], edited["count"])
        yield "edited", f"{edited['count']} item(s) pass by a score edited after the run: {names}"
    if lesser := verdict["lesserIncidents"]:
        names = first_few([f"{each['id']} ({each['severity']})" for each in lesser])
        yield "lesser incidents", f"{len(lesser)} open, which do not block: {names}"
    if counts := [f"{n} {what[:-1]}(s)" for what, n in verdict["setAside"].items() if n]:
        yield "set aside", f"{', '.join(counts)} by keys that the policy does not trust"
    for key in verdict["retiredKeys"]:
        name = f"{key['name']} ({short(key['id'])})" if key["name"] else short(key["id"])
        yield "retired key", f"the policy trusts {name}, which was retired at event {key['seq']}"
    if count := verdict["otherBuildsFellShort"]:
        yield "other builds", f"{count} of this agent fell short within the evidence age"
    if newer := verdict["newerBuild"]:
        yield "newer build", f"{newer}, which this verdict is not about"
