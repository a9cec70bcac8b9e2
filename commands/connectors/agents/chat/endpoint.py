"""POST /chat/completions, bounded in time and size, and patient with a failing server."""

import json
import queue
import re
import threading
import time
from dataclasses import dataclass
from itertools import count
from typing import Any

import urllib3
from urllib3.exceptions import LocationParseError
from urllib3.util import Url, parse_url

from .....ledger.exchange.remote.transport import Reply, cause_of, exchange, pool_for
from .....ledger.format.canonical import Json
from .....ledger.format.errors import RefusedError
from ..details import excerpt, without_secrets
from ..limits import DEFAULT_LIMITS, Limits
from ..protocol import AdapterError
from .faults import ServerFault, fault_in, lost_connection

_PATH = "/chat/completions"
_POLL_SECONDS = 0.05


class ChatServerError(AdapterError):
    """The server failed, not the model. `completion` is what it sent of the model's turn."""

    def __init__(self, detail: str, completion: Any = None) -> None:
        super().__init__("ADAPTER_ERROR", detail)
        self.completion = completion


@dataclass
class Allowance:
    """What is left to one check. Waits and failed requests are not the model's time."""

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
        resume, complaint = 0.0, "it asked another check to wait"
        for tries in count(1):
            self._wait_until(resume, allowance, complaint)
            began = time.monotonic()
            text, fault = self._try(json.dumps(body).encode(), began + allowance.seconds)
            now = time.monotonic()
            if fault is None:
                allowance.seconds -= now - began
                break
            if tries >= fault.patience.tries:
                raise ChatServerError(fault.complaint, fault.completion)
            allowance.wait_seconds -= now - began
            backoff = fault.patience.first_delay * 2 ** (tries - 1)
            resume = now + (backoff if fault.delay is None else fault.delay)
            complaint = fault.complaint
            if fault.patience.shared:
                with self._lock:
                    self._not_before = max(self._not_before, resume)
        return json.loads(text)

    def cancel(self) -> None:
        self._cancelled.set()

    def _wait_until(self, resume: float, allowance: Allowance, complaint: str) -> None:
        while not self._cancelled.is_set():
            delay = max(resume, self._not_before) - time.monotonic()
            if delay <= 0:
                return
            if delay > allowance.wait_seconds:
                limit = f"--max-wait, {self._max_wait:g} s"
                raise ChatServerError(f"the server needs longer than {limit}: {complaint}")
            allowance.wait_seconds -= delay
            self._cancelled.wait(delay)
        raise AdapterError("ABORTED")

    def _try(self, body: bytes, deadline: float) -> tuple[str, ServerFault | None]:
        outcome = self._post_in_time(body, deadline)
        if isinstance(outcome, AdapterError):
            raise outcome
        if isinstance(outcome, Exception):
            cause = excerpt(cause_of(outcome), self._secrets)
            return "", lost_connection(f"no reply from {self._url.netloc}: {cause}", outcome)
        text = self._without_key(outcome.body)
        return text, fault_in(outcome, text)

    def _post_in_time(self, body: bytes, deadline: float) -> Reply | Exception:
        """A socket's timeout starts again with each byte, so another thread does the waiting."""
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
        self._seconds_until(deadline)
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
