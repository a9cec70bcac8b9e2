"""One thread commits. Appends that arrive while it works share its next commit and seal."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import NamedTuple

from ...ledger.format.errors import KyaError, RefusedError
from ...ledger.format.times import CLOCK_SKEW, SECOND, millis
from ...ledger.ledger import Ledger
from ...ledger.log.events import open_event
from ...ledger.log.outcomes import Appended
from ...ledger.write.submissions import Submission

_GROUP_RECORDS = 4000
_LOOK_SECONDS = 60
# A commit costs as much as dozens of records, so it waits this long if most are yet to come.
_LINGER_SECONDS = 0.05

_log = logging.getLogger("kya.serve")


class _Uncommitted(NamedTuple):
    submission: Submission
    alone: bool
    outcome: Future[Appended]


class Committer:
    """Seals an idle ledger every `heartbeat` seconds. `committed` is told of each commit's size."""

    def __init__(self, ledger: Ledger, heartbeat: float, committed: Callable[[int], None]) -> None:
        self._ledger = ledger
        self._heartbeat = heartbeat
        self._committed = committed
        self._queue: deque[_Uncommitted] = deque()
        self._changed = threading.Condition()
        self._coming = 0
        self._stopping = False
        self._thread = threading.Thread(target=self._run, name="committer", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Return once all that was submitted has its outcome."""
        with self._changed:
            self._stopping = True
            self._changed.notify()
        self._thread.join()

    def submit(self, submission: Submission, coming: int = 0) -> Future[Appended]:
        """`coming` counts the appends that are still being checked."""
        waiting = _Uncommitted(submission, submission.changes_keys, Future())
        waiting.outcome.set_running_or_notify_cancel()  # a caller that leaves cannot take it back
        with self._changed:
            self._queue.append(waiting)
            self._coming = coming
            self._changed.notify()
        return waiting.outcome

    def _run(self) -> None:
        due = time.monotonic()
        while self._queue or not self._stopping:
            if self._heartbeat and time.monotonic() >= due:
                due = time.monotonic() + self._beat()
            if group := self._next_group(due - time.monotonic() if self._heartbeat else None):
                self._commit(group)

    def _next_group(self, timeout: float | None) -> list[_Uncommitted]:
        with self._changed:
            self._changed.wait_for(lambda: self._queue or self._stopping, timeout)
            if self._queue:
                self._changed.wait_for(lambda: len(self._queue) >= self._coming, _LINGER_SECONDS)
            group: list[_Uncommitted] = []
            size = 0
            while self._queue and size < _GROUP_RECORDS:
                if group and (group[0].alone or self._queue[0].alone):
                    break
                group.append(self._queue.popleft())
                size += group[-1].submission.records.count
        return group

    def _commit(self, group: list[_Uncommitted]) -> None:
        try:
            outcomes = self._ledger.append_together([each.submission for each in group])
        except Exception as error:  # whatever it is, nobody may be left waiting
            for waiting in group:
                waiting.outcome.set_exception(error)
            return
        self._committed(sum(each.added for each in outcomes if isinstance(each, Appended)))
        for waiting, outcome in zip(group, outcomes, strict=True):
            if isinstance(outcome, RefusedError):
                waiting.outcome.set_exception(outcome)
            else:
                waiting.outcome.set_result(outcome)

    def _beat(self) -> float:
        """Seal, unless this or another server has lately. Return when to look again."""
        try:
            sealed = open_event(self._ledger.source.newest_seal()).at
            age = (millis(self._ledger.clock()) - millis(sealed)) / SECOND
            # A head far in the future is stale too.
            if -CLOCK_SKEW / SECOND <= age < self._heartbeat:
                return min(self._heartbeat - age, _LOOK_SECONDS)
            self._ledger.append([])
            self._committed(0)
        except KyaError as error:
            _log.error("no heartbeat: %s", ascii(str(error))[1:-1])
        return min(self._heartbeat, _LOOK_SECONDS)
