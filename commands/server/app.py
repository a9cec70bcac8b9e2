"""The application, and running it on a socket."""

import os
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import uvicorn
from fastapi import APIRouter, Depends, FastAPI
from fastapi.responses import Response
from fastapi.security import HTTPBearer

from ...ledger.errors import RefusedError
from ...ledger.ledger import Ledger
from ...ledger.sources import WholeSource
from . import problems, reading
from .appending import Appends
from .committer import Committer
from .gate import HEALTH, Gate
from .metrics import CONTENT_TYPE, Metrics
from .replies import Health, failures, reply
from .settings import Settings

_ABOUT = (
    "A signed, append-only ledger of evidence about AI agents. Believe no reply: check each "
    "against a seal, as `kya --ledger URL` does."
)


def create_app(ledger: Ledger, settings: Settings) -> FastAPI:
    source = ledger.source
    if not ledger.is_stored or not isinstance(source, WholeSource):
        raise RefusedError(f"only a folder or a database is served; `kya mirror {ledger.name} DIR`")
    metrics, committer = Metrics(source), None
    if not settings.read_only:
        committer = Committer(ledger, settings.heartbeat, metrics.committed)
    appends = Appends(ledger, settings, committer)

    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        if committer:
            committer.start()
        yield
        appends.close()
        if committer:
            committer.stop()

    # No documentation pages: they load scripts from other hosts.
    app = FastAPI(
        title="kya-ledger",
        version="1",
        description=_ABOUT,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        lifespan=lifespan,
        exception_handlers=dict.fromkeys(problems.HANDLED, problems.respond),
    )
    # This only documents the token. The gate checks it, before any body is read.
    security = [Depends(HTTPBearer(auto_error=False))] if settings.token else []
    for router in (appends.routes(), reading.routes(source), _watching(metrics)):
        app.include_router(router, dependencies=security)

    @app.get(HEALTH, response_model=Health, responses=failures(500, 503))
    def health() -> Response:
        """Whether the store answers with a sealed head. It needs no token."""
        source.newest_seal()
        return reply({"status": "ok"})

    app.add_middleware(Gate, settings=settings, metrics=metrics)
    return app


def _watching(metrics: Metrics) -> APIRouter:
    router = APIRouter(responses=failures(401, 403))

    @router.get(
        "/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}}
    )
    def prometheus() -> Response:
        """Prometheus metrics."""
        return Response(metrics.text(), media_type=CONTENT_TYPE)

    return router


def listen(host: str, port: int) -> socket.socket:
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address[:2], family=family, backlog=1024)
    except (socket.gaierror, UnicodeError):
        raise RefusedError(f"cannot listen on {host!r}: no such host") from None
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise RefusedError(f"cannot listen on {host} port {port}: {cause}") from None
    # Accepted connections inherit this. Without it, each reply's body waits for a delayed ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def server_for(app: FastAPI) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        http="h11",  # it bounds the size of a request's head, whatever else is installed
        ws="none",
        timeout_graceful_shutdown=30,
    )
    return uvicorn.Server(config)
