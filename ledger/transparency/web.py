"""One HTTP exchange, bounded in time and size. A server that is down is no tamper alarm."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import urllib3
from urllib3.exceptions import HTTPError

from ..errors import StorageError
from ..remote.connection import pool_for


@dataclass(frozen=True)
class Reply:
    status: int
    media_type: str
    body: bytes


class Site:
    """Talks to the paths under one URL. A redirect is not followed."""

    def __init__(self, url: str, seconds: float) -> None:
        self.url = url.rstrip("/")
        self._seconds = seconds
        self._pool = pool_for(self.url)

    def close(self) -> None:
        self._pool.clear()

    def request(self, path: str, limit: int, body: str | None = None) -> Reply:
        """GET, or with a body POST. The limit counts bytes after any gzip."""
        url, deadline = f"{self.url}/{path}", time.monotonic() + self._seconds
        with _reaching(url):
            response = self._pool.request(
                "GET" if body is None else "POST",
                url,
                body=body and body.encode(),
                headers={"Accept-Encoding": "gzip"},
                timeout=urllib3.Timeout(total=self._seconds),
                retries=False,
                redirect=False,
                preload_content=False,
            )
            received = bytearray()
            while chunk := response.read1(1 << 16, decode_content=True):
                received += chunk
                if len(received) > limit or time.monotonic() > deadline:
                    response.close()
                    raise StorageError(
                        f"{url} sends over {limit:,} bytes, or takes over {self._seconds:g} seconds"
                    )
            response.release_conn()
        media_type = response.headers.get("Content-Type", "").partition(";")[0].strip()
        return Reply(response.status, media_type, bytes(received))


@contextmanager
def _reaching(url: str) -> Iterator[None]:
    try:
        yield
    except HTTPError as error:
        cause = error.__cause__ or error
        said = getattr(cause, "strerror", None) or str(cause)
        raise StorageError(f"cannot reach {url}: {said:.300}") from None
