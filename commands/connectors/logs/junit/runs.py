"""The id by which a ledger knows a JUnit run. Ledgers hold these, so the recipes cannot change."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from .....ledger.format.canonical import Json
from ..eval_logs import Item, ItemOutcome, fingerprint, one_line
from .cases import RERUN_TAGS, case_name, milliseconds
from .files import parts
from .times import Stamp

_WORST_FIRST: dict[str, ItemOutcome] = {"failure": "fail", "error": "error", "skipped": "missing"}


def dated_run(stamps: Iterable[Stamp], suite_names: Sequence[str]) -> str:
    return fingerprint([sorted(stamp.time for stamp in stamps), suite_names])[:32]


def undated_run(items: Iterable[Item]) -> str:
    """Without a time, only its results tell one run from another."""
    results = sorted(map(_result, items), key=lambda each: (each["id"], each["epoch"]))
    return fingerprint(results)[:32]


def first_release_undated_run(path: Path) -> str:
    """The first release took all cases of one name for one test, and read nothing else."""
    tests: dict[str, _MergedCases] = {}
    for case in (element for event, element in parts(path) if event == "case"):
        test, tags = tests.setdefault(case_name(case), _MergedCases()), [each.tag for each in case]
        marks = _WORST_FIRST.keys() & tags
        if case.get("status") in ("notrun", "disabled"):
            marks.add("skipped")
        test.reruns += test.last_was_clean + sum(tag in RERUN_TAGS for tag in tags)
        test.worst = next((mark for mark in _WORST_FIRST if mark in {*marks, test.worst}), "")
        test.last_was_clean = not marks
        test.milliseconds += milliseconds(case)
    return undated_run(test.item(name) for name, test in tests.items())


@dataclass(slots=True)
class _MergedCases:
    worst: str = ""
    reruns: int = 0
    last_was_clean: bool = False
    milliseconds: float = 0

    def item(self, name: str) -> Item:
        outcome = _WORST_FIRST.get(self.worst, "pass")
        return Item(name, outcome, earlier_errors=self.reruns, duration_ms=self.milliseconds)


def _result(item: Item) -> Json:
    result = {"id": one_line(item.id), "epoch": item.epoch, "outcome": item.outcome}
    if item.earlier_errors:
        result["earlierErrors"] = item.earlier_errors
    if (took := round(float(item.duration_ms or 0), 3)) <= 1e9:
        result["durationMs"] = took
    return result
