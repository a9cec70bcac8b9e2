"""A bundle or a published site is copied when it is opened, so a newer one must be opened anew."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from ...ledger.exchange.published import Published
from ...ledger.format.errors import KyaError, StorageError
from ...ledger.ledger import Ledger
from ...ledger.machine.addresses import Address
from ...ledger.machine.files import os_errors


class Reopener:
    """Gives the ledger that a command started at this moment would read. Take turns to call it."""

    def __init__(self, address: Address, open_first: Callable[[], Ledger]) -> None:
        self._address = address
        # Noted before opening, so that a change in between is seen by the first page.
        self._edition = self._edition_now()
        self._first = self._ledger = open_first()
        self._reopened: list[Ledger] = []

    def current(self) -> Ledger:
        first = self._first
        if first.is_stored or (edition := self._edition_now()) == self._edition:
            return self._ledger
        try:
            self._ledger = Ledger(self._address.full, home=first.path, clock=first.clock)
            self._ledger.originals.shared = first.originals.shared
        except KyaError as error:  # it may be half copied, so the next page tries again
            raise StorageError(f"{self._address} has changed, and does not open: {error}") from None
        self._edition = edition
        self._reopened.append(self._ledger)
        if len(self._reopened) > 2:  # a page may still be reading the one before
            self._reopened.pop(0).close()
        return self._ledger

    def close(self) -> None:
        while self._reopened:
            self._reopened.pop().close()

    def _edition_now(self) -> object:
        """Return something that changes with a copied source. Any other is read live."""
        address = self._address
        if address.is_published:
            with closing(Published(address)) as published:
                return published.checkpoint(()).root
        with os_errors(f"read {address}"):
            if address.kind != "path" or not Path(address.full).is_file():
                return None
            file = Path(address.full).stat()
        return file.st_ino, file.st_size, file.st_mtime_ns, file.st_ctime_ns
