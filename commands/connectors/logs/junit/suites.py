"""One JUnit file as a tree of suites, with what each states about itself."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree.ElementTree import Element

from msgspec.structs import replace

from .....ledger.format.errors import RefusedError
from ..eval_logs import require_within_limit
from .cases import FAULT_TAGS, CaseResult, JunitCase, read_case
from .files import parts
from .runs import FirstReading

_COUNT = re.compile(r"\s*([0-9]{1,18})(\.0*)?\s*")
_NO_COUNT = ("", "NaN", "undefined", "null", "None")
_NODE_TOTAL = re.compile(r" (?:fail|cancelled) ([0-9]{1,18}) ")
_SUREFIRE_START = re.compile(r"(\d{4}-\d\d-\d\dT\d\d)-(\d\d)-(\d\d)_\d{3}-jvmRun")


@dataclass(slots=True)
class Suite:
    """A `<testsuite>` or `<testsuites>`. A count that it does not state is None."""

    is_wrapper: bool
    written_name: str
    timestamp: str
    hostname: str
    tests: int | None
    failures: int | None
    errors: int | None
    skipped: int | None
    cases: list[JunitCase] = field(default_factory=list)
    suites: list["Suite"] = field(default_factory=list)
    # Its own <failure> and <error> elements, outside any case.
    own_faults: list[CaseResult] = field(default_factory=list)

    @property
    def name(self) -> str:
        return without_time(self.written_name)

    def walk(self) -> Iterator["Suite"]:
        yield self
        for suite in self.suites:
            yield from suite.walk()


@dataclass
class JunitReport:
    root: Suite
    # Only a tool whose habits matter is named.
    tool: str | None
    # Node's closing comments count tests that failed, including those that it writes as suites.
    failed_in_all: int = 0
    # Surefire's suites have no time, but the command that started them holds one.
    started: str | None = None
    first_reading: FirstReading = field(default_factory=FirstReading)


def read_report(path: Path) -> JunitReport:
    events = parts(path)
    root = next(element for event, element in events if event == "start")
    report = JunitReport(_suite(root), _tool(root, root))
    open_suites, size = [report.root], 0
    for event, element in events:
        if event == "case":
            open_suites[-1].cases.append(case := _case(element, open_suites[-1], report))
            report.first_reading.take(element, case)
        elif event == "comment":
            if len(open_suites) == 1 and (total := _NODE_TOTAL.fullmatch(element.text or "")):
                report.tool = "node"
                report.failed_in_all += int(total[1])
        elif event == "start":
            open_suites.append(_suite(element))
            open_suites[-2].suites.append(open_suites[-1])
            report.tool = report.tool or _tool(root, element)
        elif event == "end":
            open_suites.pop()
        else:
            _take_child(element, open_suites[-1], report)
        size += event == "case" or element.tag in FAULT_TAGS
        require_within_limit(size)
    return report


def without_time(suite_name: str) -> str:
    """unittest-xml-reporting adds the time to each suite's name."""
    return re.sub(r"-\d{14}$", "", suite_name)


def _suite(element: Element) -> Suite:
    skips = [_count(element, name) for name in ("skipped", "skips", "skip", "disabled", "ignored")]
    stated = [count for count in skips if count is not None]
    return Suite(
        is_wrapper=element.tag == "testsuites",
        written_name=element.get("name", ""),
        timestamp=element.get("timestamp", ""),
        hostname=element.get("hostname", ""),
        tests=_count(element, "tests"),
        failures=_count(element, "failures"),
        errors=_count(element, "errors"),
        skipped=sum(stated) if stated else None,
    )


def _count(element: Element, name: str) -> int | None:
    text = element.get(name, "")
    if number := _COUNT.fullmatch(text):
        return int(number[1])
    if name in ("failures", "errors") and text.strip() not in _NO_COUNT:
        raise RefusedError(f"a suite has {name}={text!r:.40}, which is not a count")
    return None


def _tool(root: Element, suite: Element) -> str | None:
    if root.get("name") in ("pytest tests", "jest tests", "vitest tests"):
        return root.attrib["name"].removesuffix(" tests")
    if suite.get("name") == "pytest":
        return "pytest"
    is_script = re.search(r"\.[cm]?[jt]sx?$", suite.get("name", ""))
    if is_script and "hostname" in suite.attrib and {"id", "name", "skipped"} <= set(root.attrib):
        return "playwright"
    return None


def _case(element: Element, suite: Suite, report: JunitReport) -> JunitCase:
    # Playwright marks no skips in its early versions, which write times as numbers.
    skips_are_marked = report.tool == "playwright" and not suite.timestamp.isdigit()
    case = read_case(element, suite.written_name, skips_are_marked=skips_are_marked)
    if suite.tests == 0 and case.result in FAULT_TAGS.values():  # it stands for the whole suite
        return replace(case, loss=case.loss or f"tests were lost when this failed: {case.name}")
    if case.name or "name" in element.attrib or case.result != CaseResult.PASSED:
        return case
    # pytest names a case when its test ends. A tool that names nothing states nothing else, either.
    is_unfinished = element.attrib or suite.written_name or suite.tests is not None
    return replace(case, result=CaseResult.UNRUN) if is_unfinished else case


def _take_child(element: Element, suite: Suite, report: JunitReport) -> None:
    if element.tag in FAULT_TAGS:
        suite.own_faults.append(FAULT_TAGS[element.tag])
    elif element.tag == "skipped":
        suite.skipped = suite.skipped or suite.tests or 1
    for each in element.iterfind("property"):
        if each.get("name") == "go.version":
            report.tool = "go"
        elif each.get("name") == "sun.java.command" and (
            start := _SUREFIRE_START.search(each.get("value", ""))
        ):
            report.started = ":".join(start.groups())
