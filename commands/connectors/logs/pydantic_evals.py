"""Read a pydantic-evals report: an item for each case and repeat, also for those that crashed."""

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
from .score_sheets import (
    ERROR,
    RIGHT,
    WRONG,
    Mark,
    MarkedCase,
    all_of,
    by_scorer,
    mark_of,
    require_room_for,
    unused_name,
)
from .settings import comparable, weighted_digest
from .streaming import values_at_each

_WHOLE_CASE = "assertions"
_REPEAT = re.compile(r" \[([1-9][0-9]{0,5})/([1-9][0-9]{0,5})\]")
_LISTS = ("cases", "failures")
_SMALL = ("name", "dataset_name", "experiment_metadata", "report_evaluator_failures")


class PydanticAssertion(Struct):
    value: bool


class PydanticScore(Struct):
    value: Decimal | None


class PydanticCase(Struct):
    """A case that crashed has only its name and its question."""

    name: str
    inputs: Any = None
    expected_output: Any = None
    source_case_name: str | None = None
    assertions: dict[str, PydanticAssertion] = {}
    scores: dict[str, PydanticScore] = {}
    evaluator_failures: list[Any] = []
    task_duration: Decimal | None = None


class PydanticHeader(Struct):
    name: str
    dataset_name: str | None = None
    experiment_metadata: dict[str, Any] | None = None
    report_evaluator_failures: list[Any] = []


@dataclass
class _EvalsReport:
    cases: dict[tuple[str, int], MarkedCase] = field(default_factory=dict)
    questions: dict[str, str] = field(default_factory=dict)
    contents: list[str] = field(default_factory=list)
    repeats: int = 1
    crashed: int = 0
    misjudged: int = 0
    has_assertions: bool = False

    def take(self, given: Any, *, crashed: bool) -> None:
        case = checked_as(PydanticCase, given, f"case {len(self.cases) + 1}")
        name, epoch = self._slot(case)
        if (name, epoch) in self.cases:
            raise RefusedError(f"it has the case {case.name!r:.60} twice; name each case apart")
        is_broken = crashed or bool(case.evaluator_failures)
        item = Item(
            name,
            "error" if is_broken else "missing",
            epoch,
            # An evaluator can belong to one case alone.
            skipped=not is_broken and bool(case.assertions or case.scores),
            duration_ms=None if case.task_duration is None else float(case.task_duration * 1000),
        )
        self.cases[name, epoch] = MarkedCase(item, {} if crashed else _marks(case))
        self.questions[name] = fingerprint(comparable([case.inputs, case.expected_output]))
        self.contents.append(fingerprint(given))
        self.crashed += crashed
        self.misjudged += bool(case.evaluator_failures)
        self.has_assertions |= bool(case.assertions)
        require_room_for(len(self.cases), 1)

    def planned(self) -> Iterator[MarkedCase]:
        require_room_for(len(self.questions) * self.repeats, 1)
        for name in self.questions:
            for epoch in range(1, self.repeats + 1):
                yield self.cases.get((name, epoch)) or MarkedCase(Item(name, "missing", epoch))

    def _slot(self, case: PydanticCase) -> tuple[str, int]:
        source = case.source_case_name
        if not (source and (repeat := _REPEAT.fullmatch(case.name.removeprefix(source)))):
            return case.name, 1
        self.repeats = max(self.repeats, *map(int, repeat.groups()))
        return source, int(repeat[1])


def read(paths: Sequence[Path], _options: ReadOptions) -> EvalLog:
    [path] = paths
    report, small = _EvalsReport(), {}
    for prefix, value in values_at_each(path, {*_SMALL, *(f"{name}.item" for name in _LISTS)}):
        if prefix in _SMALL:
            small[prefix] = value
        else:
            report.take(value, crashed=prefix == "failures.item")
    header, cases = checked_as(PydanticHeader, small, "the report"), list(report.planned())
    scored = by_scorer(cases, [_WHOLE_CASE])
    if len(scored) > 1 and not report.has_assertions:
        scored = [each for each in scored if each.scorer != _WHOLE_CASE]
    run, metadata = fingerprint(sorted(report.contents))[:32], header.experiment_metadata or {}
    model = metadata.get("model")
    return EvalLog(
        run=run,
        series=run,
        task=header.dataset_name or header.name,
        task_digest=fingerprint(header.dataset_name),
        questions=weighted_digest(report.questions.values()),
        scored=scored,
        size_is_own_word=True,
        started_at=None,
        ended_at=None,
        model=model if model and isinstance(model, str) else UNSPECIFIED,
        notes=list(_notes(report, header)),
    )


def _marks(case: PydanticCase) -> dict[str, Mark]:
    verdicts = {name: RIGHT if each.value else WRONG for name, each in case.assertions.items()}
    marks = {}
    if verdicts:
        marks[_WHOLE_CASE] = all_of([*verdicts.values(), *[ERROR] * len(case.evaluator_failures)])
    scores = ((name, mark_of(_finite(each.value))) for name, each in case.scores.items())
    for name, mark in [*verdicts.items(), *scores]:
        marks[unused_name(name, {*marks, _WHOLE_CASE})] = mark
    return marks


def _finite(number: Decimal | None) -> Decimal | None:
    return number if number is not None and number.is_finite() else None


def _notes(report: _EvalsReport, header: PydanticHeader) -> Iterator[str]:
    if report.crashed:
        yield f"{report.crashed} case(s) crashed. They count as errors, unlike in its own averages."
    if report.misjudged:
        yield f"In {report.misjudged} case(s) an evaluator crashed, which counts as an error."
    if failed := len(header.report_evaluator_failures):
        yield f"{failed} evaluator(s) of the whole report crashed. They judge no single case."


READER = LogReader(
    format="pydantic-evals",
    title="a pydantic-evals report",
    signs=FileSigns(together=_LISTS),
    read=read,
    options=("scorers", "pass_score"),
)
