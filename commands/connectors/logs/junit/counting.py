"""From a report's cases and counts to its tests. Nothing stated as failed or unrun is dropped."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from msgspec.structs import replace

from ..eval_logs import require_within_limit
from .cases import FAULT_TAGS, CaseResult, JunitCase
from .suites import JunitReport, Suite

UNLISTED = "(unlisted test)"


@dataclass(frozen=True, slots=True)
class SuiteTests:
    """One case for each of a suite's own tests. `place` names the suite and those around it."""

    place: tuple[str, ...]
    timestamp: str
    tests: Sequence[JunitCase]


@dataclass
class _Tally:
    """What a suite holds, with the suites inside it."""

    tests: int = 0
    faults: int = 0
    failed_tests: int = 0
    failed_suites: int = 0

    def add_tests(self, tests: Sequence[JunitCase]) -> None:
        self.tests += len(tests)
        self.faults += sum(test.faults for test in tests)
        self.failed_tests += sum(map([test.result for test in tests].count, FAULT_TAGS.values()))
        require_within_limit(self.tests)

    def add_suite(self, inner: "_Tally") -> None:
        self.tests += inner.tests
        self.faults += inner.faults
        self.failed_tests += inner.failed_tests
        self.failed_suites += inner.failed_suites + bool(inner.failed_tests)
        require_within_limit(self.tests)


def tests_of(report: JunitReport) -> list[SuiteTests]:
    found: list[SuiteTests] = []
    tally = _collect(report.root, (), report.tool, found)
    # Node counts a parent as failed along with its child, so each such suite explains one.
    if (unseen := report.failed_in_all - tally.failed_tests - tally.failed_suites) > 0:
        found.append(SuiteTests((), "", _unlisted(report.root, CaseResult.FAILED, unseen)))
    return found


def _collect(
    suite: Suite, around: tuple[str, ...], tool: str | None, found: list[SuiteTests]
) -> _Tally:
    # Playwright runs each file once for each project, whose name it gives as the host's.
    project = suite.hostname if tool == "playwright" else ""
    place = around if suite.is_wrapper else (*around, *filter(None, (project, suite.name)))
    tally = _Tally()
    for inner in suite.suites:
        tally.add_suite(_collect(inner, place, tool, found))
    tests = [*_listed(suite, tool, tally.tests), *_own_faults(suite)]
    tally.add_tests(tests)
    unlisted = _unlisted_faults(suite, tally.faults)
    if tally.tests == len(suite.own_faults):
        unlisted += _only_counted(suite, tally.tests + len(unlisted))
    tally.add_tests(unlisted)
    if tests or unlisted:
        found.append(SuiteTests(place, suite.timestamp, tests + unlisted))
    return tally


def _listed(suite: Suite, tool: str | None, tests_inside: int) -> list[JunitCase]:
    cases = suite.cases
    if tool == "jest" and suite.tests:
        return cases + _jest_todos(suite)
    if tool == "vitest":
        return list(_with_lost_skips(cases))
    # pytest's names are unique, and subtests swell its count. Node writes no second try.
    if tool == "node" or (tool != "pytest" and (suite.tests or 0) >= len(cases) + tests_inside):
        return cases
    names = {case.name for case in cases}
    if len(names) == len(cases) and all(names):
        return cases
    tries: dict[tuple[str, str], list[JunitCase]] = {}
    for case in cases:
        if case.name:
            tries.setdefault((case.name, case.file), []).append(case)
    return [*map(_as_one_test, tries.values()), *(case for case in cases if not case.name)]


def _as_one_test(tries: list[JunitCase]) -> JunitCase:
    """pytest writes a failed try that is run again as an empty element, exactly like a pass."""
    if len(tries) == 1:
        return tries[0]
    hidden = sum(earlier.result == CaseResult.PASSED for earlier, _ in pairwise(tries))
    return replace(
        tries[0],
        result=min(case.result for case in tries),
        milliseconds=sum(case.milliseconds for case in tries),
        reruns=hidden + sum(case.reruns for case in tries),
        faults=sum(case.faults for case in tries),
        check_id=next((case.check_id for case in reversed(tries) if case.check_id), None),
        loss=next((case.loss for case in tries if case.loss), None),
    )


def _jest_todos(suite: Suite) -> list[JunitCase]:
    """Jest writes a `test.todo` exactly like a pass, but leaves it out of the suite's counts."""
    stated = sum(count or 0 for count in (suite.failures, suite.errors, suite.skipped))
    clean = sum(case.result == CaseResult.PASSED for case in suite.cases)
    todos = min(clean - (suite.tests or 0) + stated, len(suite.cases) - (suite.tests or 0))
    return [JunitCase(f"{suite.name}::(todo)", CaseResult.SKIPPED)] * todos


def _with_lost_skips(cases: Sequence[JunitCase]) -> Iterator[JunitCase]:
    """When a group's hook fails, Vitest fails the group and calls its tests skipped."""
    failed = {case.name for case in cases if case.result == CaseResult.FAILED}
    for case in cases:
        is_lost = case.result == CaseResult.SKIPPED and case.name.rpartition(" > ")[0] in failed
        yield replace(case, result=CaseResult.UNRUN) if is_lost else case


def _own_faults(suite: Suite) -> Iterator[JunitCase]:
    for result in suite.own_faults:
        yield JunitCase(_within(suite, "(the suite itself)"), result, faults=1, loss=_loss(suite))


def _unlisted_faults(suite: Suite, explained: int) -> list[JunitCase]:
    """Tools disagree on which fault is a failure and which an error, so the two are summed."""
    failures, errors = suite.failures or 0, suite.errors or 0
    if suite.name == "Mocha Tests" and failures == errors:  # early versions state each twice
        errors = 0
    unexplained = failures + errors - explained
    if unexplained <= 0:
        return []
    cases = (case for inner in suite.walk() for case in inner.cases)
    own = [*suite.own_faults, *(case.result for case in cases)]
    as_errors = min(unexplained, max(0, errors - own.count(CaseResult.ERRORED)))
    return [
        *_unlisted(suite, CaseResult.FAILED, unexplained - as_errors),
        *_unlisted(suite, CaseResult.ERRORED, as_errors),
    ]


def _only_counted(suite: Suite, faults: int) -> list[JunitCase]:
    """Of a suite that lists no case, a test has passed only if the counts leave nothing else."""
    skipped = suite.skipped or 0
    is_whole = None not in (suite.failures, suite.skipped) and not suite.own_faults
    rest = CaseResult.PASSED if is_whole else CaseResult.UNRUN
    return [
        *_unlisted(suite, CaseResult.SKIPPED, skipped),
        *_unlisted(suite, rest, (suite.tests or 0) - faults - skipped),
    ]


def _unlisted(suite: Suite, result: CaseResult, count: int) -> list[JunitCase]:
    require_within_limit(count)
    case = JunitCase(
        _within(suite, UNLISTED),
        result,
        faults=int(result in FAULT_TAGS.values()),
        loss=_loss(suite) if result == CaseResult.ERRORED else None,
    )
    return [case] * count


def _within(suite: Suite, name: str) -> str:
    return f"{suite.name}::{name}" if suite.name else name


def _loss(suite: Suite) -> str:
    return f"{f'the suite {suite.name}' if suite.name else 'it'} had an error outside its tests"
