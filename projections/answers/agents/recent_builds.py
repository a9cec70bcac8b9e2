"""A stretch of an agent's history. Only its builds' results are read, however many there are."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from ....ledger.log.views import View
from ....ledger.proofs.streams import subject_stream
from ...evidence.builds import date_of, signs_of_runs
from ...evidence.policy import Policy
from ...verdict.forms import RequirementJson
from ..changes.forms import BuildHistoryJson, BuildTaskJson
from ..changes.history import GradedBuild, build_json
from ..changes.reading import Build, TrustedReading
from ..changes.series import TaskKey, by_task, in_order, series_of

_LAST = "~"  # sorts after every time


class BuildRate(NamedTuple):
    """`place` is the build's index in the stretch."""

    place: int
    passed: int
    counted: int
    is_below_bar: bool


class TaskTrend(NamedTuple):
    key: TaskKey
    bar: Fraction | None
    rates: Sequence[BuildRate]


@dataclass(frozen=True)
class Stretch:
    """Some builds, oldest first. `previous` ran just before them, and `newer` builds after."""

    graded: Sequence[GradedBuild]
    builds: Sequence[BuildHistoryJson]
    previous: Build | None
    newer: int

    def trends(self, requirements: Sequence[RequirementJson]) -> list[TaskTrend]:
        """Those with a bar come first. Only the verdict knows a profile's bar."""
        of_profile = {each["task"]: each["passRate"] for each in requirements if not each["pool"]}
        found: dict[TaskKey, list[tuple[int, BuildTaskJson]]] = {}
        for place, build in enumerate(self.builds):
            for task in (each for each in build["tasks"] if each["rate"] is not None):
                found.setdefault(TaskKey(task["task"], task["scorer"]), []).append((place, task))
        trends = []
        for key in in_order(found):
            written = found[key][-1][1]["passRate"] or of_profile.get(key.task)
            bar = Fraction(written) if written else None
            trends.append(TaskTrend(key, bar, [_rate(*each, bar) for each in found[key]]))
        return sorted(trends, key=lambda trend: trend.bar is None)


class BuildOrder:
    """An agent's builds in the order that they first ran, by the records of its subjects alone."""

    def __init__(self, view: View, agent: str, policy: Policy) -> None:
        self._policy = policy
        builds = TrustedReading(view, policy).builds(agent)
        self._times = {build: self._first_ran(view, build) for build in builds}
        self.builds = sorted(builds, key=self._times.__getitem__)

    def first_ran(self, place: int) -> str:
        return self._times[self.builds[place]]

    def place_of(self, subject: str) -> int | None:
        return next((n for n, each in enumerate(self.builds) if subject in each.subjects), None)

    def needs(self, view: View, places: range) -> Iterator[str]:
        builds = [self.builds[place] for place in places]
        wanted = {subject_stream(subject) for build in builds for subject in build.subjects}
        yield from wanted
        if wanted <= view.streams.keys():
            yield from TrustedReading(view, self._policy).result_streams(builds)

    def stretch(self, view: View, places: range) -> Stretch:
        reading = TrustedReading(view, self._policy)
        graded = [
            GradedBuild(build, {k: series_of(reading, k, of) for k, of in by_task(runs).items()})
            for build, runs in reading.runs([self.builds[place] for place in places]).items()
        ]
        return Stretch(
            graded,
            [build_json(reading, each) for each in graded],
            self.builds[places.start - 1] if places.start else None,
            newer=len(self.builds) - places.stop,
        )

    def _first_ran(self, view: View, build: Build) -> str:
        runs = signs_of_runs(view, build.subjects, self._policy.trusts, _LAST)
        return min(map(date_of, runs), default=_LAST)


def _rate(place: int, task: BuildTaskJson, bar: Fraction | None) -> BuildRate:
    passed, counted = task["passed"], task["counted"]
    return BuildRate(place, passed, counted, bar is not None and passed < bar * counted)
