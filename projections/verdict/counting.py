"""Which of a task's runs count, so that no run and no result counts twice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

from ..evidence.policy import Policy
from ..evidence.policy_requirements import TaskRequirement
from .forms import Exclusion
from .pooling import Tally
from .runs import TaskRun
from .weighing import Graded, WeighedRun, tally_of, without_outages


@dataclass(frozen=True)
class PooledRun:
    """`graded` holds the items that it counts with, or would.

    `held_until` is the place of the newest run that harms with its results: a retry that broke off
    in turn, or else itself. With `is_remainder`, it falls short only with what it copied.
    """

    weighed: WeighedRun
    graded: Sequence[Graded]
    left_out: Exclusion | None
    held_until: int
    is_remainder: bool = False

    @cached_property
    def tally(self) -> Tally:
        return tally_of(self.graded)

    @property
    def run(self) -> TaskRun:
        return self.weighed.run


def count_once(
    weighed: Sequence[WeighedRun],
    requirement: TaskRequirement,
    policy: Policy,
    *,
    drops_harmless: bool,
) -> list[PooledRun]:
    """Count each run, and each result that a retry copied, once. Whole runs come first.

    With `drops_harmless`, a run that is not whole counts only if it falls short of the bar.
    """
    bar = requirement.pass_rate
    weighed = without_outages(weighed, lambda run: not exclusion(run, requirement, policy))

    exclusions = [exclusion(each.run, requirement, policy) for each in weighed]
    copies: dict[str, list[int]] = {}
    for place, each in enumerate(weighed):
        if not exclusions[place]:
            copies.setdefault(each.run.identity, []).append(place)
    for places in (places for places in copies.values() if len(places) > 1):
        for place in sorted(places, key=lambda place: _precedence(weighed[place], bar))[1:]:
            exclusions[place] = "repeat"

    found: dict[int, PooledRun] = {}
    whole = {place for place, each in enumerate(weighed) if each.is_whole}
    first_in: dict[tuple[str, int, str | None], int] = {}
    for place in sorted(range(len(weighed)), key=lambda place: place not in whole):
        each, left_out = weighed[place], exclusions[place]
        graded = offered = each.items_that_count()
        harms = False
        if not left_out:
            graded = [one for one in offered if _execution(one) not in first_in]
            if drops_harmless and not each.is_whole:
                # It harms no less because the run that it copied from was imported too.
                copied = [(one, first_in.get(_execution(one))) for one in offered]
                broken = [(one, n) for one, n in copied if n is not None and n not in whole]
                harms = tally_of([*graded, *(one for one, _ in broken)]).shortfall(bar) > 0
                for source in {n for _, n in broken if harms}:
                    found[source] = replace(found[source], held_until=place)
                left_out = "harmless" if tally_of(graded).shortfall(bar) <= 0 else None
            elif offered and not graded:
                left_out = "repeat"
            if harms or not left_out:
                first_in |= {_execution(one): place for one in graded if one.item.execution}
        found[place] = PooledRun(each, graded, left_out, place, harms and bool(left_out))
    return [found[place] for place in range(len(weighed))]


def exclusion(run: TaskRun, requirement: TaskRequirement, policy: Policy) -> Exclusion | None:
    if run.event.record_digest in policy.waivers:
        return "waived"
    if any(receipt.payload["id"] in policy.revoked_receipts for receipt in run.receipts):
        return "revoked"
    by = requirement.by
    return "other-signer" if by and policy.roles[run.event.key_id] != by else None


def _precedence(copy: WeighedRun, bar: Fraction) -> tuple[bool, Fraction]:
    """Of one run's copies, take the worst that is whole. A correction excuses no bad one."""
    lacking = tally_of(copy.items_that_count()).shortfall(bar)
    return not (copy.is_whole or (copy.is_only_corrected and lacking > 0)), -lacking


def _execution(graded: Graded) -> tuple[str, int, str | None]:
    return graded.item.id, graded.item.epoch, graded.item.execution
