"""The tests that promptfoo set out to run, and which of them left no row."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ..checking import checked_as
from ..eval_logs import require_within_limit
from .questions import PromptfooQuestion
from .rows import ResultRow
from .shapes import PromptfooOptions, PromptfooScenario, PromptfooTest

_RANGE = re.compile(r"\s*(\d{0,9})\s*:\s*(\d{0,9})\s*", re.ASCII)


class PlannedTest(Struct, frozen=True, gc=False):
    """One repeat of one test. `position` is its `testIdx`, and `first` that of its first repeat."""

    position: int
    first: int
    repeat_group: str | None = None
    description: str | None = None
    question: str | None = None
    likeness: int | None = None
    holds_question: bool = False
    # promptfoo computes some of its variables, which may then differ in each run.
    is_transformed: bool = False
    prompts: list[str] | None = None
    providers: list[str] | None = None


@dataclass(frozen=True)
class PromptfooPlan:
    """Without `is_whole`, there may have been more tests than the file shows."""

    tests: Sequence[PlannedTest]
    is_whole: bool


@dataclass
class ConfigTests:
    """The config's tests. promptfoo may name a file or a generator in place of some of them."""

    tests: list[PromptfooQuestion] = field(default_factory=list)
    of_scenarios: list[PromptfooQuestion] = field(default_factory=list)
    default: PromptfooQuestion = field(default_factory=PromptfooQuestion)
    names_others: bool = False

    def take_test(self, given: Any) -> None:
        self.tests += self._questions([given])
        require_within_limit(len(self.tests))

    def take_default(self, given: Any) -> None:
        if isinstance(given, dict):
            [self.default] = self._questions([given]) or [PromptfooQuestion()]

    def take_scenario(self, given: Any) -> None:
        if not isinstance(given, dict):
            self.names_others = True
            return
        scenario = checked_as(PromptfooScenario, given, "a scenario")
        settings = self._questions(scenario.config)
        tests = self._questions([{}] if scenario.tests is None else scenario.tests)
        require_within_limit(len(self.of_scenarios) + len(settings) * len(tests))
        self.of_scenarios += [
            replace(test.over(setting), description=test.description or setting.description)
            for setting in settings
            for test in tests
        ]

    def _questions(self, given: Any) -> list[PromptfooQuestion]:
        entries = given if isinstance(given, list) else [given]
        inline = [each for each in entries if isinstance(each, dict) and "path" not in each]
        self.names_others |= len(inline) < len(entries)
        return [PromptfooQuestion.of(checked_as(PromptfooTest, each, "a test")) for each in inline]


def plan_of(config: ConfigTests, options: PromptfooOptions, rows: list[ResultRow]) -> PromptfooPlan:
    if not config.tests and not config.of_scenarios:
        return PromptfooPlan(_shown_by(rows), is_whole=False)
    tests = [*config.tests, *config.of_scenarios]
    if config.default != PromptfooQuestion():
        tests = [test.over(config.default) for test in tests]
    if bounds := _RANGE.fullmatch(options.filter_range or ""):
        tests = tests[int(bounds[1] or 0) : int(bounds[2] or len(tests))]
    expands = not any(row.keeps_a_list for row in rows)
    has_patterns = any(value.is_pattern for test in tests for value in test.vars.values())
    planned = list(_laid_out(tests, _repeats(options.repeat, 1), expands))
    return PromptfooPlan(planned, is_whole=not config.names_others and not has_patterns)


def paired(planned: Sequence[PlannedTest], rows: Sequence[ResultRow]) -> dict[int, ResultRow]:
    """Return one column's rows by the position of their tests.

    A filter renumbers the rows, so they are known first by what they ask. A row that is like no
    test had its variables changed as it ran, and is known by its position.
    """
    likeness = {test.position: test.likeness for test in planned}
    transformed = deque(test.position for test in planned if test.is_transformed)
    pairs: dict[int, ResultRow] = {}

    def take_own(row: ResultRow) -> bool:
        position = -1 if row.position is None else row.position
        return position in likeness and pairs.setdefault(position, row) is row

    def take_first_free(row: ResultRow, positions: deque[int]) -> None:
        while positions and pairs.setdefault(positions.popleft(), row) is not row:
            pass

    moved = [
        row
        for row in rows
        if not (likeness.get(row.position or 0) == row.likeness and take_own(row))
    ]
    alike: defaultdict[int | None, deque[int]] = defaultdict(deque)
    wanted = {row.likeness for row in moved}
    for test in planned:
        if test.likeness in wanted:
            alike[test.likeness].append(test.position)
    for row in moved:
        if row.likeness in alike:
            take_first_free(row, alike[row.likeness])
    for row in moved:
        if row.likeness not in alike and not take_own(row):
            take_first_free(row, transformed)
    return pairs


def _laid_out(tests: list[PromptfooQuestion], repeats: int, expands: bool) -> Iterator[PlannedTest]:
    """promptfoo numbers every combination of a test's variables, and then does so again."""
    start = 0
    for index, test in enumerate(tests):
        variants = list(test.expanded()) if expands else [test]
        times = _repeats(test.options.get("repeat"), repeats)
        end = start + len(variants) * times
        require_within_limit(end)
        for number, variant in enumerate(variants):
            digest, likeness = variant.digest, hash(variant.likeness)
            for position in range(start + number, end, len(variants)):
                yield PlannedTest(
                    position=position,
                    first=start + number,
                    repeat_group=f"test-{index}-vars-{number}" if times > 1 else None,
                    description=test.description,
                    question=digest,
                    likeness=likeness,
                    holds_question=not variant.names_files,
                    is_transformed="transformVars" in test.options,
                    prompts=test.prompts,
                    providers=test.providers,
                )
        start = end


def _shown_by(rows: list[ResultRow]) -> list[PlannedTest]:
    """Without a config, a gap in the numbers or a row in another column shows a lost row."""
    shown = {row.position: row for row in rows if row.position is not None}
    return [
        PlannedTest(
            position=position,
            first=position,
            repeat_group=row.repeat_group,
            description=row.description,
            question=row.question,
            likeness=row.likeness,
            holds_question=row.holds_question,
            prompts=row.prompts,
            providers=row.providers,
        )
        if (row := shown.get(position))
        else PlannedTest(position, position)
        for position in range(max(shown, default=-1) + 1)
    ]


def _repeats(given: Any, otherwise: int) -> int:
    return given if isinstance(given, int) and given > 0 else otherwise
