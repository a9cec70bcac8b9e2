"""Write a pytest session as a report that reads back to the same items, unrun ones included."""

import re
from collections.abc import Iterable
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

from ..eval_logs import Item

_STATED_RUN = re.compile(rb'<testsuites kya-run="([0-9a-f]{32})"')
_FAULTS = {"fail": "failure", "error": "error"}


def stated_run(path: Path) -> str | None:
    """Such a report has no time to be known by, so it states its run."""
    with path.open("rb") as file:
        stated = _STATED_RUN.match(file.read(200))
    return stated[1].decode() if stated else None


def report_of(run: str, suite_name: str, items: Iterable[Item]) -> bytes:
    root = Element("testsuites", {"kya-run": run}, name="pytest tests")
    suite = SubElement(root, "testsuite", name=suite_name)
    for item in items:
        case = SubElement(suite, "testcase", name=item.id, time=str((item.duration_ms or 0) / 1000))
        if item.outcome in _FAULTS:
            SubElement(case, _FAULTS[item.outcome])
        elif item.skipped:
            SubElement(case, "skipped")
        elif item.outcome == "missing":
            case.set("status", "notexecuted")
        case.extend([Element("flakyFailure") for _ in range(item.earlier_errors)])
    report: bytes = tostring(root, encoding="utf-8")
    return report
