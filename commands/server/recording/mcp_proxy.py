"""Pass Streamable HTTP between MCP clients and one server, and give a copy to the recorder."""

import asyncio
from collections.abc import Iterable
from functools import cached_property, partial

import aiohttp
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.types import Send
from yarl import URL

from ....ledger.format.errors import KyaError, RefusedError
from ...connectors.recorders.mcp import MAX_LINE_BYTES
from ...connectors.recorders.mcp_http import McpExchange
from ...operations.runtime.http_recording import HttpRecording
from ..bodies import BodyBudget
from ..problems import HttpError
from .listening import LoopbackListener

# RFC 9110, section 7.6.1: these describe one connection, and end with it.
_OF_ONE_HOP = (
    *(b"connection", b"keep-alive", b"proxy-authorization", b"proxy-connection"),
    *(b"te", b"transfer-encoding", b"upgrade"),
)
_OF_OUR_REQUEST = (b"host", b"content-length", b"expect")
_CONNECT_SECONDS = 30
# Shorter than servers keep an idle connection, so that no call is sent into one that is closing.
_IDLE_SECONDS = 1


def upstream_at(given: str) -> URL:
    """The address is never echoed, since it may hold a key."""
    try:
        url = URL(given.strip()).with_fragment(None)
    except ValueError:
        url = URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise RefusedError("--url takes the server's address, such as http://127.0.0.1:8000/mcp")
    if url.user or url.password:
        raise RefusedError("--url holds a password; have the client send it in a header")
    return url


class McpHttpProxy(LoopbackListener):
    def __init__(self, recording: HttpRecording, upstream: URL) -> None:
        self._recording, self._upstream, self.path = recording, upstream, upstream.raw_path
        self._bodies = BodyBudget(MAX_LINE_BYTES, 4 * MAX_LINE_BYTES)
        self._relays: set[asyncio.Task[None]] = set()
        self._is_stopping = False

    @cached_property
    def _client(self) -> aiohttp.ClientSession:
        """It adds nothing, remembers nothing and takes no proxy from the environment."""
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=_IDLE_SECONDS),
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=_CONNECT_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
            auto_decompress=False,
            max_field_size=1 << 16,
        )

    async def begin_to_stop(self) -> None:
        self._is_stopping = True
        for relay in self._relays:
            relay.cancel()
        await self._client.close()

    async def answer(self, request: Request, send: Send) -> None:
        async with self._bodies.holding(request) as arrived:
            body = bytes(arrived)
            exchange = await self._recorded(request, body)
        if self._is_stopping:
            self._recording.queue(partial(exchange.give_up, "not-run"))
            raise HttpError(503, "refused", "the proxy is stopping")
        relay = asyncio.create_task(self._relay(request, body, exchange, send))
        # With the body read, this returns when the client leaves or the reply is complete.
        leaving = asyncio.ensure_future(request.receive())
        self._relays.add(relay)
        try:
            await asyncio.wait((relay, leaving), return_when=asyncio.FIRST_COMPLETED)
        finally:
            self._relays.remove(relay)
            leaving.cancel()
        if relay.cancel():
            self._recording.queue(exchange.client_left)
        elif not relay.cancelled():
            relay.result()

    async def _recorded(self, request: Request, body: bytes) -> McpExchange:
        exchange = self._recording.exchange(request.headers)
        if not self._recording.fails_closed:
            self._recording.queue_request(exchange, body)
            return exchange
        try:
            await asyncio.to_thread(self._recording.commit_request, exchange, body)
        except KyaError as error:
            raise HttpError(503, "refused", f"not recorded, so not passed on: {error}") from None
        return exchange

    async def _relay(
        self, request: Request, body: bytes, exchange: McpExchange, send: Send
    ) -> None:
        """Each copy is queued before it is sent, so that the recorder sees what the client did."""
        queue = self._recording.queue
        async with await self._forward(request, body) as reply:
            headers = _end_to_end(reply.raw_headers)
            named = Headers(raw=[(name.lower(), value) for name, value in headers])
            queue(partial(exchange.reply, reply.status, named))
            await send({"type": "http.response.start", "status": reply.status, "headers": headers})
            try:
                async for chunk in reply.content.iter_any():
                    queue(partial(exchange.reply_chunk, chunk), len(chunk))
                    if reply.content.at_eof():
                        break
                    await send({"type": "http.response.body", "body": chunk, "more_body": True})
                else:
                    chunk = b""
            except (aiohttp.ClientError, OSError):
                return  # an unfinished reply breaks the client's connection, as ours was broken
            queue(exchange.reply_ended)
        await send({"type": "http.response.body", "body": chunk})

    async def _forward(self, request: Request, body: bytes) -> aiohttp.ClientResponse:
        headers = [
            (name.decode(), value.decode(errors="replace"))
            for name, value in _end_to_end(request.headers.raw)
            if name not in _OF_OUR_REQUEST
        ]
        url = self._with_query(request.scope["query_string"].decode("latin-1"))
        try:
            return await self._client.request(
                request.method, url, headers=headers, data=body or None, allow_redirects=False
            )
        except (aiohttp.ClientError, OSError, ValueError) as error:
            cause = type(error).__name__  # its text would repeat the address
            raise HttpError(502, "refused", f"the server did not answer ({cause})") from None

    def _with_query(self, query: str) -> URL:
        own = self._upstream.raw_query_string
        if query in ("", own):
            return self._upstream
        return URL(f"{self._upstream}{'&' if own else '?'}{query}", encoded=True)


def _end_to_end(headers: Iterable[tuple[bytes, bytes]]) -> list[tuple[bytes, bytes]]:
    return [(name, value) for name, value in headers if name.lower() not in _OF_ONE_HOP]
