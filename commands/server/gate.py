"""What every request passes first: the token, the limits on its body, and the counters."""

import asyncio
import hmac
import time

from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..loopback import names_loopback
from .metrics import Metrics
from .problems import HttpError
from .settings import Settings

HEALTH = "/health"
_BODY_SECONDS = 60
# All the bodies in memory together may be this many times the limit for one.
_BODIES_HELD = 8


class Gate:
    def __init__(self, app: ASGIApp, settings: Settings, metrics: Metrics) -> None:
        self._app = app
        self._settings = settings
        self._metrics = metrics
        self._held = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        began, body = time.perf_counter(), bytearray()

        async def replay() -> Message:
            return {"type": "http.request", "body": bytes(body)}

        async def counting(message: Message) -> None:
            if message["type"] == "http.response.start":
                route = getattr(scope.get("route"), "name", "none")
                self._metrics.answered(route, message["status"], time.perf_counter() - began)
            await send(message)

        try:
            request = Request(scope, receive)
            if scope["path"] != HEALTH:
                self._admit(request)
                if request.method == "POST":
                    await self._receive(request, body)
            await self._app(scope, replay, counting)
        except HttpError as error:
            await error.response()(scope, receive, counting)
        except ClientDisconnect:
            pass
        finally:
            self._held -= len(body)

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

    async def _receive(self, request: Request, body: bytearray) -> None:
        limit = self._settings.max_body
        too_large = HttpError(413, "refused", f"the body is over the limit of {limit:,} bytes")
        if int(request.headers.get("content-length", 0)) > limit:
            raise too_large
        try:
            async with asyncio.timeout(_BODY_SECONDS):
                async for chunk in request.stream():
                    body += chunk
                    self._held += len(chunk)
                    if len(body) > limit:
                        raise too_large
                    if chunk and self._held > _BODIES_HELD * limit:
                        raise HttpError(503, "unavailable", "too many bodies at once", wait=1)
        except TimeoutError:
            message = f"the body took over {_BODY_SECONDS} seconds"
            raise HttpError(408, "refused", message) from None


def _is_local(request: Request) -> bool:
    """A proxy may pass on whatever `Host` its client chose, but most add a header of their own."""
    relayed = any(name in request.headers for name in ("forwarded", "x-forwarded-for", "via"))
    return not relayed and names_loopback(request.headers.getlist("host"))
