"""What a build was tested on, item by item. The grades are those that its verdict counts."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ....ledger.records.kya import Manifest
from ...evidence.policy_requirements import TaskRequirement
from ...verdict.case import Case
from ...verdict.counting import PooledRun
from ...verdict.pool import Pool
from ...verdict.runs import TaskRun
from ...verdict.weighing import Grade, Graded, grade
from ..changes.history import GradedBuild
from .forms import TestedRun, TestedTask, UnpassedItem

_ORDER: tuple[Grade, ...] = ("pass", "fail", "edited", "error", "missing", "skipped", "unknown")


class _GradedRun(NamedTuple):
    run: TaskRun
    every: Sequence[Graded]
    counted: Sequence[Graded]


def tested_tasks(case: Case) -> list[TestedTask]:
    """The required tasks come first, in the order of the verdict's requirements."""
    manifests = {**case.agent, case.subject: case.manifest}
    pooled = {id(each.run) for pool in case.pools for each in pool.runs}
    rest = [run for run in case.runs if id(run) not in pooled]
    tasks = [_of_pool(pool, manifests) for pool in case.pools]
    if case.profile:
        name, planned = case.profile.profile["id"], case.selected_attempt
        assessed = [run for run in rest if planned and run.event is planned.attempt.ending]
        names = {name, *(run.results.task for run in assessed)}
        ours = [run for run in rest if run.results.task in names and not run.results.are_checks]
        rest = [run for run in rest if run.results.task not in names]
        if ours:  # a profile is judged by one run
            runs = [_as_recorded(run, counts=any(run is each for each in assessed)) for run in ours]
            tasks.append(_task(name, None, runs, manifests, required=True))
    return [*tasks, *_not_required(rest, manifests)]


def tasks_of_history(graded: GradedBuild, manifests: Mapping[str, Manifest]) -> list[TestedTask]:
    """For a build whose runs are too old for any verdict to count."""
    return [
        _task(
            *key, _graded(series.runs, series.grading), manifests, required=series.bar is not None
        )
        for key, series in graded.tasks.items()
    ]


def cut_to(task: TestedTask, limit: int) -> TestedTask:
    return {
        **task,
        "notPassed": task["notPassed"][:limit],
        "notCounted": task["notCounted"][:limit],
    }


def _of_pool(pool: Pool, manifests: Mapping[str, Manifest]) -> TestedTask:
    asked, runs = pool.requirement, _graded(pool.runs, pool.requirement)
    only_scorer = pool.scorers[0] if len(pool.scorers) == 1 else None
    return _task(asked.task, asked.scorer or only_scorer or None, runs, manifests, required=True)


def _graded(runs: Sequence[PooledRun], asked: TaskRequirement) -> list[_GradedRun]:
    return [
        _GradedRun(
            each.run,
            [Graded(item, grade(item, each.run.results, asked)) for item in each.run.results.items],
            [] if each.left_out else each.graded,
        )
        for each in runs
        if each.left_out != "repeat"
    ]


def _not_required(
    runs: Iterable[TaskRun], manifests: Mapping[str, Manifest]
) -> Iterator[TestedTask]:
    by_task: dict[tuple[str, str], dict[str, TaskRun]] = {}
    for run in runs:
        by_task.setdefault((run.results.task, run.results.scorer or ""), {})[run.identity] = run
    for (task, scorer), distinct in sorted(by_task.items()):
        graded = [_as_recorded(run, counts=True) for run in distinct.values()]
        yield _task(task, scorer or None, graded, manifests, required=False)


def _as_recorded(run: TaskRun, *, counts: bool) -> _GradedRun:
    every = [
        Graded(item, "unknown" if item.outcome == "scored" else item.outcome)
        for item in run.results.items
    ]
    return _GradedRun(run, every, every if counts else [])


def _task(
    task: str,
    scorer: str | None,
    runs: Sequence[_GradedRun],
    manifests: Mapping[str, Manifest],
    *,
    required: bool,
) -> TestedTask:
    runs = sorted(runs, key=lambda each: (each.run.ran_at, each.run.event.seq))
    counted = Counter((one.item.id, one.grade) for each in runs for one in each.counted)
    every = Counter((one.item.id, one.grade) for each in runs for one in each.every)
    not_passed, not_counted = _unpassed(counted), _unpassed(every - counted)
    return {
        "task": task,
        "scorer": scorer,
        "required": required,
        "items": len({name for name, _ in counted or every}),
        "outcomes": _in_order(Counter(outcome for _, outcome in counted.elements())),
        "runs": [_run(each, manifests) for each in runs],
        "notPassed": not_passed,
        "itemsNotPassed": len(not_passed),
        "notCounted": not_counted,
        "itemsNotCounted": len(not_counted),
    }


def _run(graded: _GradedRun, manifests: Mapping[str, Manifest]) -> TestedRun:
    event = graded.run.event
    system = manifests[event.payload["subjectDigest"]]["system"]
    return {
        "seq": event.seq,
        "campaign": event.payload.get("campaign"),
        "ranAt": graded.run.ran_at,
        "key": event.key_id,
        "model": system["model"],
        "harness": system["harness"],
        "outcomes": _in_order(Counter(one.grade for one in graded.every)),
        "counts": bool(graded.counted),
    }


def _unpassed(results: Counter[tuple[str, Grade]]) -> list[UnpassedItem]:
    """Return the items that did not always pass. Those that missed most often come first."""
    missed: Counter[str] = Counter()
    for (name, outcome), number in results.items():
        if outcome not in ("pass", "unknown"):
            missed[name] += number
    return [
        {"id": name, "outcomes": _in_order({each: results[name, each] for each in _ORDER})}
        for name in sorted(missed, key=lambda name: (-missed[name], name))
    ]


def _in_order(outcomes: Mapping[Grade, int]) -> dict[Grade, int]:
    return {each: outcomes[each] for each in _ORDER if outcomes.get(each)}
