"""The application that serves a ledger."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import APIRouter, Depends, FastAPI
from fastapi.responses import Response
from fastapi.security import HTTPBearer

from ...ledger.exchange.remote.wire import HealthMessage
from ...ledger.format.errors import RefusedError
from ...ledger.ledger import Ledger
from . import limits, problems
from .appending import Appends
from .committer import Committer
from .gate import HEALTH, Gate
from .lanes import Lane
from .metrics import CONTENT_TYPE, Metrics
from .reading import Reads
from .replies import OpenApi, components, failures, gives, reply
from .settings import Settings

_ABOUT = (
    "A signed, append-only ledger of evidence about AI agents. Believe no reply: check each "
    "against a seal, as `kya --ledger URL` does."
)


class _DescribedApp(FastAPI):
    def openapi(self) -> OpenApi:
        document = super().openapi()
        document.setdefault("components", {})["schemas"] = components()
        return document


def create_app(ledger: Ledger, settings: Settings) -> FastAPI:
    source = ledger.stored
    if not source:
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
    app = _DescribedApp(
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
    # A thread of their own, so that they answer however busy the readers are.
    watching = Lane("probes", 1, limits.QUICK_READS_WAITING)
    for router in (appends.routes(), Reads(source).routes(), _metrics_route(metrics, watching)):
        app.include_router(router, dependencies=security)

    @app.get(HEALTH, responses=gives(HealthMessage) | failures(429, 500, 503))
    async def health() -> Response:
        """Whether the store answers with a sealed head. It needs no token."""
        await watching.run(source.newest_seal)
        return reply(HealthMessage("ok"))

    app.add_middleware(Gate, settings=settings, metrics=metrics)
    return app


def _metrics_route(metrics: Metrics, watching: Lane) -> APIRouter:
    router = APIRouter(responses=failures(401, 403, 429))

    @router.get(
        "/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}}
    )
    async def prometheus() -> Response:
        """Prometheus metrics."""
        return Response(await watching.run(metrics.text), media_type=CONTENT_TYPE)

    return router
