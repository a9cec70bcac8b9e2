"""Requests to a witness or a static site. A server that is down is no tamper alarm."""

import urllib3
from urllib3.exceptions import HTTPError

from ..format.errors import StorageError
from .remote.transport import Reply, cause_of, exchange, pool_for, within

__all__ = ["Reply", "WebSite"]


class WebSite:
    """Talks to the paths under one URL."""

    def __init__(self, url: str, seconds: float) -> None:
        self.url = url.rstrip("/")
        self._seconds = seconds
        self._pool = pool_for(self.url)

    def close(self) -> None:
        self._pool.clear()

    def request(self, path: str, limit: int, body: str | None = None) -> Reply:
        """GET, or with a body POST. The limit counts bytes after any gzip."""
        url, sent = f"{self.url}/{path}", None if body is None else body.encode()
        timeout, watch = urllib3.Timeout(total=self._seconds), within(limit, self._seconds, url)
        try:
            return exchange(self._pool, url, sent, {"Accept-Encoding": "gzip"}, timeout, watch)
        except HTTPError as error:
            raise StorageError(f"cannot reach {url}: {cause_of(error):.300}") from None
