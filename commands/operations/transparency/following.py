"""An auditing witness's own audit of a ledger, which goes on from where it last stopped."""

import os
from collections.abc import Generator
from contextlib import ExitStack, closing
from itertools import chain, islice
from typing import cast

from ....ledger.audit.full import Auditor
from ....ledger.exchange.published import Published
from ....ledger.format.errors import (
    RefusedError,
    StorageError,
    UpgradeNeededError,
    VerificationError,
)
from ....ledger.ledger import Ledger
from ....ledger.log.events import StoredEvent
from ....ledger.log.sources import FullSource
from ....ledger.machine.addresses import Address
from ....ledger.machine.parallel import batches
from ....ledger.proofs.checkpoints import Checkpoint
from ....ledger.proofs.merkle import Frontier, leaf_hash
from ....ledger.stores.sqlite import ScratchStore
from .witness_folder import Log

# Enough at a time for the audit to use every core.
_BATCHES_A_PAGE = 40


class LogFollower:
    """Holds the audited end of one ledger. A new one starts from the genesis."""

    def __init__(self) -> None:
        self._resources = ExitStack()
        self._start_over()

    def close(self) -> None:
        self._resources.close()

    def audit(self, log: Log, checkpoint: Checkpoint) -> None:
        """Return only if the checkpoint's tree is a whole ledger whose every seal is true."""
        if self._frontier.size > checkpoint.size:
            self._start_over()
        try:
            self._walk(log, checkpoint.size)
            self._auditor.finish()
            if self._frontier.root() != checkpoint.root:
                raise VerificationError("the events that were read are not the checkpoint's")
        except (VerificationError, UpgradeNeededError):
            self._start_over()  # what it took in may be of another branch
            raise
        for name, needs_upgrade in self._auditor.findings.unknown_types.items():
            if needs_upgrade:  # nobody can tell whether it is filed under the right streams
                raise UpgradeNeededError(f"the record type {name}")

    def _walk(self, log: Log, size: int) -> None:
        if self._frontier.size == size:
            return
        with closing(_events(log, self._frontier.size, size)) as events:
            pages = batches(events, lambda event: len(event.record))
            # A page is fetched whole first, so that a lost connection loses nothing audited.
            while page := list(chain.from_iterable(islice(pages, _BATCHES_A_PAGE))):
                try:
                    self._auditor.walk(page)
                except StorageError:
                    self._start_over()
                    raise
                for event in page:
                    self._frontier.add(leaf_hash(event.header))

    def _start_over(self) -> None:
        self._resources.close()
        scratch = self._resources.enter_context(closing(ScratchStore()))
        self._auditor = Auditor(self._resources.enter_context(scratch.writing()))
        self._frontier = Frontier()


def _events(log: Log, start: int, stop: int) -> Generator[StoredEvent, None, None]:
    location = Address.of(log.audit_at or "")
    if location.is_published:
        with closing(Published(location)) as published:
            size = published.checkpoint(log.keys).size
            _require_reach(location, size, stop)
            yield from published.events(start, stop, size)
        return
    token = os.environ.get(log.token_variable, "").strip() if log.token_variable else None
    with Ledger(location.full, token=token or None) as ledger:
        if not ledger.is_whole:
            raise RefusedError(f"{location} is a slice, and an audit needs the whole ledger")
        _require_reach(location, ledger.view().seal.seq + 1, stop)
        yield from cast(FullSource, ledger.source).events(start, stop)


def _require_reach(location: Address, size: int, wanted: int) -> None:
    """A copy that lags is no evidence against the ledger."""
    if size < wanted:
        raise StorageError(f"{location} does not hold event {wanted - 1} yet")
