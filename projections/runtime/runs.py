"""A recorded run, put together from its parts."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from ...ledger.canonical import Json
from ...ledger.events import Event
from ...ledger.records.runtime import TRACE


@dataclass(frozen=True, eq=False)
class Run:
    """The parts that one key signed under one run id, so no other key can add to or close it."""

    parts: Sequence[Event]

    @property
    def first(self) -> Event:
        return self.parts[0]

    @property
    def id(self) -> str:
        return str(self.first.claimed["run"])

    @property
    def observer(self) -> Json:
        observer: Json = self.first.payload["observer"]
        return observer

    @cached_property
    def span(self) -> tuple[str, str]:
        times = [part.claimed["at"] for part in self.parts]
        return min(times), max(times)

    @cached_property
    def calls(self) -> list[tuple[Event, Json]]:
        return [(part, call) for part in self.parts for call in part.payload["calls"]]

    @cached_property
    def outcomes(self) -> dict[int, str]:
        return {end["n"]: end["outcome"] for part in self.parts for end in part.payload["outcomes"]}

    @cached_property
    def closes(self) -> list[Json]:
        return [part.payload["close"] for part in self.parts if part.payload["close"]]

    def executed(self) -> list[Json]:
        """Return the calls, less those that a model asked for and nothing ever ran."""
        return [call for _, call in self.calls if self.outcomes.get(call["n"]) != "not-run"]

    def tools(self) -> set[str]:
        """Return the tools that this observer is known to stand in front of."""
        offered = {name for close in self.closes for name in close["offered"]}
        return offered | {call["tool"] for _, call in self.calls}

    def counts(self) -> dict[str, int]:
        return count_calls([call for _, call in self.calls], self.outcomes)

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


def count_calls(calls: Iterable[Json], outcomes: Mapping[int, str]) -> dict[str, int]:
    """`other` was cancelled, deferred or never answered, and may still have had its effect."""
    ends = Counter(outcomes.get(call["n"]) for call in calls)
    ran = ends.total() - ends["not-run"]
    other = ran - ends["ok"] - ends["error"]
    return {"calls": ran, "ok": ends["ok"], "error": ends["error"], "other": other}


def runs_in(events: Iterable[Event]) -> list[Run]:
    parts: dict[tuple[str, str], list[Event]] = {}
    for event in events:
        if event.type == TRACE:
            parts.setdefault((event.key_id, event.claimed["run"]), []).append(event)
    return list(map(Run, parts.values()))
