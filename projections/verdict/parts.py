"""Whether a task's runs, taken together, leave a part of it without results.

Shards, or unit and integration tests, run apart under one task's name. A whole run of one part
then says nothing of the others.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from ..evidence.policy_requirements import TaskRequirement
from .counting import PooledRun
from .forms import Flaw
from .weighing import Graded, WeighedRun

# A run with no other flaw lacks some results, and those that it has are sound.
_OF_SIZE: frozenset[Flaw] = frozenset({"broke-off", "too-few", "skips", "must-pass-absent"})
_NO_RESULT = ("error", "missing", "skipped")
_END_OF_A_GROUP = re.compile(r"\.|::")


class Parts:
    def __init__(self, runs: Sequence[PooledRun], requirement: TaskRequirement) -> None:
        self._runs = [each.weighed for each in runs if each.left_out in (None, "harmless")]
        self._least = requirement.total_items

    @property
    def unfinished(self) -> list[tuple[str, str]]:
        """The id and outcome of each test that one run left without a result, and none made up."""
        left = (graded for _, graded, done_at in self._left_open if not done_at)
        return sorted({(each.item.id, each.grade) for each in left})

    @property
    def items_done(self) -> int:
        return len(self._done_at)

    @property
    def are_too_few(self) -> bool:
        return self._least > 1 and self.items_done < self._least

    def times_relied_on(self) -> Iterator[str]:
        """With no part undone, yield the times of the runs whose ageing out would undo one."""
        yield from (at for run, _, at in self._left_open if at < run.run.ages_from)
        if self._least > 1:
            yield from sorted(self._done_at.values(), reverse=True)[self._least - 1 : self._least]

    @cached_property
    def _done_at(self) -> dict[str, str]:
        """When each item last had a result, counted against a whole run, or was rightly skipped."""
        found: dict[str, str] = {}
        for each in self._runs:
            if _OF_SIZE.issuperset(each.flaws):
                lacking = {graded.item.id for graded in _without_result(each)}
                done = (item.id for item in each.run.results.items if item.id not in lacking)
                found |= dict.fromkeys(done, each.run.ran_at)
        return found

    @cached_property
    def _groups_done_at(self) -> dict[str, str]:
        """The same for each package, file and class."""
        found: dict[str, str] = {}
        for name, at in sorted(self._done_at.items(), key=lambda each: each[1]):
            group = name[: name.find("::") + 2] if "::" in name else ""
            found |= {group[: end.start()]: at for end in _END_OF_A_GROUP.finditer(group)}
        return found

    @cached_property
    def _left_open(self) -> list[tuple[WeighedRun, Graded, str]]:
        """An eval may draw other items each time, so only tests are held to their ids."""
        return [
            (each, graded, self._made_up_at(each, graded))
            for each in self._runs
            if each.run.results.are_tests
            for graded in _without_result(each)
        ]

    def _made_up_at(self, run: WeighedRun, graded: Graded) -> str:
        """A file or class that does not load is one item, which its own tests later replace."""
        name = graded.item.id
        may_stand_in = graded.grade == "error" and not run.run.reached_its_end
        group = name.partition("::")[0] if may_stand_in else name
        return self._done_at.get(name) or self._groups_done_at.get(group, "")


def _without_result(run: WeighedRun) -> list[Graded]:
    """The pooled rate has already weighed those of a run that is whole, or only corrected."""
    if run.is_whole or run.is_only_corrected:
        return []
    return [each for each in run.graded if each.grade in _NO_RESULT]
