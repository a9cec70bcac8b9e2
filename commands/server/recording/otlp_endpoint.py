"""Take traces by OTLP/HTTP, as protobuf or JSON."""

import asyncio
from collections.abc import Awaitable, Callable

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Send

from ....ledger.format.errors import KyaError, RefusedError
from ...connectors.recorders.http_bodies import OversizedBodyError, decompressed
from ...connectors.recorders.otlp import protobuf
from ...connectors.recorders.otlp.spans import spans_of_json, spans_of_protobuf
from ...operations.runtime.otlp_recording import OtlpRecording
from ..bodies import BodyBudget
from ..problems import HttpError
from .listening import LoopbackListener

MAX_BATCH_BYTES = 32 << 20
_PROTOBUF, _JSON = "application/x-protobuf", "application/json"
# OTLP has an exporter send the batch again after these statuses, and drop it after our others.
_TRY_AGAIN = 429, 503


class OtlpEndpoint(LoopbackListener):
    path = "/v1/traces"

    def __init__(self, recording: OtlpRecording) -> None:
        self._recording = recording
        self._bodies = BodyBudget(MAX_BATCH_BYTES, 4 * MAX_BATCH_BYTES)
        self._one_at_a_time = asyncio.Lock()

    async def answer(self, request: Request, send: Send) -> None:
        kind = _media_type(request)
        if request.method != "POST":
            raise HttpError(405, "refused", "traces are sent by POST")
        try:
            if kind not in (_PROTOBUF, _JSON):
                raise HttpError(415, "refused", f"the Content-Type is {_PROTOBUF} or {_JSON}")
            encoding = request.headers.get("content-encoding", "")
            async with self._bodies.holding(request) as body, self._one_at_a_time:
                await asyncio.to_thread(self._take, bytes(body), kind, encoding)
        except HttpError as error:
            if error.status not in _TRY_AGAIN:
                self._recording.note_refusal(str(error))
            raise
        accepted = Response(b"{}" if kind == _JSON else b"", media_type=kind)
        await accepted(request.scope, request.receive, send)

    def refusal(self, request: Request, error: HttpError) -> Callable[..., Awaitable[None]]:
        if _media_type(request) != _PROTOBUF:
            return super().refusal(request, error)
        return Response(protobuf.status(str(error)), error.status, media_type=_PROTOBUF)

    def _take(self, body: bytes, kind: str, encoding: str) -> None:
        read = spans_of_json if kind == _JSON else spans_of_protobuf
        try:
            self._recording.take(read(decompressed(body, encoding, MAX_BATCH_BYTES)))
        except RefusedError as error:
            status = 413 if isinstance(error, OversizedBodyError) else 400
            raise HttpError(status, "refused", str(error)) from None
        try:
            self._recording.commit_if_failing_closed()
        except KyaError as error:
            raise HttpError(503, "storage", str(error)) from None


def _media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()
