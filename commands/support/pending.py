"""A view as it would be with records that are signed and not yet committed."""

from collections.abc import Iterable
from dataclasses import replace

from ...ledger.format.canonical import Json
from ...ledger.format.envelopes import check_form
from ...ledger.format.times import Timestamp
from ...ledger.log.events import Event, Header, StoredEvent
from ...ledger.log.views import View
from ...ledger.proofs.streams import LEDGER_STREAM
from ...ledger.records import ANY_PAYLOAD
from ...ledger.write.intake import check_record


class PendingView:
    """For deciding several steps of one commit. Nothing in `view` proves the added events."""

    def __init__(self, view: View, now: str) -> None:
        self.view, self._now, self._seq = view, Timestamp(now), view.seal.seq

    def add(self, records: Iterable[Json]) -> None:
        streams, empty = (
            dict(self.view.streams),
            replace(self.view.streams[LEDGER_STREAM], events=()),
        )
        for event in map(self._event, records):
            for name in event.header.streams:
                stream = streams.get(name, empty)
                if all(each.record_digest != event.record_digest for each in stream.events):
                    streams[name] = replace(stream, events=[*stream.events, event])
        self.view = replace(self.view, streams=streams)

    def _event(self, envelope: Json) -> Event:
        checked, self._seq = check_record(envelope), self._seq + 1
        header = Header._make(
            (self._now, None, checked.digest, self._seq, checked.streams, checked.type)
        )
        stored, signer = (
            StoredEvent(header.encode(), checked.record),
            check_form(envelope, ANY_PAYLOAD),
        )
        return Event.verified(header, stored, signer, envelope["payload"])
