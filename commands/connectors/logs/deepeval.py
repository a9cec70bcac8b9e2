"""Read a DeepEval test run: an item for each test case, and a scorer for each metric."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any

from msgspec import Struct

from ....ledger.format.errors import RefusedError
from ....projections.evidence.builds import UNSPECIFIED
from .checking import checked_as
from .eval_logs import EvalLog, FileSigns, Item, LogReader, ReadOptions, fingerprint
from .junit.times import read_stamp
from .score_sheets import (
    ERROR,
    WRONG,
    Mark,
    MarkedCase,
    all_of,
    by_scorer,
    numbered,
    require_room_for,
    unused_name,
)
from .settings import comparable, weighted_digest
from .streaming import values_at_each

_WHOLE_CASE = "success"
_WRAPPER, _LINK = "testRunData", "testRunLink"
_LISTS = ("testCases.item", "conversationalTestCases.item")
_SMALL = ("datasetAlias", "hyperparameters", "testPassed", "testFailed", "runDuration")
_ASKED = ("input", "expectedOutput", "context", "expectedTools", "scenario", "expectedOutcome")
_SPANS = ("baseSpans", "agentSpans", "llmSpans", "retrieverSpans", "toolSpans")
_DATED_NAME = re.compile(r"test_run_([0-9]{8})_([0-9]{6})")


class DeepEvalMetric(Struct):
    name: str
    success: bool | None = None
    score: Decimal | None = None
    threshold: Decimal | None = None
    error: str | None = None

    @property
    def mark(self) -> Mark:
        score = self.score if self.score is not None and self.score.is_finite() else None
        if self.error is not None or (score is None and self.success is not False):
            return ERROR
        return Mark("scored" if self.success is None else "pass" if self.success else "fail", score)

    @property
    def is_lower_better(self) -> bool:
        score = self.mark.score
        if score is None or self.threshold is None or self.success is None:
            return False
        return self.threshold.is_finite() and self.success != (score >= self.threshold)


class DeepEvalSpan(Struct, rename="camel"):
    metrics_data: list[DeepEvalMetric] | None = None


class DeepEvalTurn(Struct):
    role: str
    content: Any = None


class DeepEvalCase(Struct, rename="camel"):
    name: str
    success: bool | None = None
    metrics_data: list[DeepEvalMetric] | None = None
    token_cost: Decimal | None = None
    completion_time: Decimal | None = None
    turns: list[DeepEvalTurn] = []
    trace: dict[str, Any] | None = None

    def metrics(self) -> list[DeepEvalMetric]:
        """Also those that judged one component of the agent."""
        lists = [(self.trace or {}).get(name) or [] for name in _SPANS]
        spans = checked_as(list[list[DeepEvalSpan]], lists, f"the trace of {self.name:.60}")
        inner = (metric for each in spans for span in each for metric in span.metrics_data or ())
        return [*(self.metrics_data or ()), *inner]


class DeepEvalHeader(Struct, rename="camel"):
    dataset_alias: str | None = None
    hyperparameters: dict[str, Any] | None = None
    test_passed: int | None = None
    test_failed: int | None = None
    run_duration: Decimal | None = None


@dataclass
class _TestRun:
    cases: list[MarkedCase] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)
    # Each metric's name with its threshold.
    bars: set[str] = field(default_factory=set)
    lower_is_better: set[str] = field(default_factory=set)

    def take(self, given: Any) -> None:
        case = checked_as(DeepEvalCase, given, f"test case {len(self.cases) + 1}")
        metrics, marks = case.metrics(), dict[str, Mark]()
        for metric in metrics:
            marks[unused_name(metric.name, {*marks, _WHOLE_CASE})] = metric.mark
        verdicts = [mark for mark in marks.values() if mark.outcome != "scored"]
        if case.success is False and all(mark.outcome == "pass" for mark in verdicts):
            verdicts.append(WRONG)
        if verdicts or not marks:
            marks[_WHOLE_CASE] = all_of(verdicts)
        item = Item(
            case.name,
            "missing",
            skipped=bool(metrics),
            duration_ms=None
            if case.completion_time is None
            else float(case.completion_time) * 1000,
            cost_usd=None if case.token_cost is None else float(case.token_cost),
        )
        self.cases.append(MarkedCase(item, marks))
        # A simulated user words a scenario anew each time.
        said = [] if given.get("scenario") else [t.content for t in case.turns if t.role == "user"]
        self.questions.append(fingerprint(comparable([*map(given.get, _ASKED), said])))
        self.bars.update(fingerprint([each.name, each.threshold]) for each in metrics)
        self.lower_is_better.update(each.name for each in metrics if each.is_lower_better)
        require_room_for(len(self.cases), 1)


def read(paths: Sequence[Path], _options: ReadOptions) -> EvalLog:
    [path] = paths
    run, small = _TestRun(), {}
    wanted = {f"{outer}{name}" for outer in ("", f"{_WRAPPER}.") for name in (*_LISTS, *_SMALL)}
    for prefix, value in values_at_each(path, wanted):
        if (name := prefix.removeprefix(f"{_WRAPPER}.")) in _LISTS:
            run.take(value)
        else:
            small[name] = value
    header = checked_as(DeepEvalHeader, small, "the test run")
    _require_cases_for(header, run.cases)
    # The duration has all its digits, and tells one run from another.
    run_id = fingerprint([header.run_duration, sorted(run.questions)])[:32]
    named = _DATED_NAME.match(path.name)
    stamp = read_stamp(f"{named[1]}T{named[2]}") if named else None
    model = (header.hyperparameters or {}).get("model")
    return EvalLog(
        run=run_id,
        series=run_id,
        task=header.dataset_alias or "deepeval",
        task_digest=fingerprint(sorted(run.bars)),
        questions=weighted_digest(run.questions, *run.bars),
        scored=by_scorer(list(numbered(run.cases))),
        size_is_own_word=True,
        started_at=stamp.time if stamp else None,
        ended_at=stamp.time if stamp else None,
        zone_unknown=bool(stamp),
        model=model if model and isinstance(model, str) else UNSPECIFIED,
        notes=list(_notes(run)),
    )


def _require_cases_for(header: DeepEvalHeader, cases: Sequence[MarkedCase]) -> None:
    if not cases:
        raise RefusedError(
            "it has no test cases; after an upload DeepEval keeps only a link, so set "
            "DEEPEVAL_RESULTS_FOLDER and import the file that it writes there"
        )
    if (stated := (header.test_passed or 0) + (header.test_failed or 0)) > len(cases):
        raise RefusedError(f"it counts {stated} test cases, but lists only {len(cases)}")


def _notes(run: _TestRun) -> Iterator[str]:
    yield "DeepEval leaves out a test that crashed before it was judged; see its pytest report."
    for name in sorted(run.lower_is_better):
        yield f"A lower score of {name} is better, so hold it to no pass score."


READER = LogReader(
    format="deepeval",
    title="a DeepEval test run",
    signs=FileSigns(members=(_WRAPPER, _LINK), together=("testCases", "metricsScores")),
    read=read,
    options=("scorers", "pass_score"),
)
