"""The connections on which the dashboard waits for a request. Each holds a thread."""

import socket
import threading
import time
from contextlib import suppress

MOST_WAITING = 64
# For a whole request. A socket's own timeout starts again with each byte.
REQUEST_SECONDS = 30.0


class AwaitedRequests:
    def __init__(self) -> None:
        self._since: dict[socket.socket, float] = {}
        self._lock = threading.Lock()

    def add(self, connection: socket.socket) -> None:
        with self._lock:
            self._since[connection] = time.monotonic()

    def discard(self, connection: socket.socket) -> None:
        with self._lock:
            self._since.pop(connection, None)

    def hang_up_on_the_oldest(self) -> None:
        with self._lock:
            for connection, since in list(self._since.items()):
                if len(self._since) > MOST_WAITING or time.monotonic() - since > REQUEST_SECONDS:
                    del self._since[connection]
                    with suppress(OSError):
                        connection.shutdown(socket.SHUT_RDWR)
