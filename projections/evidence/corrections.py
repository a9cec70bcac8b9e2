"""What casts doubt on a record after it was written: a correction, or its key's compromise."""

from ...ledger.log.events import Event
from ...ledger.log.views import View
from ...ledger.proofs.streams import LEDGER_STREAM
from ...ledger.records.amendments import CORRECTION
from ...ledger.records.structure import RETIREMENT


class Corrections:
    """The corrections in a view, by anyone. Whose count is the caller's question."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._by_target: dict[str, list[Event]] = {}
        for event in view.all_events(CORRECTION):
            self._by_target.setdefault(event.claimed["target"], []).append(event)

    def __bool__(self) -> bool:
        return bool(self._by_target)

    def of(self, target: Event) -> list[Event]:
        """One that is missing from a stream of its target could be hidden, so it does not count."""
        return [
            correction
            for correction in self.naming(target.record_digest)
            if set(target.header.streams) <= set(correction.header.streams)
        ]

    def naming(self, record_digest: str) -> list[Event]:
        return self._by_target.get(record_digest, [])

    def compromise_of(self, event: Event) -> Event | None:
        """Return the retirement that declares the event's key compromised by then, if any."""
        if not self._view.authority.is_compromised(event):
            return None
        retirements = self._view.events(LEDGER_STREAM, RETIREMENT)
        return [entry for entry in retirements if entry.payload["keyId"] == event.key_id][-1]
