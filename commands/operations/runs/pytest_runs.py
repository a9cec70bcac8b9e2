"""A pytest session, recorded as its JUnit file would be, and with the tests that never ran."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

from msgspec import structs

from ....ledger.format.errors import RefusedError
from ....projections.campaigns.logged_runs import LoggedRun
from ...connectors.harnesses.messages import TestResult, TestsBegin
from ...connectors.logs.eval_logs import EvalLog, Item, ItemOutcome, require_within_limit
from ...connectors.logs.finding import find_log
from ...connectors.logs.junit.reader import READER, pytest_log
from ...connectors.logs.junit.writer import report_of
from ...connectors.logs.recordable import recordable
from .planned_runs import FinishedRun, RunWriter

_WORST_FIRST = ("fail", "error", "skipped", "pass")
_AS_ITEM: dict[str, ItemOutcome] = {
    "fail": "fail",
    "error": "error",
    "skipped": "missing",
    "pass": "pass",
}


class PytestRun:
    def __init__(self, writer: RunWriter, begin: TestsBegin) -> None:
        require_within_limit(len(begin["ids"]))
        self._writer, self._suite = writer, begin["suite"]
        self._items = {name: Item(name, "missing", duration_ms=0) for name in begin["ids"]}
        self._outcomes: dict[str, str] = {}
        unscored, deselected = self._as_run(self._log()), begin["deselected"]
        self.size = f"{len(self._items)} test(s)"
        self.size += f", with {deselected} deselected" if deselected else ""
        self._begun = writer.plan(unscored, f"{unscored.task}: {self.size}")

    def take(self, result: TestResult) -> None:
        name, outcome = result["id"], result["outcome"]
        if not (item := self._items.get(name)):
            return
        took = round((item.duration_ms or 0) + result["milliseconds"])
        item = structs.replace(item, duration_ms=took)
        if outcome == "rerun":
            item = structs.replace(item, earlier_errors=item.earlier_errors + 1)
        elif outcome:
            worst = min(outcome, self._outcomes.get(name, outcome), key=_WORST_FIRST.index)
            self._outcomes[name] = worst
            item = structs.replace(item, outcome=_AS_ITEM[worst], skipped=worst == "skipped")
        self._items[name] = item

    def end(self, report: Path | None, broke_off: str | None) -> FinishedRun:
        if not broke_off and (unrun := len(self._items) - len(self._outcomes)):
            broke_off = f"pytest stopped before {unrun} of its {len(self._items)} tests had ended"
        run = replace(self._as_run(self._log()), broke_off=broke_off)
        if report and (name := self._run_in(report)):
            run = replace(run, run=name, series=name)
        return self._writer.fill(
            self._begun, run, report_of(run.run, self._suite, self._items.values())
        )

    def _run_in(self, report: Path) -> str | None:
        """Under its report's id, the run counts once if that is imported too."""
        with suppress(RefusedError, OSError):
            return find_log(report).read().run
        return None

    def _log(self) -> EvalLog:
        return pytest_log(uuid4().hex, self._suite, list(self._items.values()))

    def _as_run(self, log: EvalLog) -> LoggedRun:
        return recordable(log, READER.format, self._writer.task)
