"""Every failure as a status and one JSON form: {"error": {"kind", "message"}}."""

import logging
import math
import traceback

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import Response
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from ...ledger.exchange.remote import wire
from ...ledger.format.errors import (
    NotSetUpError,
    RefusedError,
    StorageError,
    StreamMovedError,
    VerificationError,
)
from .replies import reply

_log = logging.getLogger("kya.serve")


class HttpError(Exception):
    def __init__(self, status: int, kind: str, message: str, *, wait: float | None = None) -> None:
        super().__init__(message)
        self.status, self.kind, self.wait = status, kind, wait

    def response(self) -> Response:
        # A refusal may quote a lone surrogate.
        message = str(self).encode(errors="backslashreplace").decode()
        response = reply(wire.FailureMessage(wire.CauseMessage(self.kind, message)), self.status)
        if self.wait is not None:
            response.headers["Retry-After"] = str(math.ceil(self.wait))
        if self.status == 401:
            response.headers["WWW-Authenticate"] = "Bearer"
        return response


def busy(what: str) -> HttpError:
    return HttpError(429, "busy", f"too many {what} at once", wait=1)


async def respond(_request: Request, error: Exception) -> Response:
    # Its frames hold all that was read, in cycles that only a full collection would free.
    traceback.clear_frames(error.__traceback__)
    response = _as_http(error).response()
    if isinstance(error, HTTPException):
        response.headers.update(error.headers or {})
    return response


def _as_http(error: Exception) -> HttpError:
    match error:
        case HttpError():
            return error
        case HTTPException():
            return HttpError(error.status_code, "refused", f"{error.detail}; see /openapi.json")
        case ClientDisconnect():
            return HttpError(408, "refused", "the request did not arrive whole")
        case RequestValidationError():
            first = error.errors()[0]
            return HttpError(422, "refused", f"{'.'.join(map(str, first['loc']))}: {first['msg']}")
        case StreamMovedError():
            return HttpError(409, wire.MOVED, str(error))
        case RefusedError() if not isinstance(error, NotSetUpError):
            return HttpError(422, "refused", str(error))
    _log.error("%s", ascii(str(error))[1:-1])
    if isinstance(error, VerificationError):
        return HttpError(500, wire.VERIFICATION, str(error))
    # The cause names paths and hosts, which are the operator's business.
    if isinstance(error, NotSetUpError):
        lacks = "the ledger key, or a right in its database"
        return HttpError(500, "setup", f"it lacks {lacks}; the server's log has the cause")
    return HttpError(503, "unavailable", "its store failed; the server's log has the cause", wait=1)


HANDLED = (
    HttpError,
    HTTPException,
    ClientDisconnect,
    RequestValidationError,
    RefusedError,
    StorageError,
    VerificationError,
)
