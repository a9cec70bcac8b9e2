"""Find events for a person to look at. Each is tied to the head; no search proves an absence."""

from collections.abc import Iterator
from dataclasses import dataclass

from ...ledger.format.errors import RefusedError
from ...ledger.format.keys import PublicKey
from ...ledger.ledger import Ledger
from ...ledger.log.events import Event
from ...ledger.log.views import View
from ...ledger.records.amendments import ERASURE
from ...ledger.records.structure import SEAL
from ...projections.evidence.documents import is_document
from .arguments import as_digest


def find_event(ledger: Ledger, view: View, reference: str) -> Event:
    """Take an event's number or digest, its record's digest, or a document's."""
    if reference.isascii() and reference.isdigit() and len(reference) < 20:
        event = next(ledger.history(view, int(reference)), None)
        if event and event.seq == int(reference):
            return event
        raise RefusedError(
            f"there is no event {reference} here; the head is event {view.seal.seq}; see `kya log`"
        )
    wanted = as_digest(reference, "an event's number or a digest")
    for event in ledger.mentions(view, wanted):
        if wanted in (event.digest, event.record_digest) or is_document(event, wanted):
            return event
    raise RefusedError(f"no event, record or document at this head has the digest {wanted}")


def find_signer(ledger: Ledger, key_id: str) -> PublicKey | None:
    """A grant names a key by its id. Only the key's own records hold the key."""
    events = ledger.history(ledger.view())
    return next((event.signer for event in events if event.key_id == key_id), None)


def original_state(ledger: Ledger, view: View, original: str) -> str:
    """Tell an erasure from a mere absence."""
    if original in ledger.originals:
        return "here"
    erasures = (event for event in ledger.mentions(view, original) if event.type == ERASURE)
    return next((f"erased at event {event.seq}" for event in erasures), "not here")


@dataclass(frozen=True)
class Filter:
    """`kind` is any part of a record type's name. Seals show only when asked for."""

    stream: str | None = None
    kind: str | None = None
    key_id: str | None = None
    since: str | None = None
    before: int | None = None

    def newest_first(self, ledger: Ledger, view: View) -> Iterator[Event]:
        last = view.seal.seq if self.before is None else self.before - 1
        events = reversed(view.events(self.stream)) if self.stream else ledger.history(view, last)
        return (event for event in events if event.seq <= last and self.accepts(event))

    def accepts(self, event: Event) -> bool:
        wanted = {"receipt": "evidence"}.get(self.kind or "", self.kind)
        return (
            (wanted in event.type if wanted else event.type != SEAL)
            and self.key_id in (None, event.key_id)
            and event.at >= (self.since or "")
        )
