"""An agent over time: each build's tasks, runs and incidents, and one item's record."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import takewhile
from math import comb
from typing import cast

from ....ledger.format.errors import RefusedError
from ....ledger.log.views import Needs, View
from ...evidence.builds import manifests_of
from ...evidence.policy import Policy
from ...evidence.results import Result
from ...evidence.subjects import Subject
from ...verdict.counting import PooledRun
from ...verdict.weighing import Graded
from .forms import (
    BuildHistoryJson,
    BuildTaskJson,
    HistoryJson,
    ItemHistoryJson,
    ItemInBuildJson,
    TaskRunJson,
)
from .reading import Build, TrustedReading, nobody_counts
from .series import Series, TaskKey, by_task, counts_of, in_order, rounded, series_of

HISTORY_RESULT = "kya-ledger.history-result/v1"
_MOST_TRIES = 10


class AgentHistory(Result):
    """An agent's builds, in the order that they first ran. `members` is `json`, typed."""

    @property
    def members(self) -> HistoryJson:
        return cast(HistoryJson, self.json)

    @property
    def builds(self) -> list[BuildHistoryJson]:
        return self.members["builds"]


@dataclass(frozen=True)
class GradedBuild:
    build: Build
    tasks: Mapping[TaskKey, Series]

    @property
    def times(self) -> list[str]:
        return sorted(each.run.ran_at for series in self.tasks.values() for each in series.runs)


def history_needs(agent: str, policy: Policy | None) -> Needs:
    def needs(view: View) -> Iterator[str]:
        wanted = set(Subject(agent=agent).needs(view))
        yield from wanted
        if wanted <= view.streams.keys():
            reading = TrustedReading(view, policy)
            yield from reading.result_streams(reading.builds(agent))

    return needs


def history_of(
    view: View,
    agent: str,
    policy: Policy | None,
    *,
    version: str | None = None,
    task: str | None = None,
    item: str | None = None,
) -> AgentHistory:
    reading = TrustedReading(view, policy)
    reading.require_policy_fits([agent])
    builds = graded_builds(reading, agent, version)
    if not builds:
        raise nobody_counts(f"{agent}@{version}" if version else agent, reading)
    if task is not None:
        builds = _only_task(builds, task)
    members: HistoryJson = {
        **reading.stamp(HISTORY_RESULT),
        "agent": agent,
        "builds": [build_json(reading, each) for each in builds],
        "items": [] if item is None else _item_json(builds, item),
    }
    return AgentHistory(dict(members))


def graded_builds(
    reading: TrustedReading, agent: str, version: str | None = None
) -> list[GradedBuild]:
    """Builds that never ran come last."""
    if not manifests_of(reading.view, agent):
        raise RefusedError(
            f"unknown subject: {agent} is no agent at this head; see `kya log --type manifest`"
        )
    wanted = [each for each in reading.builds(agent) if version in (None, each.version)]
    graded = [
        GradedBuild(build, {key: series_of(reading, key, of) for key, of in by_task(runs).items()})
        for build, runs in reading.runs(wanted).items()
    ]
    return sorted(graded, key=lambda each: (not each.tasks, each.times[:1]))


def build_json(reading: TrustedReading, graded: GradedBuild) -> BuildHistoryJson:
    return {
        **reading.named(graded.build),
        "firstRanAt": min(graded.times, default=None),
        "lastRanAt": max(graded.times, default=None),
        "tasks": [_task_json(reading, key, series) for key, series in graded.tasks.items()],
        "incidents": reading.incidents(graded.build),
    }


def run_json(reading: TrustedReading, each: PooledRun) -> TaskRunJson:
    return {
        **counts_of(each.graded),
        "seq": each.run.event.seq,
        "record": each.run.event.record_digest,
        "ranAt": each.run.ran_at,
        "signer": reading.signer(each.run.event.key_id),
        "questions": each.run.results.questions,
        "flaws": list(each.weighed.flaws),
        "leftOut": each.left_out,
    }


def pass_k(passed: int, tries: int) -> list[float]:
    """For each k, the share of all choices of k tries in which every one passed."""
    return [
        rounded(comb(passed, k) / comb(tries, k)) for k in range(1, min(tries, _MOST_TRIES) + 1)
    ]


def _task_json(reading: TrustedReading, key: TaskKey, series: Series) -> BuildTaskJson:
    counts = counts_of(series.graded)
    has_rate = counts["counted"] and not counts["ungraded"]
    return {
        **counts,
        "task": key.task,
        "scorer": key.scorer,
        "rate": rounded(counts["passed"] / counts["counted"]) if has_rate else None,
        "passRate": None if series.bar is None else str(series.bar),
        "passScore": series.pass_score,
        "runs": [run_json(reading, each) for each in series.runs],
    }


def _only_task(builds: Sequence[GradedBuild], task: str) -> list[GradedBuild]:
    if task not in (known := {key.task for each in builds for key in each.tasks}):
        raise _unknown("task", task, known)
    return [
        GradedBuild(each.build, {key: of for key, of in each.tasks.items() if key.task == task})
        for each in builds
    ]


def _item_json(builds: Sequence[GradedBuild], item: str) -> list[ItemHistoryJson]:
    found: dict[TaskKey, list[ItemInBuildJson]] = {}
    for each in builds:
        for key, series in each.tasks.items():
            if item in series.by_item:
                found.setdefault(key, []).append(_in_build(each.build, series.by_item[item]))
    if not found:
        known = {name for each in builds for of in each.tasks.values() for name in of.by_item}
        raise _unknown("item", item, known)
    return [_over_builds(item, key, found[key]) for key in in_order(found)]


def _in_build(build: Build, graded: Sequence[Graded]) -> ItemInBuildJson:
    counts = counts_of(graded)
    tries = 0 if counts["ungraded"] else counts["passed"] + counts["failed"]
    return {
        **counts,
        "build": build.name,
        "outcomes": [each.grade for each in graded],
        "passK": pass_k(counts["passed"], tries),
    }


def _over_builds(item: str, key: TaskKey, builds: list[ItemInBuildJson]) -> ItemHistoryJson:
    decided = [each for each in builds if each["passK"]]
    passed, failed = sum(b["passed"] for b in decided), sum(b["failed"] for b in decided)
    failing = list(takewhile(lambda each: not each["passed"], reversed(decided)))
    return {
        "id": item,
        "task": key.task,
        "scorer": key.scorer,
        "builds": builds,
        "passK": pass_k(passed, passed + failed),
        "failingSince": failing[-1]["build"] if failing else None,
    }


def _unknown(kind: str, name: str, known: set[str]) -> RefusedError:
    nearest = "".join(f"; did you mean {each}?" for each in get_close_matches(name, known, 1))
    return RefusedError(f"no run that counts has the {kind} {name}{nearest}")
