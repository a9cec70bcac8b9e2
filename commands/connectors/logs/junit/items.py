"""Give each test an id that does not depend on the order of tests, suites or files."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count

from ..eval_logs import Item, ItemOutcome
from .cases import CaseResult, JunitCase
from .counting import SuiteTests

_OUTCOMES: dict[CaseResult, ItemOutcome] = {
    CaseResult.FAILED: "fail",
    CaseResult.ERRORED: "error",
    CaseResult.UNRUN: "missing",
    CaseResult.SKIPPED: "missing",
    CaseResult.PASSED: "pass",
}
_NAMELESS = "(unnamed test)"

# The number of its report, its suite's place, and the test.
_Located = tuple[int, tuple[str, ...], JunitCase]


def items_of(reports: Sequence[Sequence[SuiteTests]]) -> Iterator[Item]:
    names = Counter(test.name or _NAMELESS for _, _, test in _located(reports))
    namesakes: dict[str, list[_Located]] = {}
    for number, place, test in _located(reports):
        name = test.name or _NAMELESS
        if names[name] == 1:
            yield _item(name, 1, test)
        else:
            namesakes.setdefault(name, []).append((number, place, test))
    taken = set(names if namesakes else ())
    for name in sorted(namesakes):
        for qualified, alike in sorted(_by_place(name, namesakes[name]).items()):
            yield from _numbered(alike, _free_ids(qualified, taken, is_own=qualified == name))


def _located(reports: Sequence[Sequence[SuiteTests]]) -> Iterator[_Located]:
    for number, suites in enumerate(reports):
        for suite in suites:
            for test in suite.tests:
                yield number, suite.place, test


def _by_place(name: str, namesakes: list[_Located]) -> dict[str, list[_Located]]:
    """Put before the name only what differs, which leaves out the folder that the tests ran in."""
    steps = {
        (place, test.file): [*filter(None, re.split(r"[/\\]", test.file)), *place]
        for _, place, test in namesakes
    }
    shared = set.intersection(*map(set, steps.values()))
    found: dict[str, list[_Located]] = {}
    for number, place, test in namesakes:
        own = (step for step in steps[place, test.file] if step not in shared)
        found.setdefault("::".join([*own, name]), []).append((number, place, test))
    return found


def _numbered(alike: list[_Located], free_ids: Iterator[str]) -> Iterator[Item]:
    """Number tests that nothing tells apart worst first. In another file, one is a repeat."""
    ids: list[str] = []
    in_report: Counter[int] = Counter()
    epochs: Counter[int] = Counter()
    for number, _, test in sorted(alike, key=lambda each: (each[2].result, each[2].milliseconds)):
        position = in_report[number]
        in_report[number] += 1
        epochs[position] += 1
        if position == len(ids):
            ids.append(next(free_ids))
        yield _item(ids[position], epochs[position], test)


def _free_ids(name: str, taken: set[str], *, is_own: bool) -> Iterator[str]:
    for number in count(1):
        candidate = f"{name} #{number}" if number > 1 else name
        if candidate not in taken or (is_own and number == 1):
            taken.add(candidate)
            yield candidate


def _item(name: str, epoch: int, test: JunitCase) -> Item:
    return Item(
        name,
        _OUTCOMES[test.result],
        epoch=epoch,
        skipped=test.result == CaseResult.SKIPPED,
        earlier_errors=test.reruns,
        duration_ms=test.milliseconds,
        check_id=test.check_id,
    )
