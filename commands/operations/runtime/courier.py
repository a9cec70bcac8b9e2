"""Take one run's signed records to the ledger, by way of the disk."""

import logging
import threading
from collections.abc import Sequence
from contextlib import suppress

from ....ledger.format.canonical import Json
from ....ledger.format.errors import KyaError, StorageError
from ....ledger.ledger import Ledger
from .claims import FoundSubject
from .outbox import Outbox

_MAX_IN_MEMORY = 1000
_log = logging.getLogger("kya")


class Courier:
    """Records wait in memory only until they are on disk, or while no disk takes them."""

    def __init__(self, ledger: Ledger, subject: FoundSubject, run: str) -> None:
        self._ledger, self._manifest, self._run = ledger, subject.manifest, run
        self._outbox = Outbox(ledger, subject.ledger_id)
        self._in_memory, self._batches = [*subject.records], 0
        self._holding, self._sending = threading.Lock(), threading.Lock()
        self._has_files = self._is_failing = False
        self.head: str | None = None

    @property
    def room(self) -> int:
        """How many more records it takes. The calls in any others are lost, and leave a gap."""
        return max(0, _MAX_IN_MEMORY - len(self._in_memory))

    def add(self, records: Sequence[Json]) -> None:
        with self._holding:
            self._in_memory += records

    def keep(self) -> None:
        with self._holding, suppress(StorageError):
            if self._in_memory:
                self._batches += 1
                self._outbox.keep(self._manifest, self._run, self._batches, self._in_memory)
                self._in_memory, self._has_files = [], True

    def send(self) -> None:
        """Return once all that was added is in the ledger, or raise."""
        with self._sending:
            with self._holding:
                records, batches = [*self._in_memory], self._batches
            if self._has_files:
                # Whoever delivers what waits on this machine may have taken the files first.
                self.head = self._outbox.deliver(self._run) or self._ledger.view().head
            if records:
                self.head = self._ledger.append(records).head
            with self._holding:
                sent = set(map(id, records))
                self._in_memory = [each for each in self._in_memory if id(each) not in sent]
                self._has_files &= batches != self._batches

    def try_to_send(self, *, is_last: bool = False) -> None:
        """Warn when sending begins to fail, and if it fails at the last."""
        try:
            self.send()
        except KyaError as error:
            if is_last or not self._is_failing:
                _log.warning("kya: %s. The run %s %s.", error, self._run, self._fate(is_last))
            self._is_failing = True
        else:
            self._is_failing = False

    def _fate(self, is_last: bool) -> str:
        if not is_last:
            return "goes on; will try again"
        if self._in_memory:
            return "is incomplete in the ledger, and no disk would keep the rest"
        return "waits on disk for the next `kya record`, `detect` or `check` on this machine"
