"""Two builds compared, task by task and item by item. Every change is new minus old."""

from collections.abc import Iterator, Sequence
from typing import cast

from ....ledger.format.canonical import digest
from ....ledger.format.errors import RefusedError
from ....ledger.log.views import Needs, View
from ....ledger.proofs.streams import agent_stream, subject_stream
from ...evidence.builds import build_name, manifests_of_build
from ...evidence.documents import find_manifest
from ...evidence.policy import Policy
from ...evidence.results import Result
from ...evidence.subjects import Subject
from ...verdict.runs import TaskRun
from .forms import DiffJson, ItemChange, Movement, SideJson, TaskDiffJson
from .pairing import Pairing
from .reading import Build, TrustedReading, nobody_counts
from .series import Series, TaskKey, by_task, counts_of, in_order, series_of
from .stratified import Tested, breaks_to_notice, compare, significant

DIFF_RESULT = "kya-ledger.diff-result/v1"


class Diff(Result):
    """What changed from one build to another. `members` is `json`, typed."""

    @property
    def members(self) -> DiffJson:
        return cast(DiffJson, self.json)

    @property
    def regression(self) -> bool:
        """Whether a task is worse, or the new build lacks one."""
        return self.members["regression"]

    @property
    def tasks(self) -> list[TaskDiffJson]:
        return self.members["tasks"]


def diff_needs(old: Subject, new: Subject, policy: Policy | None) -> Needs:
    """Only these two builds' results are read, however many the agent has."""

    def needs(view: View) -> Iterator[str]:
        wanted = {*_streams_of(view, old), *_streams_of(view, new)}
        yield from wanted
        if wanted <= view.streams.keys():
            reading = TrustedReading(view, policy)
            try:
                yield from reading.result_streams([_meant(reading, old), _meant(reading, new)])
            except RefusedError:  # `diff_of` says so, once the pin has been checked and advanced
                return

    return needs


def diff_of(view: View, old: Subject, new: Subject, policy: Policy | None) -> Diff:
    reading = TrustedReading(view, policy)
    before, after = _meant(reading, old), _meant(reading, new)
    reading.require_policy_fits([before.agent, after.agent])
    if before == after:
        raise RefusedError(f"both names mean the build {before.name}; give two different builds")
    versions = (Subject(agent=each.agent, version=each.version) for each in (before, after))
    reading.only_subjects = [name for each in versions for name in each.candidates(view)]
    runs = reading.runs([before, after])
    pairings = _pairings(reading, runs[before], runs[after])
    # Or every task would be new, and nothing could be worse.
    if not any(each.old.counted for each in pairings.values()):
        raise nobody_counts(before.name, reading.set_aside())
    tests = {key: compare(list(each.strata.values())) for key, each in pairings.items()}
    moved, informative = significant(tests), sum(each.informative for each in tests.values())
    tasks = [
        _task_json(key, pairings[key], test, key in moved, informative - test.informative)
        for key, test in tests.items()
    ]
    members: DiffJson = {
        **reading.stamp(DIFF_RESULT),
        "old": reading.named(before),
        "new": reading.named(after),
        "regression": any(map(has_regressed, tasks)),
        "tasks": tasks,
    }
    return Diff(dict(members))


def has_regressed(task: TaskDiffJson) -> bool:
    return task["verdict"] == "worse" or task["lacks"] is not None


def _streams_of(view: View, subject: Subject) -> Iterator[str]:
    """Ask for every subject of the version, and for those that are one build with any of them."""
    if subject.digest:
        yield (stream := subject_stream(subject.digest))
        known = stream in view.streams and find_manifest(view, subject.digest)
        if not (manifest := subject.manifest or known):
            return
        subject = Subject(agent=manifest["agent"]["id"], version=manifest["agent"]["version"])
    if not (subject.agent and subject.version):
        yield from subject.needs(view)
        return
    yield (stream := agent_stream(subject.agent))
    for each in subject.candidates(view).values() if stream in view.streams else ():
        yield from map(subject_stream, manifests_of_build(view, each.claimed))


def _meant(reading: TrustedReading, subject: Subject) -> Build:
    view, policy = reading.view, reading.policy
    if subject.version:
        subject.require_one_build(view, policy)
    manifest = subject.ran_last(view, policy, view.at)
    wanted = digest(manifest)
    for build in reading.builds(manifest["agent"]["id"]):
        if wanted in build.subjects:
            return build
    raise nobody_counts(build_name(manifest), reading.set_aside())


def _pairings(
    reading: TrustedReading, old_runs: Sequence[TaskRun], new_runs: Sequence[TaskRun]
) -> dict[TaskKey, Pairing]:
    old, new = by_task(old_runs), by_task(new_runs)
    pairings = {}
    for key in in_order(old.keys() | new.keys()):
        before, after = old.get(key, []), new.get(key, [])
        pairing = Pairing(
            series_of(reading, key, before, after), series_of(reading, key, after, before)
        )
        if pairing.old.graded or pairing.new.counted:
            pairings[key] = pairing
    return pairings


def _task_json(
    key: TaskKey, pairing: Pairing, test: Tested, has_moved: bool, other_tests: int
) -> TaskDiffJson:
    items, strata = list(pairing.changed_items()), list(pairing.strata.values())
    verdict: Movement = "unclear"
    if has_moved and test.has_fallen:
        verdict = "worse"
    elif has_moved and not pairing.lacks:  # runs that are not usable can only harm
        verdict = "better"

    def listed(change: ItemChange) -> list[str]:
        return [each["id"] for each in items if each["change"] == change]

    is_open = not has_moved and not pairing.is_by_score
    return {
        "task": key.task,
        "scorer": key.scorer,
        "verdict": verdict,
        "lacks": pairing.lacks,
        "basis": "scores" if pairing.is_by_score else "passes",
        "passScore": pairing.new.pass_score,
        "shared": len(strata),
        "old": _side_json(pairing.old),
        "new": _side_json(pairing.new),
        "rate": pairing.rate(),
        "p": test.p if strata else None,
        "wouldNotice": breaks_to_notice(strata, other_tests) if is_open else None,
        "questionsChanged": pairing.questions_changed,
        "regressed": listed("regressed"),
        "fixed": listed("fixed"),
        "flaky": listed("flaky"),
        "failing": listed("failing"),
        "unscored": listed("unscored"),
        "added": listed("added"),
        "removed": listed("removed"),
        "items": items,
    }


def _side_json(series: Series) -> SideJson:
    flawed = sum(not each.weighed.is_whole for each in series.counted)
    return {**counts_of(series.graded), "runs": len(series.counted), "flawedRuns": flawed}
