"""What the newest rules say to a question that a stored result answered under earlier ones."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypedDict

from ...ledger.format.errors import RefusedError, UpgradeNeededError
from ..evidence.rules import NEWEST
from ..verdict.answer import Verdict


class OpinionJson(TypedDict):
    """With a `problem`, the newest rules could not judge it, and `reliable` is None."""

    rules: int
    reliable: bool | None
    triggers: list[str]
    problem: str | None


def under_newest_rules(number: int, judge: Callable[[], Verdict]) -> OpinionJson | None:
    """`judge` asks the same question at the same head and time. None if `number` is the newest."""
    if number == NEWEST.number:
        return None
    try:
        return opinion_of(judge().members)
    except UpgradeNeededError:
        raise
    except RefusedError as error:  # what was stored verifies all the same
        return opinion_of({}, str(error))


def opinion_of(verdict: Mapping[str, Any], problem: str | None = None) -> OpinionJson:
    """Cut a verdict under the newest rules to its answer."""
    return {
        "rules": NEWEST.number,
        "reliable": verdict.get("reliable"),
        "triggers": [trigger["id"] for trigger in verdict.get("triggers", ())],
        "problem": problem,
    }


def objection(was_reliable: bool, opinion: OpinionJson | None) -> Iterator[str]:
    """Yield a sentence if the newest rules do not confirm a stored yes."""
    if not was_reliable or not opinion or opinion["reliable"]:
        return
    if problem := opinion["problem"]:
        today = f"Rules {opinion['rules']} could not judge it: {problem}"
    else:
        why = ", ".join(opinion["triggers"]) or "a requirement is not met"
        today = f"Under rules {opinion['rules']}, the same records are not: {why}"
    yield f"It was reliable under earlier rules. {today}."
