"""POST /chat/completions, bounded in time and size, and patient with a rate limit."""

import json
import queue
import re
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import urllib3
from urllib3.exceptions import InvalidHeader, LocationParseError
from urllib3.util import Url, parse_url

from ....ledger.canonical import Json
from ....ledger.errors import RefusedError
from ....ledger.remote.transport import Reply, cause_of, exchange, pool_for
from ..details import excerpt, without_secrets
from ..limits import DEFAULT_LIMITS, Limits
from ..protocol import AdapterError

_PATH = "/chat/completions"
_BUSY = (429, 502, 503, 504)
_MAX_TRIES = 8
_POLL_SECONDS = 0.05
_HINTS = {
    401: "name the variable that holds a valid key with --api-key-env",
    404: "check --model, and that --url ends in the API's base path, usually /v1",
}


@dataclass
class Allowance:
    """What is left to one check. Waiting for a busy server is not the model's time."""

    seconds: float
    wait_seconds: float


class Endpoint:
    """Talks to one URL and no other: a redirect is an error, so the key cannot follow it."""

    def __init__(
        self,
        url: str,
        *,
        limits: Limits = DEFAULT_LIMITS,
        api_key: str | None = None,
        max_wait: float = 300,
    ) -> None:
        if api_key is not None and not re.fullmatch("[!-~]+", api_key):
            raise RefusedError("the API key is empty, or holds a character that no key has")
        self._url = _completions_url(url)
        pool_for(self._url.url)  # refuses a bad HTTPS_PROXY before an attempt can start
        self._limits = limits
        self._max_wait = max_wait
        self._secrets = [api_key] if api_key else []
        self._headers = {"Content-Type": "application/json"}
        if api_key:
            self._headers["Authorization"] = f"Bearer {api_key}"
        self._cancelled = threading.Event()
        self._lock = threading.Lock()
        self._not_before = 0.0  # shared, so that one Retry-After holds back every job

    def allowance(self) -> Allowance:
        return Allowance(self._limits.seconds, self._max_wait)

    def complete(self, body: Json, allowance: Allowance) -> Any:
        """Return the server's JSON with the key taken out, or raise AdapterError."""
        for tries in range(_MAX_TRIES):
            self._wait_our_turn(allowance)
            reply = self._post_in_time(json.dumps(body).encode(), allowance)
            if reply.status not in _BUSY:
                break
            resume = time.monotonic() + _delay(reply.retry_after, tries)
            with self._lock:
                self._not_before = max(self._not_before, resume)
        if reply.status != 200:
            raise AdapterError("ADAPTER_ERROR", self._complaint(reply))
        try:
            return json.loads(self._without_key(reply.body))
        except ValueError:
            problem = "the server's reply is not JSON; is --url an OpenAI-compatible API?"
            raise AdapterError("ADAPTER_ERROR", problem) from None

    def cancel(self) -> None:
        self._cancelled.set()

    def _wait_our_turn(self, allowance: Allowance) -> None:
        while not self._cancelled.is_set():
            delay = self._not_before - time.monotonic()
            if delay <= 0:
                return
            if delay > allowance.wait_seconds:
                problem = f"the server is busy for longer than --max-wait, {self._max_wait:g} s"
                raise AdapterError("ADAPTER_ERROR", problem)
            allowance.wait_seconds -= delay
            self._cancelled.wait(delay)
        raise AdapterError("ABORTED")

    def _post_in_time(self, body: bytes, allowance: Allowance) -> Reply:
        """A socket's timeout starts again with each byte, so another thread does the waiting."""
        deadline = time.monotonic() + allowance.seconds
        outcomes: queue.SimpleQueue[Reply | Exception] = queue.SimpleQueue()

        def post() -> None:
            try:
                outcomes.put(self._post(body, deadline))
            except Exception as error:
                outcomes.put(error)

        threading.Thread(target=post, daemon=True).start()
        while True:
            try:
                outcome = outcomes.get(timeout=_POLL_SECONDS)
                break
            except queue.Empty:
                self._seconds_until(deadline)
        allowance.seconds = self._seconds_until(deadline)
        if isinstance(outcome, AdapterError):
            raise outcome
        if isinstance(outcome, Exception):
            cause = excerpt(cause_of(outcome), self._secrets)
            raise AdapterError("ADAPTER_ERROR", f"no reply from {self._url.netloc}: {cause}")
        return outcome

    def _seconds_until(self, deadline: float) -> float:
        if self._cancelled.is_set():
            raise AdapterError("ABORTED")
        left = deadline - time.monotonic()
        if left <= 0:
            raise self._limits.timed_out()
        return left

    def _post(self, body: bytes, deadline: float) -> Reply:
        def watch(size: int) -> None:
            self._seconds_until(deadline)
            self._limits.check_output(size, "in one reply")

        timeout = urllib3.Timeout(total=self._seconds_until(deadline))
        with pool_for(self._url.url) as pool:
            return exchange(pool, self._url.url, body, self._headers, timeout, watch)

    def _without_key(self, body: bytes) -> str:
        """Respell JSON first, so that a key which the server echoes has one spelling."""
        try:
            text = json.dumps(json.loads(body), ensure_ascii=False)
        except RecursionError:
            return ""
        except ValueError:
            text = body.decode(errors="replace")
        return without_secrets(text, [json.dumps(key)[1:-1] for key in self._secrets])

    def _complaint(self, reply: Reply) -> str:
        if 300 <= reply.status < 400:
            return f"HTTP {reply.status}: redirects are not followed; give --url the final address"
        hint = f" ({_HINTS[reply.status]})" if reply.status in _HINTS else ""
        return f"HTTP {reply.status}{hint}: {excerpt(self._without_key(reply.body))}"


def _completions_url(given: str) -> Url:
    """No refusal repeats the URL, which may hold a password."""
    try:
        url = parse_url(given.strip())
    except LocationParseError:
        url = Url()
    if url.scheme not in ("http", "https") or not url.host:
        raise RefusedError("--url must be an http:// or https:// address, usually ending in /v1")
    if url.auth:
        raise RefusedError("--url must not hold a password; name a variable with --api-key-env")
    base = (url.path or "").rstrip("/").removesuffix(_PATH)
    return url._replace(path=base + _PATH, fragment=None)


def _delay(retry_after: str, tries: int) -> float:
    """Retry-After is seconds or a date (RFC 9110), and some servers send a fraction."""
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after.strip()):
        return float(retry_after)
    with suppress(InvalidHeader, ValueError, OverflowError):
        return urllib3.Retry().parse_retry_after(retry_after)
    return float(2**tries)
