"""Record the tool calls in the traces that an agent sends while it runs."""

import logging
import threading
import time
from collections.abc import Iterable
from typing import Any

from ....ledger.format.times import CLOCK_SKEW, later
from ....ledger.ledger import Ledger
from ...connectors.recorders.otlp.arriving import ArrivingSpans
from ...connectors.recorders.otlp.sightings import BLIND_SPOT
from ...connectors.recorders.otlp.spans import Span
from ...support.arguments import Document
from .recorder import Recorder

_log = logging.getLogger("kya")


class OtlpRecording(Recorder):
    _blind_spots = (BLIND_SPOT,)

    def __init__(
        self, ledger: Ledger, subject: Document, *, service: str | None = None, **settings: Any
    ) -> None:
        super().__init__(ledger, subject, surface="otlp", **settings)
        self._arriving, self._service = ArrivingSpans(self._trace, service), service
        self._pairing = threading.Lock()

    def __exit__(self, *exception: object) -> None:
        with self._pairing:
            self._arriving.record()
        super().__exit__(*exception)

    def take(self, spans: Iterable[Span]) -> None:
        with self._pairing:
            known = set(self._arriving.services)
            self._arriving.add(spans, time.monotonic(), later(self._ledger.clock(), CLOCK_SKEW))
            for name in sorted(self._arriving.services - known):
                fate = "recording" if self._service in (None, name) else "leaving out"
                _log.warning("kya: %s the calls of the service %.80r", fate, name)

    def commit_if_failing_closed(self) -> None:
        if self.fails_closed:
            with self._pairing:
                self._arriving.record()
            self._commit()

    def note_refusal(self, reason: str) -> None:
        """The reason may quote the batch, so it stays out of the ledger."""
        _log.warning("kya: a batch of spans was refused: %s", reason)
        self._trace.fault("a batch of spans was refused, so its calls are unknown")

    def _sign_calls(self) -> None:
        with self._pairing:
            self._arriving.record(time.monotonic())
        super()._sign_calls()
