"""Run an application on a socket, so that idle and slow clients cannot keep others out.

uvicorn times only the pause between two requests, and its limit on connections refuses the
newcomer. Here every wait for a client has a deadline, and whoever keeps us waiting makes room.
"""

import asyncio
import logging
import os
import resource
import signal
import socket
import sys
from collections import Counter
from typing import Any, Literal

import h11
import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

from ...ledger.format.errors import RefusedError
from . import limits

_BACKLOG = 1024
_READ_BYTES = 32 << 10
_LOOKS_IN_A_DEADLINE = 20

_Awaited = Literal["head", "body", "reader"]


def listen(host: str, port: int) -> socket.socket:
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address[:2], family=family, backlog=_BACKLOG)
    except (socket.gaierror, UnicodeError):
        raise RefusedError(f"cannot listen on {host!r}: no such host") from None
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise RefusedError(f"cannot listen on {host} port {port}: {cause}") from None
    # Accepted connections inherit this. Without it, each reply's body waits for a delayed ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(host: str, listener: socket.socket) -> str:
    return f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"


def serve_until_stopped(app: ASGIApp, listener: socket.socket) -> None:
    logging.basicConfig(stream=sys.stderr, format="%(asctime)s %(levelname)s %(message)s")
    # uvicorn finishes its requests and raises the signal again; the caller must still clean up.
    signal.signal(signal.SIGTERM, lambda _number, _frame: sys.exit(0))
    server_for(app).run([listener])


def server_for(app: ASGIApp) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        log_config=None,
        log_level="error",  # it would warn of each malformed request
        access_log=False,
        server_header=False,
        proxy_headers=False,
        http=_TimedConnection,
        loop="asyncio",
        ws="none",
        # asyncio accepts this many at a time, before any can be counted.
        backlog=max(1, _most_connections() // 16),
        timeout_graceful_shutdown=30,
    )
    return _PatientListener(config)


def _most_connections() -> int:
    """Half of the file descriptors stay for the store, and for connections not yet counted."""
    files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return limits.CONNECTIONS if files < 0 else min(limits.CONNECTIONS, files // 2)


class _PatientListener(uvicorn.Server):
    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        for listener in sockets or ():  # asyncio has cut the kernel's queue to its own `backlog`
            listener.listen(_BACKLOG)


class _TimedConnection(H11Protocol, asyncio.BufferedProtocol):
    connections: set[Any]

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._host = self.client and self.client[0]
        self._wait: tuple[_Awaited | None, object] = "head", None
        self._since = self._heard = self.loop.time()
        self._unsent = 0
        self._look()
        if len(self.connections) > _most_connections():
            self._make_room_for_a_connection()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def get_buffer(self, sizehint: int) -> bytearray:
        """asyncio would read 256 KiB at once, which each connection could leave with us."""
        self._buffer = bytearray(_READ_BYTES)
        return self._buffer

    def buffer_updated(self, nbytes: int) -> None:
        self._heard = self.loop.time()
        self.data_received(bytes(self._buffer[:nbytes]))
        self._awaited()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        self._awaited()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._awaited()
        others = [each for each in self.connections if each is not self]
        unsent = sum(each.transport.get_write_buffer_size() for each in self.connections)
        for each in sorted(others, key=lambda each: each._heard):
            size = each.transport.get_write_buffer_size()
            if size and unsent > limits.UNSENT_REPLIES_BYTES:
                unsent -= size
                each._drop()

    def _awaited(self) -> _Awaited | None:
        """Return what the client owes us, or None while we owe it. Note since when that is so."""
        awaited: _Awaited | None = None
        if unsent := self.transport.get_write_buffer_size():
            awaited = "reader"
        elif self.conn.their_state is h11.SEND_BODY:
            awaited = "body"
        elif self.cycle is None or self.cycle.response_complete:
            awaited = "head"
        if (awaited, self.cycle) != self._wait:
            self._wait = awaited, self.cycle
            self._since = self._heard = self.loop.time()
        elif unsent < self._unsent:
            self._heard = self.loop.time()
        self._unsent = unsent
        return awaited

    def _look(self) -> None:
        self._timer = self.loop.call_later(limits.HEAD_SECONDS / _LOOKS_IN_A_DEADLINE, self._look)
        awaited = self._awaited()
        waited, silence = (self.loop.time() - then for then in (self._since, self._heard))
        if awaited == "head":
            is_late = waited > limits.HEAD_SECONDS
        elif awaited == "reader":  # the kernel's buffer can hide a slow reader's progress
            is_late = waited > limits.BODY_SECONDS
        else:  # a body that the application wants gets its 408 from there
            is_refused = awaited == "body" and self.cycle.response_complete
            is_late = is_refused and (
                waited > limits.BODY_SECONDS or silence > limits.SILENCE_SECONDS
            )
        if is_late:
            self._drop()

    def _make_room_for_a_connection(self) -> None:
        """Drop the longest silent, from the host that keeps us waiting on most connections."""
        waiting = [each for each in self.connections if each._wait[0]]
        held = Counter(each._host for each in waiting)
        min(waiting, key=lambda each: (-held[each._host], each._heard))._drop()

    def _drop(self) -> None:
        self.connections.discard(self)
        self.transport.abort()
