"""A recorded run, put together from its parts."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import cast

from ...ledger.log.events import Event
from ...ledger.records.runtime import (
    TRACE_V2,
    TRACES,
    CallOutcome,
    TraceCloseV1,
    TracedCallV1,
    TraceObserverV1,
    TraceV1,
    TraceV2,
)

TracePart = Event[TraceV1 | TraceV2]


@dataclass(frozen=True, eq=False)
class RecordedRun:
    """The parts that one key signed under one run id, so no other key can add to or close it."""

    parts: Sequence[TracePart]

    @property
    def first(self) -> TracePart:
        return self.parts[0]

    @property
    def id(self) -> str:
        return self.first.claimed["run"]

    @property
    def observer(self) -> TraceObserverV1:
        return self.first.payload["observer"]

    @cached_property
    def span(self) -> tuple[str, str]:
        times = [part.claimed["at"] for part in self.parts]
        return min(times), max(times)

    @cached_property
    def calls(self) -> list[tuple[TracePart, TracedCallV1]]:
        return [(part, call) for part in self.parts for call in part.payload["calls"]]

    @cached_property
    def outcomes(self) -> dict[int, CallOutcome]:
        return {end["n"]: end["outcome"] for part in self.parts for end in part.payload["outcomes"]}

    @cached_property
    def closes(self) -> list[TraceCloseV1]:
        return [close for part in self.parts if (close := part.payload["close"])]

    @cached_property
    def v2_parts(self) -> list[Event[TraceV2]]:
        """The parts whose recorder noted what it was told, and what it could not read."""
        return [cast(Event[TraceV2], part) for part in self.parts if part.type == TRACE_V2]

    def executed(self) -> list[TracedCallV1]:
        """Return the calls, less those that a model asked for and nothing ever ran."""
        return [call for _, call in self.calls if self.outcomes.get(call["n"]) != "not-run"]

    def tools(self) -> set[str]:
        """Return the tools that this observer is known to stand in front of."""
        offered = {name for close in self.closes for name in close["offered"]}
        return offered | {call["tool"] for _, call in self.calls}

    def counts(self) -> dict[str, int]:
        return count_calls([call["n"] for _, call in self.calls], self.outcomes)

    def breaks(self) -> Iterator[str]:
        """Yield each reason to think that the recording is not whole."""
        numbers = {call["n"] for _, call in self.calls}
        totals = [close["total"] for close in self.closes]
        expected = max([*totals, *(n + 1 for n in (*numbers, *self.outcomes))], default=0)
        if not self.closes:
            yield "it has no closing record: it was cut off, or is still going"
        if expected > len(numbers):
            yield f"{expected - len(numbers)} of its {expected} calls are missing"
        if (
            len(numbers) < len(self.calls)
            or totals not in ([], [expected])
            or any(part.payload["observer"] != self.observer for part in self.parts)
        ):
            yield "its records contradict each other"
        for close in self.closes:
            yield from close["faults"]


def count_calls(numbers: Iterable[int], outcomes: Mapping[int, CallOutcome]) -> dict[str, int]:
    """`other` was cancelled, deferred or never answered, and may still have had its effect."""
    ends = Counter(map(outcomes.get, numbers))
    ran = ends.total() - ends["not-run"]
    other = ran - ends["ok"] - ends["error"]
    return {"calls": ran, "ok": ends["ok"], "error": ends["error"], "other": other}


def runs_in(events: Iterable[Event]) -> list[RecordedRun]:
    parts: dict[tuple[str, str, str], list[Event]] = {}
    for event in events:
        if event.type in TRACES:
            identity = event.key_id, event.claimed["subjectDigest"], event.claimed["run"]
            parts.setdefault(identity, []).append(event)
    return list(map(RecordedRun, parts.values()))
