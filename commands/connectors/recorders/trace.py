"""A run's calls as they are seen: numbered without gaps, and handed out in parts."""

import re
import threading
from collections.abc import Iterable, Sequence
from typing import Any
from urllib.parse import unquote

from ....ledger.format.canonical import Json
from ....ledger.format.private_keys import PRIVATE_KEY
from ....ledger.records.runtime import (
    CALLS_PER_PART,
    DESCRIPTOR,
    MAX_TOOLS,
    NAMES_PER_CALL,
    TRACE_V2,
)
from ....projections.runtime.coverage import SQL, TOOL_CALLS
from ....projections.runtime.declarations import is_plain_resource
from ...support.masking import mask
from ..logs.eval_logs import fingerprint, one_line
from .arguments import SqlReading

_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]{0,31}:(//)?")


def observer_of(
    surface: str,
    source_class: str,
    *blind_spots: str,
    source: str = "runtime",
    reading: SqlReading | None = None,
) -> Json:
    sees = {"observes": [TOOL_CALLS, SQL], "blindSpots": [*blind_spots], "full": not blind_spots}
    descriptor = {"schema": DESCRIPTOR, **sees}
    return {
        "class": source_class,
        "surface": surface,
        "source": source,
        "descriptor": descriptor,
        "declared": (reading or SqlReading()).declared,
    }


class Trace:
    """A number is never given back, so a call that fails to reach the ledger leaves a gap."""

    def __init__(self, reading: SqlReading) -> None:
        self.reading, self._lock = reading, threading.Lock()
        self.total = 0
        self.calls: list[Json] = []
        self.outcomes: list[Json] = []
        self.faults: dict[str, None] = {}
        self._offered: set[str] = set()
        self._resources: set[str] = set()

    def call(self, tool: str, arguments: Any, at: str, hint: bool | None = None) -> int:
        """Note a call that is about to be made, and return its number."""
        seen = {"tool": _recordable(tool), "at": at, "readOnlyHint": hint}
        seen |= self.reading.members(tool, arguments)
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

    def read_resource(self, uri: str) -> None:
        """Only the scheme is kept, since the rest of an address may be private."""
        if is_plain_resource(self.reading.declared, uri) and ".." not in unquote(uri):
            return
        scheme = _SCHEME.match(uri)
        with self._lock:
            if scheme and mask(scheme[0]) == scheme[0] and len(self._resources) < NAMES_PER_CALL:
                self._resources.add(scheme[0])
            elif not scheme or scheme[0] not in self._resources:
                self.faults["it read an MCP resource whose scheme could not be recorded"] = None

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
            seen = {"offered": offered, "resources": sorted(self._resources)}
            return {"close": {"total": self.total, **seen, "faults": [*self.faults]}}


def _recordable(tool: str) -> str:
    """The agent chooses the name. One that the ledger refused would hold back the whole run."""
    name = one_line(tool, 64)
    is_secret = PRIVATE_KEY.search(name) or mask(tool) != tool or mask(name) != name
    return f"~{fingerprint(tool)[:12]}" if is_secret else name


def part(
    subject: str, run: str, observer: Json, at: str, members: Json, originals: Sequence[str] = ()
) -> Json:
    """A run opens with a part that has no members, so waiving its coverage waives no call."""
    about = {
        "schema": TRACE_V2,
        "subjectDigest": subject,
        "run": run,
        "observer": observer,
        "at": at,
    }
    empty = {"calls": [], "outcomes": [], "close": None, "originals": [*originals]}
    return {**about, **empty, **members}
