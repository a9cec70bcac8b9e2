"""Read one task of lm-evaluation-harness: an item for each document, a scorer for each metric."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import count, islice
from pathlib import Path
from typing import Any

from msgspec import Struct

from .....ledger.format.errors import RefusedError
from .....ledger.format.times import from_millis
from .....projections.evidence.builds import UNSPECIFIED
from ..checking import checked_as
from ..eval_logs import EvalLog, FileSigns, Item, LogReader, ReadOptions, fingerprint
from ..score_sheets import (
    MISSING,
    RIGHT,
    WRONG,
    Mark,
    MarkedCase,
    by_scorer,
    mark_of,
    require_room_for,
)
from ..settings import behaviour_of, weighted_digest
from ..streaming import values_at
from .files import RESULTS_SIGN, SAMPLES_SIGN, LmEvalResults, read_pair, runs_around

_NO_FILTER = "none"
# The metrics for which 1 is a right answer.
_ACCURACY = re.compile(r"(\w+_)?acc(_\w+)?|exact_match|em|math_verify|pass(@|_at_)[0-9]+")
_SETTINGS = ("output_type", "num_fewshot", "repeats", "metric_list")
_TOLERANCE = Decimal("1e-6")


class LmEvalSample(Struct):
    doc_id: int
    doc_hash: str
    target_hash: str
    filter: str
    metrics: list[str]


@dataclass
class _Samples:
    """There is a row for each document and filter. A scorer is `METRIC,FILTER`."""

    marks: dict[int, dict[str, Mark]] = field(default_factory=dict)
    questions: dict[int, str] = field(default_factory=dict)
    of_whole_set: set[str] = field(default_factory=set)

    def take(self, given: Any, number: int) -> None:
        row = checked_as(LmEvalSample, given, f"row {number}")
        marks = self.marks.setdefault(row.doc_id, {})
        self.questions[row.doc_id] = fingerprint([row.doc_hash, row.target_hash])
        for metric in row.metrics:
            name, value = f"{metric},{row.filter}", given.get(metric)
            if name in marks:
                raise RefusedError(f"row {number} is a second one of the document {row.doc_id}")
            if isinstance(value, list | dict):
                self.of_whole_set.add(metric)
            else:
                marks[name] = _mark(metric, value)
        require_room_for(len(self.marks), len(marks))


def read(paths: Sequence[Path], _options: ReadOptions) -> EvalLog:
    results, task, path = read_pair(paths)
    size, config, samples = results.sizes[task], results.configs.get(task, {}), _Samples()
    require_room_for(size.effective, 1)
    for number, row in enumerate(values_at(path, ""), 1):
        samples.take(row, number)
    if (lost := size.effective - len(samples.marks)) < 0:
        raise RefusedError(f"{path.name} has {-lost} more document(s) than the run evaluated")
    stated = {
        name: value
        for name, value in results.results.get(task, {}).items()
        if "," in name
        and "_stderr," not in name
        and name.partition(",")[0] not in samples.of_whole_set
    }
    if not lost:
        _require_stated_means(stated, config, samples)
    if not (stated or any(samples.marks.values())):
        raise RefusedError(f"no metric of the task {task} judges single documents")
    is_cached = bool(results.config.use_cache)
    settings = fingerprint(behaviour_of([config.get(name) for name in _SETTINGS]))
    run, began = fingerprint([results.date, results.model_name, task])[:32], _began(results)
    return EvalLog(
        run=run,
        series=run,
        task=task,
        task_digest=settings,
        questions=None if lost else weighted_digest(samples.questions.values(), settings),
        scored=by_scorer(list(_cases(samples, lost, is_cached)), map(_scorer, stated)),
        started_at=began,
        ended_at=began,
        broke_off="its answers may come from a cache (--use_cache)" if is_cached else None,
        model=results.model_name or UNSPECIFIED,
        harness_version=results.lm_eval_version or UNSPECIFIED,
        config={
            "model": fingerprint(behaviour_of([results.config.model, results.config.gen_kwargs]))
        },
        notes=list(_notes(results, task, samples, lost)),
    )


def _mark(metric: str, value: object) -> Mark:
    if isinstance(value, bool):
        return RIGHT if value else WRONG
    # NumPy's narrower floats are written as text.
    is_number = re.fullmatch(r"-?[0-9]{1,60}(\.[0-9]{1,60})?([eE][-+]?[0-9]{1,3})?", str(value))
    number = Decimal(str(value)) if is_number else None
    return mark_of(number, one_is_right=bool(_ACCURACY.fullmatch(metric)))


def _scorer(name: str) -> str:
    return name.removesuffix(f",{_NO_FILTER}")


def _cases(samples: _Samples, lost: int, is_cached: bool) -> Iterator[MarkedCase]:
    """A cached answer may be an earlier build's. It can count against this one, never for it."""
    for document, marks in samples.marks.items():
        fresh = {_scorer(n): MISSING if is_cached and m != WRONG else m for n, m in marks.items()}
        yield MarkedCase(Item(str(document), "missing"), fresh)
    for document in islice((each for each in count() if each not in samples.marks), lost):
        yield MarkedCase(Item(str(document), "missing"))


def _require_stated_means(
    stated: Mapping[str, Any], config: Mapping[str, Any], samples: _Samples
) -> None:
    metrics = checked_as(list[dict[str, Any]], config.get("metric_list") or [], "`metric_list`")
    averaged = [each.get("metric") for each in metrics if each.get("aggregation") == "mean"]
    for name, mean in stated.items():
        scores = [marks.get(name, MISSING).score for marks in samples.marks.values()]
        known = [score for score in scores if score is not None]
        is_mean = name.partition(",")[0] in averaged and isinstance(mean, int | Decimal)
        if is_mean and known and len(known) == len(scores):
            found = sum(known, Decimal(0)) / len(known)
            if abs(found - mean) > _TOLERANCE * max(1, abs(mean)):
                raise RefusedError(
                    f"its samples give {name} a mean of {found:.4}, and its results state {mean}"
                )


def _began(results: LmEvalResults) -> str:
    if not results.date.is_finite():
        raise RefusedError("its `date` is no time")
    return from_millis(int(results.date * 1000))


def _notes(results: LmEvalResults, task: str, samples: _Samples, lost: int) -> Iterator[str]:
    size = results.sizes[task]
    if size.effective < size.original:
        yield f"It was limited to {size.effective} of the task's {size.original} documents."
    if lost:
        yield f"{lost} evaluated document(s) have no row, and count as missing."
    if whole := sorted(samples.of_whole_set):
        yield f"These metrics judge no single document, and are not recorded: {', '.join(whole)}."
    for metric, is_higher_better in results.higher_is_better.get(task, {}).items():
        if is_higher_better is False and metric not in whole:
            yield f"A lower score of {metric} is better, so leave it out of your policy."


READER = LogReader(
    format="lm-eval",
    title="lm-evaluation-harness results",
    signs=FileSigns(members=(RESULTS_SIGN, SAMPLES_SIGN)),
    read=read,
    options=("scorers", "pass_score"),
    runs_around=runs_around,
)
