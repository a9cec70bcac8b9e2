"""The names of a ledger's agents. No stream lists them, so they are found in the background."""

import threading
from collections.abc import Iterable
from itertools import takewhile

from ...ledger.ledger import Ledger
from ...ledger.log.events import Event
from ...ledger.log.views import View
from ...ledger.records.kya import MANIFEST

_PATIENCE_SECONDS = 1
_WALK_UP_TO = 50_000


class Directory:
    """It holds names only. Whatever is said about an agent is proven again for each page."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self._first_seen: dict[str, int] = {}
        self._searched = -1
        self._failure: Exception | None = None
        self._search: threading.Thread | None = None
        self._turn = threading.Lock()

    def agents(self, newest: View, up_to: int) -> tuple[list[str], bool]:
        """Return the agents found so far up to an event, and whether the search has got there."""
        with self._turn:
            is_running = self._search and self._search.is_alive()
            if self._searched < up_to and not is_running:
                self._search = threading.Thread(target=self._extend, args=[newest], daemon=True)
                self._search.start()
            if self._search and self._searched < up_to:
                self._search.join(_PATIENCE_SECONDS)
            if failure := self._failure:
                self._failure = None
                raise failure
        is_whole = self._searched >= up_to
        return sorted(
            name for name, seq in self._first_seen.copy().items() if seq <= up_to
        ), is_whole

    def _extend(self, view: View) -> None:
        try:
            for event in self._unseen(view):
                if event.type == MANIFEST:
                    name = event.payload["agent"]["id"]
                    self._first_seen[name] = min(event.seq, self._first_seen.get(name, event.seq))
            self._searched = view.seal.seq
        except Exception as error:  # the next request raises it
            self._failure = error

    def _unseen(self, view: View) -> Iterable[Event]:
        """A store searches far faster than the chain can be walked. A server only finds digests."""
        if self.ledger.is_stored and view.seal.seq - self._searched > _WALK_UP_TO:
            return self.ledger.mentions(view, f'"{MANIFEST}"')
        return takewhile(lambda event: event.seq > self._searched, self.ledger.history(view))
