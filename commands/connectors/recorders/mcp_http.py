"""Follow one request of MCP's Streamable HTTP transport, and its reply."""

from collections.abc import Hashable, Mapping

from ....ledger.format.errors import RefusedError
from ....ledger.records.runtime import CallOutcome
from .http_bodies import Decompressor, EventStream, decompressed
from .mcp import CLIENT, MAX_LINE_BYTES, SERVER, McpObserver, RequestKey
from .trace import Trace

# From this revision on, a client cancels a request by closing its stream.
_CLOSING_CANCELS = "2026-07-28"


class McpExchange:
    """Headers are given with their names in lower case. None of them is recorded."""

    def __init__(self, observer: McpObserver, trace: Trace, headers: Mapping[str, str]) -> None:
        self._observer, self._trace = observer, trace
        # Every client counts its requests from the same start, so an id holds only in its session.
        self._session: Hashable = headers.get("mcp-session-id") or object()
        self._encoding = headers.get("content-encoding", "")
        self._closing_cancels = headers.get("mcp-protocol-version", "") >= _CLOSING_CANCELS
        self._calls: list[RequestKey] = []
        self._decompressor: Decompressor | None = None
        self._events: EventStream | None = None
        self._reply = bytearray()

    def request(self, body: bytes, at: str) -> bool:
        """Return whether it was understood."""
        try:
            message = body and decompressed(body, self._encoding, MAX_LINE_BYTES)
        except RefusedError:
            self._trace.fault("a message from the client could not be read")
            return False
        is_understood = self._observer.see_message(CLIENT, message, at, self._session)
        self._calls = self._observer.newly_pending
        return is_understood

    def reply(self, status: int, headers: Mapping[str, str]) -> None:
        if status >= 300:
            self.give_up("error")
            if status < 400 and "location" in headers:
                self._trace.fault(
                    "the server redirected the client, which may have gone round the proxy"
                )
            return
        kind = headers.get("content-type", "").partition(";")[0].strip().lower()
        if kind == "text/event-stream":
            self._events = EventStream()
        elif kind != "application/json":  # such as the "Accepted" that answers a notification
            return
        try:
            self._decompressor = Decompressor(headers.get("content-encoding", ""), MAX_LINE_BYTES)
        except RefusedError:
            self._stop_reading()

    def reply_chunk(self, chunk: bytes) -> None:
        if not self._decompressor:
            return
        try:
            plain = self._decompressor.feed(chunk)
        except RefusedError:
            self._stop_reading()
            return
        if self._events:
            for message in self._events.feed(plain):
                self._observer.see_message(SERVER, message, "", self._session)
        else:
            self._reply += plain
        if (self._events.held if self._events else len(self._reply)) > MAX_LINE_BYTES:
            self._stop_reading()

    def reply_ended(self) -> None:
        self._observer.see_message(SERVER, bytes(self._reply), "", self._session)

    def client_left(self) -> None:
        if self._closing_cancels:
            self.give_up("cancelled")

    def give_up(self, outcome: CallOutcome) -> None:
        self._observer.end_pending(self._calls, outcome)

    def _stop_reading(self) -> None:
        self._decompressor, self._events, self._reply = None, None, bytearray()
        self._trace.fault("a message from the server could not be read")
