"""Requests to one server, bounded in time and size, and tried again where that is safe.

A server that is down, or a proxy's error page, is a StorageError and never a tamper alarm.
"""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import msgspec
import urllib3
from urllib3.exceptions import ConnectTimeoutError, HTTPError, SSLError

from ...format.errors import (
    KyaError,
    NotAllowedError,
    OutcomeUnknownError,
    RefusedError,
    StorageError,
    StreamMovedError,
    VerificationError,
)
from . import wire
from .transport import Reply, cause_of, exchange, pool_for, within

MAX_REPLY_BYTES = 1 << 30
SILENCE_SECONDS = 60.0
PAUSES = (0.1, 0.4, 1.5, 4.0)
_REPLY_SECONDS = 600
_RATE_WAIT_SECONDS = 120
_TRY_AGAIN = (408, 502, 503, 504)
_UNREADABLE = (msgspec.DecodeError, UnicodeError, RecursionError)

_Message = TypeVar("_Message", bound=msgspec.Struct)


class OldHeadError(RefusedError):
    """The server will not prove streams at a head so far back."""


_BY_KIND: dict[str, type[KyaError]] = {
    wire.VERIFICATION: VerificationError,
    wire.FORBIDDEN: NotAllowedError,
    wire.MOVED: StreamMovedError,
    wire.OLD_HEAD: OldHeadError,
}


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

    def ask(
        self, path: str, answer: type[_Message], question: msgspec.Struct | None = None
    ) -> _Message:
        encoded = msgspec.json.encode(question) if question else None
        return self._keep_trying(path, answer, lambda _again: encoded, False)

    def send(self, path: str, answer: type[_Message], body: Callable[[bool], bytes]) -> _Message:
        """`body` is told whether an earlier try may have landed."""
        return self._keep_trying(path, answer, body, True)

    def require(self, holds: bool, problem: str) -> None:
        """State what an answer must meet, beyond its type."""
        if not holds:
            raise self._no_ledger(problem)

    def _keep_trying(
        self, path: str, answer: type[_Message], body: Callable[[bool], bytes | None], writes: bool
    ) -> _Message:
        pauses, patience, in_doubt = iter(PAUSES), _RATE_WAIT_SECONDS, False
        while True:
            failure: KyaError
            try:
                reply = self._request(path, body(in_doubt))
                if reply.status == 200:
                    return self._answer(reply, answer)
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

    def _answer(self, reply: Reply, answer: type[_Message]) -> _Message:
        try:
            return msgspec.json.decode(reply.body, type=answer)
        except msgspec.ValidationError as error:
            raise self._no_ledger(self._quoted(str(error))) from None
        except _UNREADABLE:
            raise self._no_ledger("not JSON") from None

    def _no_ledger(self, problem: str) -> StorageError:
        return StorageError(f"{self.base} does not answer as a ledger does: {problem}")

    def _failure(self, reply: Reply) -> KyaError:
        if reply.status == 401:
            wanted = "does not take the token in" if self._token else "needs a token; set"
            return NotAllowedError(f"{self.base} {wanted} KYA_TOKEN")
        if 300 <= reply.status < 400:
            return RefusedError(f"{self.base} redirects, which is not followed; give the final URL")
        with suppress(*_UNREADABLE):
            cause = msgspec.json.decode(reply.body, type=wire.FailureMessage).error
            usual = RefusedError if reply.status < 500 else StorageError
            return _BY_KIND.get(cause.kind, usual)(
                f"{self.base} says: {self._quoted(cause.message)}"
            )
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
