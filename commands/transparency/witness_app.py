"""A witness over HTTP."""

import asyncio
import logging
from collections.abc import Callable

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from ...ledger.errors import KyaError
from ...ledger.transparency.notes import MAX_NOTE_CHARACTERS
from .witness import Answer, Witness

_BODY_SECONDS = 10


def witness_app(witness: Witness) -> FastAPI:
    app = FastAPI(openapi_url=None)

    @app.post("/add-checkpoint")
    async def add_checkpoint(request: Request) -> Response:
        body = bytearray()
        try:
            async with asyncio.timeout(_BODY_SECONDS):
                async for chunk in request.stream():
                    body += chunk
                    if len(body) > MAX_NOTE_CHARACTERS:
                        return _reply(Answer(413, f"over {MAX_NOTE_CHARACTERS} bytes\n"))
        except (TimeoutError, ClientDisconnect):
            return _reply(Answer(408, "the request did not arrive whole\n"))
        return await _answer(lambda: witness.add_checkpoint(bytes(body)))

    @app.get("/{hashed_origin}/checkpoint")
    async def latest(hashed_origin: str) -> Response:
        return await _answer(lambda: witness.latest(hashed_origin))

    return app


async def _answer(work: Callable[[], Answer]) -> Response:
    try:
        return _reply(await run_in_threadpool(work))
    except KyaError as error:
        logging.getLogger(__name__).error("%s", error)
        return _reply(Answer(503, "the witness cannot reach its own state\n"))


def _reply(answer: Answer) -> Response:
    headers = {"Content-Type": answer.media_type, "X-Content-Type-Options": "nosniff"}
    return Response(answer.text, answer.status, headers)
