"""An agent over time: each build's tasks, runs and incidents, and one item's record."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import takewhile
from math import comb
from typing import NamedTuple, cast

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

    @property
    def order(self) -> tuple[bool, list[str]]:
        """Builds go by their first run, and those that never ran come last."""
        return not self.tasks, self.times[:1]


class Portion:
    """Some versions of an agent, in a view that holds their `history_needs`."""

    def __init__(
        self, view: View, agent: str, versions: Collection[str], policy: Policy | None
    ) -> None:
        self.reading = reading = TrustedReading(view, policy)
        manifests = manifests_of(view, agent).items()
        ours = (name for name, each in manifests if each.claimed["agent"]["version"] in versions)
        reading.only_subjects = list(ours)
        reading.require_policy_fits([agent])
        self.builds = [each for each in reading.builds(agent) if each.version in versions]

    def graded_builds(self) -> Iterator[GradedBuild]:
        reading = self.reading
        for build, runs in reading.runs(self.builds).items():
            tasks = {key: series_of(reading, key, of) for key, of in by_task(runs).items()}
            yield GradedBuild(build, tasks)


class _Listed(NamedTuple):
    """All that is kept of a build once its items are let go."""

    order: tuple[bool, list[str]]
    build: BuildHistoryJson
    item: dict[TaskKey, ItemInBuildJson]


def versions_of(view: View, agent: str) -> list[str]:
    if not (manifests := manifests_of(view, agent).values()):
        raise RefusedError(
            f"unknown subject: {agent} is no agent at this head; see `kya log --type manifest`"
        )
    return list(dict.fromkeys(each.claimed["agent"]["version"] for each in manifests))


def history_needs(agent: str, policy: Policy | None, versions: Collection[str]) -> Needs:
    def needs(view: View) -> Iterator[str]:
        wanted = set(Subject(agent=agent).needs(view))
        yield from wanted
        if wanted <= view.streams.keys():
            builds = (reading := TrustedReading(view, policy)).builds(agent)
            yield from reading.result_streams(each for each in builds if each.version in versions)

    return needs


def history_of(
    portions: Iterable[Portion], about: Subject, *, task: str | None, item: str | None
) -> AgentHistory:
    listed, tasks, items, set_aside = list[_Listed](), set[str](), set[str](), 0
    for portion in portions:
        set_aside += (reading := portion.reading).set_aside()
        for graded in portion.graded_builds():
            tasks.update(key.task for key in graded.tasks)
            shown = {key: of for key, of in graded.tasks.items() if task in (None, key.task)}
            found = {}
            for key, series in shown.items() if item is not None else ():
                items.update(series.by_item)
                if item in series.by_item:
                    found[key] = _in_build(graded.build, series.by_item[item])
            build = build_json(reading, GradedBuild(graded.build, shown))
            listed.append(_Listed(graded.order, build, found))
    if not listed:
        agent, version = about.agent, about.version
        raise nobody_counts(f"{agent}@{version}" if version else str(agent), set_aside)
    if task is not None and task not in tasks:
        raise _unknown("task", task, tasks)
    if item is not None and item not in items:
        raise _unknown("item", item, items)
    listed.sort(key=lambda each: each.order)
    members: HistoryJson = {
        **reading.stamp(HISTORY_RESULT),
        "setAside": set_aside,
        "agent": str(about.agent),
        "builds": [each.build for each in listed],
        "items": [] if item is None else _item_json(listed, item),
    }
    return AgentHistory(dict(members))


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


def _item_json(builds: Sequence[_Listed], item: str) -> list[ItemHistoryJson]:
    found: dict[TaskKey, list[ItemInBuildJson]] = {}
    for each in builds:
        for key, in_build in each.item.items():
            found.setdefault(key, []).append(in_build)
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
