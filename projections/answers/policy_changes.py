"""Which requirements a build's newest runs no longer fit, and what accepting them would change."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import TypedDict

from ...ledger.format.errors import RefusedError
from ...ledger.records.policy import TaskTerms
from ..evidence.policy import Policy
from ..verdict.forms import OtherChecksJson, OtherQuestionsJson, RequirementJson


class AcceptedJson(TypedDict):
    """A task gets other `questions`, and a profile other `checks`."""

    task: str
    scorer: str | None
    questionsBefore: str | None
    minItemsBefore: int | None
    questions: OtherQuestionsJson | None
    checks: OtherChecksJson | None


def accepted_changes(
    policy: Policy, build: str, standings: Sequence[RequirementJson], task: str | None
) -> list[tuple[TaskTerms | None, AcceptedJson]]:
    """`standings` are a verdict's: those of the policy's tasks in its order, then its profile's."""
    tasks: list[TaskTerms] = policy.document.get("requirements", [])
    chosen = [pair for pair in zip_longest(tasks, standings) if task in (None, pair[1]["task"])]
    if task and not chosen:
        names = ", ".join(dict.fromkeys(each["task"] for each in standings))
        raise RefusedError(f"the policy does not require the task {task}; it has {names or 'none'}")
    changes = [(required, _change(required, standing)) for required, standing in chosen]
    if changes := [each for each in changes if each[1]["questions"] or each[1]["checks"]]:
        _require_sets_apart([change for _, change in changes])
        return changes
    raise RefusedError(
        f"nothing to accept: {build} has no newer whole run of {task or 'a required task'} "
        "under other questions or checks, by a key that the policy trusts"
    )


def _require_sets_apart(changes: Sequence[AcceptedJson]) -> None:
    """Or two sets of a task's questions would become one, and the other be required no longer."""
    replaced: dict[tuple[str, str | None, str], str] = {}
    for each in changes:
        new, old, task = each["questions"], each["questionsBefore"], (each["task"], each["scorer"])
        if new and old and replaced.setdefault((*task, new["questions"]), old) != old:
            raise RefusedError(
                f"several sets of questions of {each['task']} have no run, and nothing tells "
                "which is replaced; edit the policy, or `kya policy draft` a new one"
            )


def _change(required: TaskTerms | None, standing: RequirementJson) -> AcceptedJson:
    return {
        "task": standing["task"],
        "scorer": standing["scorer"],
        "questionsBefore": required["questions"] if required else None,
        "minItemsBefore": required["minItems"] if required else None,
        "questions": standing["pool"]["otherQuestions"] if standing["pool"] else None,
        "checks": standing["otherChecks"],
    }
