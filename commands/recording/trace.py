"""A run's calls as they are seen: numbered without gaps, and handed out in parts."""

import threading
from collections.abc import Iterable, Sequence
from typing import Any

from ...ledger.canonical import Json
from ...ledger.private_keys import PRIVATE_KEY
from ...ledger.records.runtime import CALLS_PER_PART, DESCRIPTOR, MAX_TOOLS, TRACE
from ...projections.runtime.coverage import SQL, TOOL_CALLS
from ..imports.logs import fingerprint, one_line
from .arguments import SqlReading


def observer_of(
    surface: str, source_class: str, *blind_spots: str, source: str = "runtime"
) -> Json:
    sees = {"observes": [TOOL_CALLS, SQL], "blindSpots": [*blind_spots], "full": not blind_spots}
    descriptor = {"schema": DESCRIPTOR, **sees}
    return {"class": source_class, "surface": surface, "source": source, "descriptor": descriptor}


class Trace:
    """A number is never given back, so a call that fails to reach the ledger leaves a gap."""

    def __init__(self, reading: SqlReading) -> None:
        self._reading, self._lock = reading, threading.Lock()
        self.total = 0
        self.calls: list[Json] = []
        self.outcomes: list[Json] = []
        self.faults: dict[str, None] = {}
        self._offered: set[str] = set()

    def call(self, tool: str, arguments: Any, at: str, hint: bool | None = None) -> int:
        """Note a call that is about to be made, and return its number."""
        seen = {"tool": _recordable(tool), "at": at, "readOnlyHint": hint}
        seen |= self._reading.members(tool, arguments)
        with self._lock:
            self.calls.append({"n": self.total, **seen})
            self.total += 1
            return self.total - 1

    def end(self, number: int, outcome: str) -> None:
        with self._lock:
            self.outcomes.append({"n": number, "outcome": outcome})

    def offer(self, tools: Iterable[str]) -> None:
        with self._lock:
            self._offered.update(map(_recordable, tools))

    def fault(self, reason: str) -> None:
        with self._lock:
            self.faults[reason] = None

    def take(self) -> list[Json]:
        """Return the members of the parts that hold what was seen since the last time."""
        with self._lock:
            calls, outcomes, self.calls, self.outcomes = self.calls, self.outcomes, [], []
        cuts = range(0, max(len(calls), len(outcomes)), CALLS_PER_PART)
        return [
            {"calls": calls[n : n + CALLS_PER_PART], "outcomes": outcomes[n : n + CALLS_PER_PART]}
            for n in cuts
        ]

    def closing(self) -> Json:
        with self._lock:
            offered = sorted(self._offered)[:MAX_TOOLS]
            return {"close": {"total": self.total, "offered": offered, "faults": [*self.faults]}}


def _recordable(tool: str) -> str:
    """The agent chooses the name. One that the ledger refused would hold back the whole run."""
    name = one_line(tool, 64)
    return f"~{fingerprint(tool)[:12]}" if PRIVATE_KEY.search(name) else name


def part(
    subject: str, run: str, observer: Json, at: str, members: Json, originals: Sequence[str] = ()
) -> Json:
    """A run opens with a part that has no members, so waiving its coverage waives no call."""
    about = {"schema": TRACE, "subjectDigest": subject, "run": run, "observer": observer, "at": at}
    empty = {"calls": [], "outcomes": [], "close": None, "originals": [*originals]}
    return {**about, **empty, **members}
