"""Record what an HTTP proxy passes. The reading is done apart from the traffic, in its order."""

import sys
import threading
from collections import deque
from collections.abc import Callable, Mapping
from typing import Self

from ....ledger.format.errors import KyaError, RefusedError
from ...connectors.recorders.mcp import McpObserver
from ...connectors.recorders.mcp_http import McpExchange
from .recorder import Recorder

_MAX_BACKLOG_BYTES = 256 << 20
_STEP_BYTES = 512
_READ_SECONDS = 0.05


class HttpRecording(Recorder):
    def __enter__(self) -> Self:
        self._mcp = McpObserver(self._trace)
        self._backlog: deque[tuple[Callable[[], object], int]] = deque()
        self._queued = self._read = 0
        self._reading, self._traffic_ended = threading.Lock(), threading.Event()
        self._reader = threading.Thread(target=self._keep_reading, daemon=True)
        # Otherwise the traffic could wait 5 ms for the thread that parses and signs.
        sys.setswitchinterval(0.0002)
        super().__enter__()
        self._reader.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._traffic_ended.set()
        self._reader.join()
        self._read_backlog()
        # Only now is it certain, since a client may resume a stream and get its answer there.
        if count := self._mcp.unanswered:
            self._trace.fault(f"the stream of {count} call(s) was dropped before the answer")
        super().__exit__(*exception)

    def exchange(self, headers: Mapping[str, str]) -> McpExchange:
        return McpExchange(self._mcp, self._trace, headers)

    def queue_request(self, exchange: McpExchange, body: bytes) -> None:
        at = self._ledger.clock()
        self.queue(lambda: exchange.request(body, at), len(body))

    def queue(self, step: Callable[[], object], size: int = 0) -> None:
        """Only one thread may call this."""
        if self._queued - self._read < _MAX_BACKLOG_BYTES:
            self._queued += size + _STEP_BYTES
            self._backlog.append((step, size + _STEP_BYTES))
        else:
            self._trace.fault("the recorder fell behind, and skipped some traffic")

    def commit_request(self, exchange: McpExchange, body: bytes) -> None:
        """Return once the request's calls are in the ledger. If this raises, do not pass it on."""
        self._read_backlog()
        try:
            with self._reading:
                if not exchange.request(body, self._ledger.clock()):
                    raise RefusedError("the request could not be read")
                has_calls = self._mcp.saw_call
            if has_calls:
                self._commit()
        except KyaError:
            with self._reading:
                exchange.give_up("not-run")
            raise

    def _keep_reading(self) -> None:
        while not self._traffic_ended.wait(_READ_SECONDS):
            self._read_backlog()

    def _read_backlog(self) -> None:
        with self._reading:
            for _ in range(len(self._backlog)):
                step, size = self._backlog.popleft()
                step()
                self._read += size
