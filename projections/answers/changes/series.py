"""One task's runs in one build, graded, with each run and each result counted once."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from math import fsum
from typing import NamedTuple

from ...evidence.policy_requirements import TaskRequirement
from ...verdict.counting import PooledRun, count_once
from ...verdict.runs import TaskRun
from ...verdict.weighing import Grade, Graded, weigh
from .forms import CountsJson
from .reading import FOREVER, TrustedReading

DECIDED: tuple[Grade, ...] = ("pass", "fail", "edited")
_PLACES = 6


class TaskKey(NamedTuple):
    task: str
    scorer: str | None


@dataclass(frozen=True)
class Series:
    """`bar` is the policy's pass rate for this task, if it names one."""

    grading: TaskRequirement
    bar: Fraction | None
    runs: Sequence[PooledRun]

    @cached_property
    def counted(self) -> list[PooledRun]:
        return [each for each in self.runs if not each.left_out]

    @cached_property
    def graded(self) -> list[Graded]:
        return [one for each in self.counted for one in each.graded]

    @cached_property
    def by_item(self) -> dict[str, list[Graded]]:
        """Every item that a run planned, even if none of its results counts."""
        items: dict[str, list[Graded]] = {
            item.id: [] for each in self.counted for item in each.run.results.items
        }
        for one in self.graded:
            items[one.item.id].append(one)
        return items

    @property
    def pass_score(self) -> str | None:
        return None if self.grading.pass_score is None else str(self.grading.pass_score)


def by_task(runs: Iterable[TaskRun]) -> dict[TaskKey, list[TaskRun]]:
    found: dict[TaskKey, list[TaskRun]] = {}
    for run in runs:
        found.setdefault(TaskKey(run.results.task, run.results.scorer), []).append(run)
    return {key: found[key] for key in in_order(found)}


def in_order(keys: Iterable[TaskKey]) -> list[TaskKey]:
    return sorted(keys, key=lambda key: (key.task, key.scorer or ""))


def series_of(
    reading: TrustedReading, key: TaskKey, runs: Sequence[TaskRun], beside: Sequence[TaskRun] = ()
) -> Series:
    """Grade by the policy's threshold, or else by the highest that these runs were imported with.

    Runs `beside` them share in that choice, so that two builds are held to one threshold.
    """
    policy = reading.policy
    fitting = [
        each for each in policy.tasks if each.task == key.task and each.scorer in (None, key.scorer)
    ]
    required = min(fitting, key=lambda each: (not each.scorer, bool(each.by)), default=None)
    grading = _for_grading(key, required)
    if grading.pass_score is None:
        used = (run.results.threshold for run in (*runs, *beside))
        grading = grading._replace(pass_score=max((t for t in used if t is not None), default=None))
    weighed = [weigh(_as_ended(run), grading, policy, reading.view.at) for run in runs]
    # These flaws keep a run from meeting a requirement, but take nothing from its results.
    harmless = ("unplanned", "skips", "no-threshold")
    weighed = [w._replace(flaws=[f for f in w.flaws if f not in harmless]) for w in weighed]
    counted = count_once(weighed, grading, policy, drops_harmless=False)
    return Series(grading, required.pass_rate if required else None, counted)


def counts_of(graded: Sequence[Graded]) -> CountsJson:
    grades = Counter(each.grade for each in graded)
    scores = [each.item.score for each in graded if each.item.score is not None]
    return {
        "passed": grades["pass"],
        "failed": grades["fail"] + grades["edited"],
        "errors": grades["error"] + grades["missing"],
        "skipped": grades["skipped"],
        "ungraded": grades["unknown"],
        "counted": len(graded),
        "meanScore": rounded(fsum(scores) / len(scores)) if scores else None,
    }


def rounded(number: float | Fraction) -> float:
    return round(float(number), _PLACES) + 0.0  # adding zero drops the sign of -0.0


def _for_grading(key: TaskKey, required: TaskRequirement | None) -> TaskRequirement:
    """Keep what says whose runs count and what a pass is. Age and size hide no run here."""
    return TaskRequirement(
        task=key.task,
        scorer=key.scorer,
        pass_rate=required.pass_rate if required else Fraction(1),
        pass_score=required.pass_score if required else None,
        confidence=None,
        min_items=0,
        total_items=0,
        questions=None,
        must_pass=(),
        may_skip=required.may_skip if required else (),
        by=required.by if required else None,
        max_age=FOREVER,
        planned=False,
        allows_edits=bool(required and required.allows_edits),
    )


def _as_ended(run: TaskRun) -> TaskRun:
    """Receipts outside any campaign are a finished run if they report on every check."""
    results = run.results
    is_full = results.are_checks and all(item.outcome != "missing" for item in results.items)
    return replace(run, reached_its_end=True) if is_full else run
