"""What one `<testcase>` states."""

import re
import sys
from enum import IntEnum
from functools import lru_cache
from xml.etree.ElementTree import Element

from msgspec import Struct

from .....ledger.format.errors import RefusedError


class CaseResult(IntEnum):
    """Worst first. A test is SKIPPED on purpose, and UNRUN when the run did not get through it."""

    FAILED = 0
    ERRORED = 1
    UNRUN = 2
    SKIPPED = 3
    PASSED = 4


# Maven Surefire's elements for a failed try that was run again.
RERUN_TAGS = ("flakyFailure", "flakyError", "rerunFailure", "rerunError")
FAULT_TAGS = {"failure": CaseResult.FAILED, "error": CaseResult.ERRORED}
_RESULT_BY_TAG = {
    **FAULT_TAGS,
    "rerunFailure": CaseResult.FAILED,
    "rerunError": CaseResult.ERRORED,
    "skipped": CaseResult.SKIPPED,
    "ignored": CaseResult.SKIPPED,
}
_STATUS_WORDS = {
    CaseResult.FAILED: "fail failed failure failing panicked",
    CaseResult.ERRORED: "error errored broken crashed timeout timedout hookerror",
    CaseResult.UNRUN: "aborted blocked canceled cancelled incomplete inconclusive interrupted "
    "notexecuted notstarted running undefined unknown untested",
    CaseResult.SKIPPED: "skip skipped ignore ignored disabled excluded notrun pending suppressed "
    "todo xfail",
    CaseResult.PASSED: "run pass passed passing ok success successful succeeded completed "
    "executed enabled flaky",
}
_RESULT_BY_STATUS = {word: key for key, words in _STATUS_WORDS.items() for word in words.split()}
# The cases that tools make up when a file, class or package fails before its tests have run.
_STAND_IN = re.compile(
    r"^Test suite failed to run::"  # Jest
    r'|"(before all|before each|after each)" hook'  # Mocha
    r"|(^|::)(initializationError|classMethod|executionError)$"  # JUnit 4, Gradle
    r"|(^|::)(TestMain|\[(build|setup) failed\])$"  # Go
    r"|(^|::)setUp(Class|Module)\b|^unittest\.loader\._FailedTest::"  # unittest
)
_PYTEST_STOPS = {
    "collection failure": "collecting the tests failed",
    "internal error": "pytest stopped with an internal error",
}


class JunitCase(Struct, frozen=True, gc=False):
    """`name` holds the class too, and is empty if the case has neither."""

    name: str
    result: CaseResult
    file: str = ""
    milliseconds: float = 0
    reruns: int = 0
    # How many of the failures and errors that its suite counts it can account for.
    faults: int = 0
    check_id: str | None = None
    # Why it shows that other tests did not run.
    loss: str | None = None


def read_case(element: Element, suite_name: str, *, skips_are_marked: bool) -> JunitCase:
    """With `skips_are_marked`, a test that was skipped on purpose has a property that says so."""
    name, took = case_name(element), _milliseconds(element.get("time", ""))
    file, stated = sys.intern(element.get("file", "")), element.attrib
    if not (len(element) or "status" in stated or "result" in stated):  # as most passes are
        return JunitCase(name, CaseResult.PASSED, file, took)
    result = _result(element, skips_are_marked)
    is_fault = result in FAULT_TAGS.values()
    label = element.find("properties/property[@name='check_id']")
    faults = sum(child.tag in FAULT_TAGS or child.tag in RERUN_TAGS for child in element)
    return JunitCase(
        name,
        result,
        file,
        took,
        reruns=sum(child.tag in RERUN_TAGS for child in element),
        faults=max(faults, int(is_fault)),
        check_id=None if label is None else label.get("value"),
        loss=_loss(element, name, suite_name) if is_fault else None,
    )


def case_name(element: Element) -> str:
    group, name = element.get("classname", ""), element.get("name", "")
    return f"{group}::{name}" if group and name else group or name


@lru_cache(maxsize=4096)
def _milliseconds(time: str) -> float:
    try:
        seconds = round(float(time), 3)
    except ValueError:
        return 0
    return seconds * 1000 if 0 <= seconds <= 1e9 else 0


def _result(element: Element, skips_are_marked: bool) -> CaseResult:
    skip = element.find("skipped")
    if skip is not None and skip.get("type") == "todo":  # Node expects these to fail
        return CaseResult.SKIPPED
    marks = (_RESULT_BY_TAG[child.tag] for child in element if child.tag in _RESULT_BY_TAG)
    marked = min(marks, default=CaseResult.PASSED)
    if marked in FAULT_TAGS.values():
        return marked
    if skip is not None and not _is_on_purpose(element, skip, skips_are_marked):
        marked = CaseResult.UNRUN
    status, result = (_word(element.get(name, "")) for name in ("status", "result"))
    if marked == CaseResult.PASSED and status and status not in _RESULT_BY_STATUS:
        raise RefusedError(
            f"the test {case_name(element)!r:.80} has status={element.get('status')!r:.40}, "
            "which is not known to mean a pass, a failure or a skip"
        )
    return min(marked, *(_RESULT_BY_STATUS.get(word, marked) for word in (status, result)))


def _word(status: str) -> str:
    return re.sub(r"[\s_-]", "", status).lower() if status else ""


def _is_on_purpose(element: Element, skip: Element, skips_are_marked: bool) -> bool:
    if skips_are_marked:
        names = (each.get("name") for each in element.iterfind("properties/property"))
        return any(name in ("skip", "fixme") for name in names)
    # CTest also calls a test skipped when its program is absent or its fixture failed.
    return skip.get("message") not in (
        "Unable to find executable",
        "Fixture dependency failed",
        "Required Files Missing",
    )


def _loss(element: Element, name: str, suite_name: str) -> str | None:
    for error in element.iterfind("error"):
        if reason := _PYTEST_STOPS.get(error.get("message", "")):
            return reason
    own = element.get("name", "")
    # Surefire and Vitest name the stand-in after its suite, and Node after its file.
    if (
        _STAND_IN.search(name)
        or (suite_name and element.get("classname") == suite_name and own in ("", suite_name))
        or (own.endswith(("js", ".ts")) and element.get("file", "").endswith(own))
    ):
        return f"tests were lost when this failed: {name}"
    if element.get("time", "").startswith("-"):  # gotestsum, when the test's process died
        return f"a test never ended: {name}"
    return None
