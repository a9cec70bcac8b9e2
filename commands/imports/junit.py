"""Read JUnit XML: one item for each test, however many elements it left."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from ...ledger.canonical import Json
from ...ledger.errors import RefusedError
from ...ledger.files import open_text
from ...ledger.times import to_time
from .logs import EvalLog, Scored, duration, fingerprint, one_line, require_within_limit

FORMAT = "junit"
_RULE = "the test has no failure, error or skip"
_WORST_FIRST = {"failure": "fail", "error": "error", "skipped": "missing"}
# Maven Surefire's elements for a failed try that was run again.
_RERUNS = {"flakyFailure", "flakyError", "rerunFailure", "rerunError"}
_MAX_DEPTH = 64
# Without its zone, a time is taken at its earliest, so that no run looks fresher than it is.
_EARLIEST_ZONE = timezone(timedelta(hours=14))


@dataclass(slots=True)
class _Test:
    """Kept small, since a log can hold a million."""

    worst_mark: str | None = None
    reruns: int = 0
    last_was_clean: bool = False
    milliseconds: float = 0

    def take(self, case: Element) -> None:
        """pytest writes a failed try that is run again as an empty element, exactly like a pass."""
        tags = [child.tag for child in case]
        marks = _WORST_FIRST.keys() & tags
        if case.get("status") in ("notrun", "disabled"):  # GoogleTest and CTest
            marks.add("skipped")
        self.reruns += self.last_was_clean + sum(tag in _RERUNS for tag in tags)
        seen = {*marks, self.worst_mark}
        self.worst_mark = next((mark for mark in _WORST_FIRST if mark in seen), None)
        self.last_was_clean = not marks
        self.milliseconds += duration(case.get("time")).get("durationMs", 0) * 1000

    def item(self, name: str) -> Json:
        worst = _WORST_FIRST[self.worst_mark] if self.worst_mark else "pass"
        reruns = {"earlierErrors": self.reruns} if self.reruns else {}
        return {"id": name, "epoch": 1, "outcome": worst, **reruns, **duration(self.milliseconds)}


def read(path: Path) -> EvalLog:
    tests: dict[str, _Test] = {}
    labels: dict[str, str] = {}
    suites, stamps, broke_off = set(), set(), None
    for element in _suites_and_cases(path):
        if element.tag != "testcase":
            stamps |= {element.get("timestamp")}
            suites |= {element.get("name") if element.tag == "testsuite" else None}
            continue
        name = one_line("::".join(filter(None, map(element.get, ("classname", "name")))))
        tests.setdefault(name, _Test()).take(element)
        require_within_limit(len(tests))
        for label in element.iterfind("properties/property[@name='check_id']"):
            labels[name] = label.get("value", "")
        if element.find("error[@message='collection failure']") is not None:
            broke_off = "collecting the tests failed"
    items = [test.item(name) for name, test in sorted(tests.items())]
    moments = [datetime.fromisoformat(stamp) for stamp in stamps if stamp]
    times = sorted(
        to_time(at if at.tzinfo else at.replace(tzinfo=_EARLIEST_ZONE)) for at in moments
    )
    names = sorted(filter(None, suites))
    # Without a time, only its results tell one run from another.
    run = fingerprint([times, names] if times else items)[:32]
    return EvalLog(
        format=FORMAT,
        run=run,
        series=run,
        task=one_line(names[0]) if len(names) == 1 else "tests",
        task_digest=fingerprint(names),
        checks={"tests": Scored(_RULE, items)},
        started_at=min(times, default=None),
        ended_at=max(times, default=None),
        zone_unknown=any(not moment.tzinfo for moment in moments),
        broke_off=broke_off,
        labels=labels,
        notes=list(_notes(items)),
    )


def _suites_and_cases(path: Path) -> Iterator[Element]:
    """Yield each once it is whole, then drop it, so that memory holds one test's output."""
    parents: list[Element] = []
    try:
        for event, element in _parsed(path):
            if event == "start":
                if not parents and element.tag not in ("testsuites", "testsuite"):
                    raise RefusedError(f"it is XML, but not JUnit: its root is <{element.tag:.80}>")
                if len(parents) == _MAX_DEPTH:
                    raise RefusedError(f"it is nested more than {_MAX_DEPTH} levels deep")
                parents.append(element)
                continue
            parents.pop()
            if element.tag in ("testsuites", "testsuite", "testcase"):
                yield element
                if parents:
                    parents[-1].remove(element)
    except DefusedXmlException:
        raise RefusedError("it has a DOCTYPE, which JUnit XML never needs; remove it") from None
    except ParseError as error:
        raise RefusedError(f"it is not valid XML, or was cut short ({error})") from None


def _parsed(path: Path) -> Iterator[tuple[str, Element]]:
    """PowerShell saves as UTF-16, and leaves a declaration that still says UTF-8."""
    with path.open("rb") as binary:
        is_wide = b"\0" in binary.peek(4)[:4]
        with open_text(path) if is_wide else nullcontext(binary) as file:
            yield from ElementTree.iterparse(file, ("start", "end"), forbid_dtd=True)


def _notes(items: list[Json]) -> Iterator[str]:
    if rerun := sum("earlierErrors" in item and item["outcome"] == "pass" for item in items):
        yield f"{rerun} test(s) passed only after being run again; each counts once."
    if skipped := sum(item["outcome"] == "missing" for item in items):
        yield f"{skipped} skipped or expected-to-fail test(s) count as missing."
