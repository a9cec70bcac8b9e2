"""One request's hold on the ledger: a fixed head, however the ledger grows meanwhile."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from ...ledger.format.errors import ForkError, RefusedError, RollbackError
from ...ledger.ledger import Ledger
from ...ledger.log.events import Event
from ...ledger.log.views import Needs, View
from ...ledger.records.structure import SEAL
from ...projections.answers.agents.past_view import as_it_was
from ...projections.evidence.subjects import Subject
from ...projections.verdict.answer import Verdict
from ...projections.verdict.currency import present
from ...projections.verdict.question import Question
from ..operations.dossiers import verdict_in
from ..support.lookup import find_event
from ..support.narrowing import Choose, Narrowed
from .reopening import Reopener

_SEAL_WITHIN = 20_000


@dataclass(frozen=True)
class Reading:
    """`base` is at the head that was asked for: the newest, unless `is_earlier`.

    `now` is the time of every verdict, and `is_live` tells whether that came from the clock.
    """

    ledger: Ledger
    pin: Path | None
    newest: View
    base: View
    is_earlier: bool
    now: str
    is_live: bool
    signers: Mapping[str, str] = field(default_factory=dict)
    may_read_originals: bool = False

    def verdict(self, view: View, question: Question) -> Verdict:
        return verdict_in(self.ledger, view, question, self.now, live=self.is_live)

    def view(self, needs: Needs) -> View:
        seal = self.base.seal

        def needs_then(view: View) -> list[str]:
            _require_within(self.ledger, view, seal)
            return list(needs(as_it_was(view, seal)))

        return as_it_was(self.ledger.view(needs_then, pin=self.pin), seal)

    def narrowed(self, agent: str, needs: Needs, choose: Choose) -> View:
        """As `view`, with only the chosen subjects of an agent if this is still the newest head."""
        if not self.is_earlier:
            in_part = Narrowed(self.ledger, Subject(agent=agent), needs, choose)
            if (view := self.ledger.view(in_part, pin=self.pin)).head == self.base.head:
                return view
        return self.view(needs)


class Follower:
    """Remembers the furthest head, so that a cut or a fork while the dashboard runs is seen."""

    def __init__(self, source: Reopener, pin: Path | None, now: str | None) -> None:
        self._source, self._pin, self._now = source, pin, now
        self._furthest = source.current().view(pin=pin).seal
        self._turn = threading.Lock()

    def reading(self, at: str) -> Reading:
        """`at` is empty, a head's digest, or the number of an event that the head is not past."""
        with self._turn:
            ledger = self._source.current()
            newest = ledger.view(pin=self._pin)
            _require_within(ledger, newest, self._furthest)
            self._furthest = newest.seal
        base = as_it_was(newest, _seal_by(ledger, newest, at)) if at else newest
        fixed = base.at if at else self._now  # an earlier head is judged as of its own time
        now = fixed or present(base, ledger.clock())
        return Reading(ledger, self._pin, newest, base, bool(at), now, is_live=not fixed)


def _seal_by(ledger: Ledger, newest: View, at: str) -> Event:
    event = find_event(ledger, newest, at)
    if event.type != SEAL and event.digest == at.lower():
        raise RefusedError(f"that is the digest of event {event.seq}, which is no head")
    for earlier in islice(ledger.history(newest, event.seq), _SEAL_WITHIN):
        if earlier.type == SEAL:
            return earlier
    raise RefusedError(f"no head is at or shortly before event {event.seq}; try a later one")


def _require_within(ledger: Ledger, view: View, seal: Event) -> None:
    if view.seal.seq < seal.seq:
        raise RollbackError(
            f"the ledger ends at event {view.seal.seq}, but event {seal.seq} was seen here"
        )
    if view.head == seal.digest:
        return
    if ledger.is_whole:
        is_held = next(ledger.history(view, seal.seq)).digest == seal.digest
    else:  # a later slice lacks the earlier seals, and only a pin can tie it to one
        is_held = view.seal.seq > seal.seq and view.authority.ledger_id == seal.payload["ledger"]
    if not is_held:
        raise ForkError(f"the ledger no longer holds the head {seal.digest}, seen here earlier")
