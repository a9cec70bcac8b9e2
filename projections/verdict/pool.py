"""The pooled rule: one requirement, over every run of a build's task.

1. A run is whole if it reached its end and meets the requirement's conditions. Every planned item
   of it counts, and an error or a missing item is no pass. One in which every item is an error
   counts so too, but only until a later whole run has results: then it was an outage.
2. Any other run can only harm. It counts with the items that it scored, if those fall short.
3. With no whole run the requirement is `absent`.
4. It is `unmet` if the pooled rate is below the bar, or an item that must pass did not.
5. It is also `unmet` if the newest runs lie more than three standard errors below the bar.
6. With a `confidence`, it is `undecided` until the evidence reaches that.
7. It is `absent` if a test that a run left without a result has one in no other, or if the runs
   together have fewer items than `total_items`.
8. Otherwise it is `met`.
"""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cached_property
from itertools import accumulate

from ...ledger.format.times import later, millis
from ..evidence.policy import Policy
from ..evidence.policy_requirements import TaskRequirement, any_matches
from .counting import PooledRun, count_once, exclusion
from .forms import Cause, Status
from .parts import Parts
from .pooling import NOTHING, CountedRun, Tally, collapse, evidence_for, is_confident, pooled
from .runs import TaskRun
from .weighing import weigh


class Pool:
    """`runs` are those of the requirement's task, scorer and age, in the order that they ran."""

    def __init__(
        self, requirement: TaskRequirement, runs: Iterable[TaskRun], policy: Policy, now: str
    ) -> None:
        self.requirement = requirement
        self.other_sets = _other_sets(requirement, policy)
        own = (run for run in runs if run.results.questions not in self.other_sets)
        of_task = [run for run in own if _is_of_task(run, requirement, now)]
        taken = (run.results for run in of_task if not exclusion(run, requirement, policy))
        self.scorers = sorted({each.scorer or "" for each in taken if not each.are_checks})
        self.is_ambiguous = not requirement.scorer and len(self.scorers) > 1
        chosen = [] if self.is_ambiguous else _of_scorer(of_task, requirement.scorer)
        chosen.sort(key=lambda run: (run.ran_at, run.identity, run.event.seq))
        weighed = [weigh(run, requirement, policy, now) for run in chosen]
        self.runs = count_once(weighed, requirement, policy, drops_harmless=True)  # 2
        self.counted = [each for each in self.runs if not each.left_out]
        self.tally = pooled(each.tally for each in self.counted)
        self.parts = Parts(self.runs, requirement)

    @cached_property
    def outcome(self) -> tuple[Status, Cause | None]:
        bar, confidence = self.requirement.pass_rate, self.requirement.confidence
        if self.is_ambiguous:
            return "absent", "several-scorers"
        if not any(each.weighed.is_whole for each in self.counted):  # 3
            return "absent", "no-whole-run" if self.runs else "no-run"
        if self.must_pass_failures:  # 4
            return "unmet", "must-pass"
        if self.tally.shortfall(bar) > 0:
            return "unmet", "rate"
        if self.collapse:  # 5
            return "unmet", "collapse"
        if confidence and not is_confident(self.least_convincing, bar, confidence):  # 6
            return "undecided", "confidence"
        if self.parts.unfinished:  # 7
            return "absent", "unfinished"
        if self.parts.are_too_few:
            return "absent", "total-items"
        return "met", None

    @property
    def fell_short(self) -> bool:
        """Whether its runs speak against the build. To have none that is whole does not."""
        status, cause = self.outcome
        return status == "unmet" or (cause == "no-whole-run" and any(self.harmful_runs()))

    @cached_property
    def least_convincing(self) -> Tally:
        """Leaving out results that were only just good enough must not add to the evidence.

        A correction leaves out a run, and a broken retry's original leaves out the retry's rest.
        They are put back worst first, as far as they lessen it.
        """
        left_out = (each for each in self.runs if each.left_out == "harmless" and each.graded)
        spared = [e.tally for e in left_out if e.is_remainder or e.weighed.is_only_corrected]
        spared.sort(key=lambda tally: (Fraction(tally.passed, tally.counted), tally.counted))
        tallies = accumulate(spared, Tally.plus, initial=self.tally)
        return min(tallies, key=lambda tally: evidence_for(tally, self.requirement.pass_rate))

    @cached_property
    def collapse(self) -> Tally | None:
        in_order = sorted(self.counted, key=lambda each: each.held_until)
        runs = [CountedRun(each.tally, each.weighed.is_whole) for each in in_order]
        return collapse(runs, self.requirement.pass_rate)

    @cached_property
    def must_pass_failures(self) -> list[str]:
        """One failure in any run is a no, even in a run that is otherwise harmless."""
        patterns = self.requirement.must_pass
        runs = (each for each in self.runs if each.left_out in (None, "harmless", "repeat"))
        graded = (item for each in runs if patterns for item in each.weighed.items_that_count())
        failed = {each.item.id for each in graded if each.grade not in ("pass", "unknown")}
        return sorted(name for name in failed if any_matches(patterns, name))

    def harmful_runs(self) -> Iterator[PooledRun]:
        """Yield each run that by itself falls short, or fails an item that must pass."""
        critical = set(self.must_pass_failures)
        for each in self.runs:
            if each.left_out in (None, "harmless") and (
                each.tally.shortfall(self.requirement.pass_rate) > 0
                or any(one.item.id in critical and one.grade != "pass" for one in each.graded)
            ):
                yield each

    def took_a_rerun(self) -> bool:
        """Whether the runs up to some earlier one fell short."""
        so_far = NOTHING
        for each in self.counted[:-1]:
            so_far = so_far.plus(each.tally)
            if so_far.shortfall(self.requirement.pass_rate) > 0:
                return True
        return False

    def met_until(self) -> str:
        """Return when so many runs have aged out that a requirement which is met no longer is."""
        bar, confidence = self.requirement.pass_rate, self.requirement.confidence
        left, whole = self.tally, sum(each.weighed.is_whole for each in self.counted)
        for each in self.counted:
            left = left.plus(Tally(-each.tally.passed, -each.tally.counted, -1))
            whole -= each.weighed.is_whole
            is_short = not whole or left.shortfall(bar) > 0
            if is_short or (confidence and not is_confident(left, bar, confidence)):
                break
        return later(
            min([each.run.ran_at, *self.parts.times_relied_on()]), self.requirement.max_age
        )


def _other_sets(requirement: TaskRequirement, policy: Policy) -> set[str | None]:
    """Return the task's other sets of questions, whose runs have requirements of their own."""
    task = requirement.task, requirement.scorer, requirement.by
    sets = {each.questions for each in policy.tasks if (each.task, each.scorer, each.by) == task}
    return sets - {requirement.questions, None} if requirement.questions else set()


def _is_of_task(run: TaskRun, requirement: TaskRequirement, now: str) -> bool:
    is_recent = millis(now) - millis(run.ages_from) < requirement.max_age
    return is_recent and run.results.task == requirement.task


def _of_scorer(runs: Iterable[TaskRun], scorer: str | None) -> list[TaskRun]:
    """A run without item results names no scorer, and may have failed any.

    Nor need a run in which every item crashed show its scorers. It counts once for each.
    """
    by_record: dict[str, list[TaskRun]] = {}
    for run in runs:
        by_record.setdefault(run.event.record_digest, []).append(run)
    chosen: list[TaskRun] = []
    for views in by_record.values():
        own = [r for r in views if scorer in (None, r.results.scorer) or r.results.are_checks]
        items = (item for run in views for item in run.results.items)
        chosen += own or (views[:1] if all(item.outcome == "error" for item in items) else [])
    return chosen
