"""One HTTP exchange with one URL. It follows no redirect, so a token cannot follow one either."""

import time
from collections.abc import Callable, Mapping
from typing import NamedTuple
from urllib.parse import unquote
from urllib.request import getproxies, proxy_bypass

import urllib3
from urllib3.exceptions import HTTPError
from urllib3.util import parse_url

from ...format.errors import RefusedError, StorageError

# Is told how many bytes have arrived so far, and raises to end the exchange.
Watch = Callable[[int], None]


class Reply(NamedTuple):
    status: int
    media_type: str
    retry_after: str
    body: bytes
    headers: Mapping[str, str]


def pool_for(base: str) -> urllib3.PoolManager:
    """Only HTTPS goes through a proxy, which then sees a tunnel and never the token."""
    try:
        url = parse_url(base)
        if not url.host:
            raise RefusedError("the server's URL names no host")
        given = getproxies().get("https")
        if url.scheme != "https" or not given or proxy_bypass(url.netloc or ""):
            return urllib3.PoolManager(maxsize=8)
        proxy = parse_url(given if "://" in given else f"http://{given}")
        headers = urllib3.make_headers(proxy_basic_auth=proxy.auth and unquote(proxy.auth))
        return urllib3.ProxyManager(proxy._replace(auth=None).url, proxy_headers=headers, maxsize=8)
    except HTTPError:
        raise RefusedError("the server's URL, or HTTPS_PROXY, is not a valid address") from None


def exchange(
    pool: urllib3.PoolManager,
    url: str,
    body: bytes | None,
    headers: Mapping[str, str],
    timeout: urllib3.Timeout,
    watch: Watch,
) -> Reply:
    """GET, or with a body POST, once. A reply is decompressed only if `headers` ask for that."""
    with pool.request(
        "GET" if body is None else "POST",
        url,
        body=body,
        headers=headers,
        timeout=timeout,
        retries=False,
        redirect=False,
        preload_content=False,
    ) as response:
        received = bytearray()
        while chunk := response.read1(1 << 20, decode_content="Accept-Encoding" in headers):
            received += chunk
            watch(len(received))
        response.release_conn()  # or else closing the response would close the connection
    media_type = response.headers.get("Content-Type", "").partition(";")[0].strip()
    retry_after = response.headers.get("Retry-After", "")
    return Reply(response.status, media_type, retry_after, bytes(received), response.headers)


def within(limit: int, seconds: float, sender: str) -> Watch:
    """A socket's timeout starts again with each byte, so a whole reply needs its own."""
    deadline = time.monotonic() + seconds

    def watch(size: int) -> None:
        if size > limit or time.monotonic() > deadline:
            raise StorageError(
                f"{sender} sends over {limit:,} bytes, or takes over {seconds:g} seconds"
            )

    return watch


def cause_of(error: Exception) -> str:
    cause = error.__cause__ or error
    return getattr(cause, "strerror", None) or str(cause)
