"""Requests to one server, bounded in time and size, and tried again where that is safe.

A server that is down, or a proxy's error page, is a StorageError and never a tamper alarm.
"""

import json
import re
import time
from collections.abc import Callable

import orjson
import urllib3
from urllib3.exceptions import ConnectTimeoutError, HTTPError, SSLError

from ..canonical import Json
from ..errors import (
    KyaError,
    OutcomeUnknownError,
    RefusedError,
    StorageError,
    StreamMovedError,
    VerificationError,
)
from ..shapes import Shape, ShapeError
from .transport import Reply, cause_of, exchange, pool_for, within

MAX_REPLY_BYTES = 1 << 30
SILENCE_SECONDS = 60.0
PAUSES = (0.1, 0.4, 1.5, 4.0)
_REPLY_SECONDS = 600
_RATE_WAIT_SECONDS = 120
_TRY_AGAIN = (408, 502, 503, 504)


class Connection:
    def __init__(self, base: str, token: str | None) -> None:
        if token is not None and not re.fullmatch("[!-~]+", token):
            raise RefusedError("the token is empty, or holds a character that no token has")
        self.base = base
        self._token = token
        self._pool = pool_for(base)
        self._headers = {"Content-Type": "application/json"}
        if token:
            self._headers["Authorization"] = f"Bearer {token}"

    def close(self) -> None:
        self._pool.clear()

    def ask(self, path: str, shape: Shape, body: Json | None = None) -> Json:
        encoded = json.dumps(body).encode() if body else None
        return self._keep_trying(path, shape, lambda _again: encoded, False)

    def send(self, path: str, shape: Shape, body: Callable[[bool], bytes]) -> Json:
        """`body` is told whether an earlier try may have landed."""
        return self._keep_trying(path, shape, body, True)

    def _keep_trying(
        self, path: str, shape: Shape, body: Callable[[bool], bytes | None], writes: bool
    ) -> Json:
        pauses, patience, in_doubt = iter(PAUSES), _RATE_WAIT_SECONDS, False
        while True:
            failure: KyaError
            try:
                reply = self._request(path, body(in_doubt))
                if reply.status == 200:
                    return self._answer(reply, shape)
            except StorageError as error:
                failure, in_doubt, pause = error, writes, None
            except HTTPError as error:
                failure = StorageError(f"cannot reach {self.base}: {self._quoted(cause_of(error))}")
                in_doubt |= writes and not isinstance(error, ConnectTimeoutError)
                pause = None if _is_bad_certificate(error) else next(pauses, None)
            else:
                failure, pause = self._failure(reply), None
                in_doubt |= writes and _leaves_doubt(reply)
                if reply.status in _TRY_AGAIN:
                    pause = next(pauses, None)
                elif reply.status == 429 and re.fullmatch("[0-9]{1,6}", reply.retry_after):
                    patience -= (wait := max(1, int(reply.retry_after)))
                    pause = wait if patience >= 0 else None
            if pause is None:
                raise _doubted(failure) if in_doubt else failure
            time.sleep(pause)

    def _request(self, path: str, body: bytes | None) -> Reply:
        timeout = urllib3.Timeout(connect=10, read=SILENCE_SECONDS)
        watch = within(MAX_REPLY_BYTES, _REPLY_SECONDS, self.base)
        return exchange(self._pool, self.base + path, body, self._headers, timeout, watch)

    def _answer(self, reply: Reply, shape: Shape) -> Json:
        try:
            answer: Json = orjson.loads(reply.body)
            shape.check(answer)
        except (orjson.JSONDecodeError, ShapeError) as error:
            problem = self._quoted(str(error)) if isinstance(error, ShapeError) else "not JSON"
            raise StorageError(f"{self.base} does not answer as a ledger does: {problem}") from None
        return answer

    def _failure(self, reply: Reply) -> KyaError:
        if reply.status == 401:
            wanted = "does not take the token in" if self._token else "needs a token; set"
            return RefusedError(f"{self.base} {wanted} KYA_TOKEN")
        if 300 <= reply.status < 400:
            return RefusedError(f"{self.base} redirects, which is not followed; give the final URL")
        try:
            stated = orjson.loads(reply.body)
        except orjson.JSONDecodeError:
            stated = None
        match stated:
            case {"error": {"kind": str(kind), "message": str(message)}}:
                said = f"{self.base} says: {self._quoted(message)}"
                if kind == "verification":
                    return VerificationError(said)
                if kind == "moved":
                    return StreamMovedError(said)
                return RefusedError(said) if reply.status < 500 else StorageError(said)
        advice = "the server behind it may be down" if reply.status > 500 else "check the URL"
        said = f"{self.base} gives HTTP {reply.status}, and not a ledger's answer; {advice}"
        return RefusedError(said) if 400 <= reply.status < 500 else StorageError(said)

    def _quoted(self, text: str) -> str:
        return (text.replace(self._token, "***") if self._token else text)[:500]


def _doubted(failure: KyaError) -> KyaError:
    """A refusal would promise that nothing was written. Only a moved stream still shows that."""
    if isinstance(failure, StreamMovedError | VerificationError):
        return failure
    return OutcomeUnknownError(str(failure))


def _leaves_doubt(reply: Reply) -> bool:
    """A proxy that gives up, or a server that breaks, cannot say what became of a commit."""
    is_foreign = reply.media_type != "application/json"
    return reply.status in _TRY_AGAIN or (reply.status >= 500 and is_foreign)


def _is_bad_certificate(error: HTTPError) -> bool:
    return isinstance(error, SSLError) and "CERTIFICATE_VERIFY_FAILED" in str(error)
