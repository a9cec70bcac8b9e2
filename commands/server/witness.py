"""A witness over HTTP."""

import logging
from collections.abc import Callable

from fastapi import FastAPI, Request, Response
from starlette.requests import ClientDisconnect

from ...ledger.format.errors import KyaError
from ...ledger.proofs.notes import MAX_NOTE_CHARACTERS
from ..operations.transparency.witness import Answer, Witness
from . import limits
from .bodies import BodyBudget
from .lanes import Lane
from .problems import HttpError


def witness_app(witness: Witness) -> FastAPI:
    app = FastAPI(openapi_url=None)
    bodies = BodyBudget(MAX_NOTE_CHARACTERS, limits.READ_BODIES_BYTES)
    # Cosigning may wait for an audit, and readers should not.
    cosigning, reads = (
        Lane(work, limits.QUICK_READS, limits.QUICK_READS_WAITING)
        for work in ("checkpoints", "reads")
    )

    @app.post("/add-checkpoint")
    async def add_checkpoint(request: Request) -> Response:
        async with bodies.holding(request) as body:
            return await _answer(cosigning, lambda: witness.add_checkpoint(bytes(body)))

    @app.get("/{hashed_origin}/checkpoint")
    async def latest(hashed_origin: str) -> Response:
        return await _answer(reads, lambda: witness.latest(hashed_origin))

    @app.exception_handler(HttpError)
    async def refuse(_request: Request, error: HttpError) -> Response:
        return _reply(Answer(error.status, f"{error}\n"))

    @app.exception_handler(ClientDisconnect)
    async def give_up(_request: Request, _error: ClientDisconnect) -> Response:
        return _reply(Answer(408, "the request did not arrive whole\n"))

    return app


async def _answer(lane: Lane, work: Callable[[], Answer]) -> Response:
    try:
        return _reply(await lane.run(work))
    except KyaError as error:
        logging.getLogger(__name__).error("%s", error)
        return _reply(Answer(503, "the witness cannot reach its own state\n"))


def _reply(answer: Answer) -> Response:
    headers = {"Content-Type": answer.media_type, "X-Content-Type-Options": "nosniff"}
    return Response(answer.text, answer.status, headers)
