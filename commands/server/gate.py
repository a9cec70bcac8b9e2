"""What every request passes first: the token, and the counters."""

import hmac
import time

from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..support.loopback import names_loopback
from .metrics import Metrics
from .problems import HttpError
from .settings import Settings

HEALTH = "/health"


class Gate:
    def __init__(self, app: ASGIApp, settings: Settings, metrics: Metrics) -> None:
        self._app = app
        self._settings = settings
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        began = time.perf_counter()

        async def counting(message: Message) -> None:
            if message["type"] == "http.response.start":
                route = getattr(scope.get("route"), "name", "none")
                self._metrics.answered(route, message["status"], time.perf_counter() - began)
            await send(message)

        try:
            if scope["path"] != HEALTH:
                self._admit(Request(scope))
        except HttpError as error:
            await error.response()(scope, receive, counting)
        else:
            await self._app(scope, receive, counting)

    def _admit(self, request: Request) -> None:
        if token := self._settings.token:
            scheme, _, given = request.headers.get("authorization", "").partition(" ")
            if not hmac.compare_digest(
                f"{scheme.lower()} {given}".encode(), b"bearer " + token.encode()
            ):
                raise HttpError(401, "token", "send this server's token as `Authorization: Bearer`")
        elif not self._settings.public and not _is_local(request):
            # Or a proxy in front, or a web page that rebinds its name, would publish the ledger.
            raise HttpError(
                403, "forbidden", "without a token or --public, only localhost is served"
            )


def _is_local(request: Request) -> bool:
    """A proxy may pass on whatever `Host` its client chose, but most add a header of their own."""
    relayed = any(name in request.headers for name in ("forwarded", "x-forwarded-for", "via"))
    return not relayed and names_loopback(request.headers.getlist("host"))
