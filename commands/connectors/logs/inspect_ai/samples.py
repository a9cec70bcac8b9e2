"""What is kept of an Inspect log's samples as they stream past."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone
from typing import Any

from msgspec.structs import replace

from .....ledger.format.errors import RefusedError
from .....ledger.format.times import to_time
from ..checking import checked_as
from ..eval_logs import Item, require_within_limit
from .digests import SampleQuestions
from .scores import Grade, PassRule, grades
from .shapes import InspectEvent, InspectHeader, InspectReduction, InspectSample

SampleKey = tuple[str, int]

_EARLIEST_ZONE = timezone(timedelta(hours=14))
_AS_INSPECT_WRITES = re.compile(r"\d{4}-\d\d-\d\dT(?!24)\d\d:\d\d:\d\d\.\d{6}\+00:00", re.ASCII)
# These leave the score of a single epoch as it is.
_PLAIN_REDUCERS = (None, "mean", "median", "mode", "max")


@dataclass
class RunTimes:
    """Inspect once wrote local times. Each is taken at the earliest that it could mean."""

    first_start: str | None = None
    last_end: str | None = None
    zone_unknown: bool = False

    def take(self, start: str | None, end: str | None = None) -> None:
        if start:
            self.first_start = min(time := self._time(start), self.first_start or time)
        if end:
            self.last_end = max(self._time(end), self.last_end or "")

    def _time(self, given: str) -> str:
        try:
            moment = datetime.fromisoformat(given)
        except ValueError:
            return to_time(given)
        if _AS_INSPECT_WRITES.fullmatch(given):  # only its spelling is left to change
            return f"{given[:23]}Z"
        self.zone_unknown |= moment.tzinfo is None
        return to_time(moment.replace(tzinfo=moment.tzinfo or _EARLIEST_ZONE))


@dataclass
class SampleResults:
    header: InspectHeader
    items: dict[SampleKey, Item] = field(default_factory=dict)
    grades: dict[str, dict[SampleKey, Grade | None]] = field(default_factory=dict)
    errored: set[SampleKey] = field(default_factory=set)
    # A limit stopped these before the agent said or did anything.
    silent: set[SampleKey] = field(default_factory=set)
    # Every answer in these came from Inspect's cache.
    cached: set[SampleKey] = field(default_factory=set)
    questions: SampleQuestions = field(default_factory=SampleQuestions)
    times: RunTimes = field(default_factory=RunTimes)

    def take(self, given: Any) -> None:
        sample = checked_as(InspectSample, given, f"sample {len(self.items) + 1}")
        key = (str(sample.id), sample.epoch)
        if key in self.items:
            raise RefusedError(f"it holds sample {key[0]} of epoch {key[1]} twice")
        scores = sample.scores or {}
        if sample.score:
            scores = {next((each.name for each in self.header.scorers), "score"): sample.score}
        label = (sample.metadata or {}).get("check_id")
        self.items[key] = Item(
            key[0],
            "error",
            key[1],
            execution=sample.uuid,
            earlier_errors=len(sample.error_retries or ()),
            edited=any(score.history for score in scores.values()),
            duration_ms=None if sample.total_time is None else sample.total_time * 1000,
            check_id=str(label) if label else None,
        )
        require_within_limit(len(self.items))
        for name, grade in grades(scores):
            self.grades.setdefault(name, {})[key] = grade
        if sample.error or sample.invalidation:
            self.errored.add(key)
        elif sample.limit and not _has_output(sample):
            self.silent.add(key)
        elif _is_cached(sample.events or ()):
            self.cached.add(key)
        self.questions.take(key[0], sample)
        self.times.take(sample.started_at, sample.completed_at)

    def take_reductions(self, reductions: Iterable[Any]) -> None:
        """Stand in for samples that were not logged. The run must have had one epoch."""
        for given in reductions:
            reduction = checked_as(InspectReduction, given, "`reductions`")
            for score in reduction.samples if reduction.reducer in _PLAIN_REDUCERS else ():
                key = (str(score.sample_id), 1)
                edited = bool(score.history) or (key in self.items and self.items[key].edited)
                self.items[key] = Item(key[0], "error", edited=edited)
                for name, grade in grades({reduction.scorer: score}):
                    self.grades.setdefault(name, {})[key] = grade
            require_within_limit(len(self.items))

    def judged(self, key: SampleKey, rule: PassRule) -> Item:
        """An item keeps no score that a lower threshold could turn into an unearned pass."""
        item, grade = self.items[key], self.grades.get(rule.scorer, {}).get(key)
        if key in self.errored or grade is None:
            return item
        if key in self.silent and grade.number != 0:
            return item
        outcome = rule.outcome(grade)
        if key in self.cached:
            return replace(item, outcome="fail" if outcome == "fail" else "missing")
        return replace(item, outcome=outcome, score=grade.number)


def _has_output(sample: InspectSample) -> bool:
    output, messages = sample.output, sample.messages or ()
    return (
        bool(output and (output.choices or output.completion))
        or any(each.role == "assistant" and each.source != "input" for each in messages)
        or any(event.event == "tool" for event in sample.events or ())
    )


def _is_cached(events: Iterable[InspectEvent]) -> bool:
    """A grader's calls come after scoring begins, and say nothing of the agent's."""
    is_cached = False
    for event in events:
        if event.type in ("scorers", "scorer"):
            break
        if event.event == "model" and not (is_cached := event.cache == "read"):
            break
    return is_cached
