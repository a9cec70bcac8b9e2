"""What went wrong with a request, and whether to send it again. The rules are OpenAI's SDK's."""

import json
import re
import ssl
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import urllib3
from urllib3.exceptions import InvalidHeader, NewConnectionError, ProtocolError, SSLError

from .....ledger.exchange.remote.transport import Reply
from ..details import excerpt
from .messages import REJECTED_CALL, is_kind, reported_error, whole_calls

_BUSY = (429, 502, 503, 504)
_NUMBER = re.compile(r"[0-9]+(\.[0-9]+)?")
_HINTS = {
    401: "name the variable that holds a valid key with --api-key-env",
    404: "check --model, and that --url ends in the API's base path, usually /v1",
}


@dataclass(frozen=True)
class Patience:
    """`first_delay` doubles with each try. A wait that is `shared` holds back every job."""

    tries: int
    first_delay: float
    shared: bool


NO_PATIENCE = Patience(1, 0, shared=False)
# A rate limit may last a minute. A server that is broken should be reported sooner.
_WITH_A_BUSY_SERVER = Patience(8, 1, shared=True)
_WITH_A_BROKEN_SERVER = Patience(5, 0.25, shared=False)


@dataclass(frozen=True)
class ServerFault:
    """`delay` is the wait that the server asked for. `completion` is as much as it sent."""

    complaint: str
    patience: Patience
    delay: float | None = None
    completion: Any = None


def lost_connection(complaint: str, error: Exception) -> ServerFault:
    """A certificate or a proxy that refuses will refuse again."""
    dropped = isinstance(error, ProtocolError | NewConnectionError | SSLError)
    untrusted = any(isinstance(cause, ssl.SSLCertVerificationError) for cause in error.args)
    patience = _WITH_A_BROKEN_SERVER if dropped and not untrusted else NO_PATIENCE
    return ServerFault(complaint, patience)


def fault_in(reply: Reply, text: str) -> ServerFault | None:
    """`text` is the reply's body without the key. Without a fault, it is the model's turn."""
    if 300 <= reply.status < 400:
        advice = "redirects are not followed; give --url the final address"
        return ServerFault(f"HTTP {reply.status}: {advice}", NO_PATIENCE)
    try:
        document = json.loads(text)
    except ValueError:
        document = None
        if reply.status == 200:
            problem = "the server's reply is not JSON; is --url an OpenAI-compatible API?"
            return ServerFault(problem, NO_PATIENCE)
    error = reported_error(document)
    if reply.status != 200:
        hint = f" ({_HINTS[reply.status]})" if reply.status in _HINTS else ""
        status, complaint = reply.status, f"HTTP {reply.status}{hint}: {excerpt(text)}"
    elif error is not None:
        # OpenRouter has sent its 200 by the time a provider fails, so the status is in the body.
        code = str(error.get("code"))
        status = int(code) if re.fullmatch("[45][0-9][0-9]", code) else 500
        complaint = f"the server reported an error: {excerpt(json.dumps(error))}"
    else:
        return None
    if is_kind(error, REJECTED_CALL):
        return None
    # Asking again would let the model take back a call that it made.
    is_final = is_kind(error, "insufficient_quota") or whole_calls(document)
    patience = NO_PATIENCE if is_final else _patience(status, reply.headers)
    return ServerFault(complaint, patience, _delay_asked_for(reply.headers), document)


def _patience(status: int, headers: Mapping[str, str]) -> Patience:
    advice = headers.get("x-should-retry")
    if advice == "false":
        return NO_PATIENCE
    if status in _BUSY:
        return _WITH_A_BUSY_SERVER
    if advice == "true" or status in (408, 409) or status >= 500:
        return _WITH_A_BROKEN_SERVER
    return NO_PATIENCE


def _delay_asked_for(headers: Mapping[str, str]) -> float | None:
    """Retry-After is seconds or a date (RFC 9110), and some servers send a fraction."""
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if number := _NUMBER.fullmatch(headers.get(name, "").strip()):
            return float(number[0]) / per_second
    with suppress(InvalidHeader, ValueError, OverflowError):
        return urllib3.Retry().parse_retry_after(headers.get("retry-after", ""))
    return None
