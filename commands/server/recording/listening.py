"""Serve a recorder to the programs of this machine, until a signal ends the run."""

import logging
import signal
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from ...operations.runtime.watchdog import endings
from ...support.loopback import is_loopback
from ..connections import server_for
from ..problems import HttpError

HOST = "127.0.0.1"
_LAST_REPLIES_SECONDS = 2


class LoopbackListener:
    """A subclass answers each request, or raises HttpError before it has sent anything."""

    path: str

    async def answer(self, request: Request, send: Send) -> None:
        raise NotImplementedError

    def refusal(self, request: Request, error: HttpError) -> Callable[..., Awaitable[None]]:
        return JSONResponse({"message": f"kya record: {error}"}, error.status)

    async def begin_to_stop(self) -> None:
        """End whatever would not end by itself."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            _require_local(request)
            if scope["raw_path"].decode("latin-1") != self.path:
                raise HttpError(404, "refused", f"only {self.path} is served here")
            with suppress(ClientDisconnect):
                await self.answer(request, send)
        except HttpError as error:
            await self.refusal(request, error)(scope, receive, send)

    def serve(self, listener: socket.socket, announce: Callable[[str], None]) -> None:
        server = server_for(self)
        server.config.lifespan, server.config.date_header = "off", False
        server.config.timeout_graceful_shutdown = _LAST_REPLIES_SECONDS
        # A reply is left unfinished on purpose, when the server's own was.
        logging.getLogger("uvicorn.error").addFilter(
            lambda entry: not str(entry.msg).startswith("ASGI callable returned without")
        )
        shutdown = server.shutdown

        async def stop(sockets: list[socket.socket] | None = None) -> None:
            await self.begin_to_stop()
            await shutdown(sockets)

        server.shutdown = stop  # type: ignore[method-assign]
        # These stay in place afterwards, so that a second signal does not cut off the run's close.
        for number in endings():
            signal.signal(number, lambda _number, _frame: setattr(server, "should_exit", True))
        announce(f"http://{HOST}:{listener.getsockname()[1]}{self.path}")
        server.run([listener])


def _require_local(request: Request) -> None:
    """A web page can reach loopback too, under its own name or by rebinding one."""
    names = [f"//{request.headers.get('host', '')}", *request.headers.getlist("origin")]
    with suppress(ValueError):
        if all(is_loopback(urlsplit(name).hostname or "?") for name in names):
            return
    raise HttpError(403, "refused", "the request's Host and Origin must be on loopback")
