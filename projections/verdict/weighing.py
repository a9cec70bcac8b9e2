"""One run under one requirement: which of its items pass, and whether it is whole."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import Literal, NamedTuple

from ...ledger.format.times import millis
from ..campaigns.task_results import ItemResult, TaskResults
from ..evidence.policy import Policy
from ..evidence.policy_requirements import TaskRequirement, any_matches
from .forms import Flaw
from .pooling import Tally
from .runs import TaskRun

# `unknown` has a result that the requirement's threshold cannot be applied to.
Grade = Literal["pass", "fail", "edited", "unknown", "error", "skipped", "missing"]

_RIGHT = Fraction(1)
_FAILED: tuple[Grade, ...] = ("fail", "edited")


class Graded(NamedTuple):
    item: ItemResult
    grade: Grade


class WeighedRun(NamedTuple):
    """`graded` leaves out the skips that the requirement allows."""

    run: TaskRun
    graded: Sequence[Graded]
    flaws: Sequence[Flaw]

    @property
    def is_whole(self) -> bool:
        return not self.flaws

    @property
    def is_only_corrected(self) -> bool:
        return list(self.flaws) == ["corrected"]

    @property
    def has_only_errors(self) -> bool:
        """A lone item's error says nothing of the service behind it."""
        return len(self.graded) > 1 and all(each.grade == "error" for each in self.graded)

    def items_that_count(self) -> list[Graded]:
        """In a whole run every planned item counts, and in any other those that were scored.

        A correction must clear nothing, so it does not excuse a finished run's errors.
        """
        if self.is_whole or self.is_only_corrected:
            return list(self.graded)
        return [each for each in self.graded if each.grade in ("pass", "unknown", *_FAILED)]


def tally_of(graded: Sequence[Graded]) -> Tally:
    """Only a run that is not whole has unknown grades. It harms by what is certain."""
    return Tally(sum(each.grade in ("pass", "unknown") for each in graded), len(graded))


def weigh(run: TaskRun, requirement: TaskRequirement, policy: Policy, now: str) -> WeighedRun:
    graded = [
        Graded(item, grade(item, run.results, requirement))
        for item in run.results.items
        if not _is_excused(item, requirement)
    ]
    flaws = [
        *_flaws_of_run(run, requirement, policy, now),
        *_flaws_of_items(run, graded, requirement),
    ]
    return WeighedRun(run, graded, flaws)


def without_outages(
    weighed: Sequence[WeighedRun], counts: Callable[[TaskRun], bool]
) -> list[WeighedRun]:
    """Some tools stop at an outage, and others go on to give every item an error.

    A build that crashes on everything looks the same, until a later run has results.
    """
    working = (each for each in weighed if each.is_whole and not each.has_only_errors)
    last = max((each.run.ran_at for each in working if counts(each.run)), default="")
    return [
        each._replace(flaws=[*each.flaws, "outage"])
        if each.has_only_errors and each.run.reached_its_end and each.run.ran_at < last
        else each
        for each in weighed
    ]


def grade(item: ItemResult, results: TaskResults, requirement: TaskRequirement) -> Grade:
    found = _against_threshold(item, results.threshold, requirement.pass_score)
    return "edited" if found == "pass" and item.edited and not requirement.allows_edits else found


def _against_threshold(item: ItemResult, used: Fraction | None, wanted: Fraction | None) -> Grade:
    """`used` is the assessor's threshold, which never stands in for the reader's."""
    if item.outcome in ("error", "skipped", "missing"):
        return item.outcome
    if wanted is not None and item.score is not None:
        return "pass" if item.score >= wanted else "fail"
    if item.outcome != "pass":
        return "fail" if item.outcome == "fail" else "unknown"
    if wanted is None:
        return "pass" if used is None else "unknown"
    return "pass" if (_RIGHT if used is None else used) >= wanted else "unknown"


def _is_excused(item: ItemResult, requirement: TaskRequirement) -> bool:
    return (
        item.outcome == "skipped"
        and any_matches(requirement.may_skip, item.id)
        and not any_matches(requirement.must_pass, item.id)
    )


def _flaws_of_run(
    run: TaskRun, requirement: TaskRequirement, policy: Policy, now: str
) -> Iterator[Flaw]:
    if not run.reached_its_end:
        yield "broke-off"
    if run.is_in_doubt:
        yield "corrected"
    if not run.is_of_this_version:
        yield "other-version"
    if run.ran_at > now:
        yield "future"
    if millis(now) - millis(run.ran_at) >= requirement.max_age:
        yield "backdated"
    if any(receipt.payload["source"] not in policy.scoring_sources for receipt in run.receipts):
        yield "source"
    if (requirement.planned or policy.requires_planned_runs) and not run.was_planned:
        yield "unplanned"


def _flaws_of_items(
    run: TaskRun, graded: Sequence[Graded], requirement: TaskRequirement
) -> Iterator[Flaw]:
    results, grades = run.results, {each.grade for each in graded}
    ids = {item.id for item in results.items}
    if not graded or (results.are_checks and requirement.scorer):
        yield "no-items"
    # A log that broke off does not show all its questions.
    if run.reached_its_end and requirement.questions not in (None, results.questions):
        yield "questions"
    if len(ids) < requirement.min_items:
        yield "too-few"
    if "skipped" in grades:
        yield "skips"
    if "unknown" in grades:
        yield "no-threshold"
    # Or dropping the very items that matter most would meet the requirement.
    if not all(any(map(pattern.matches, ids)) for pattern in requirement.must_pass):
        yield "must-pass-absent"
