"""Take in request bodies, each within a size and a time, and all together within a budget."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.requests import Request

from . import limits
from .problems import HttpError, busy


class _Arriving:
    def __init__(self, deadline: asyncio.Timeout) -> None:
        self.body = bytearray()
        self.deadline = deadline
        self.is_displaced = False


class BodyBudget:
    """When it is spent, the unfinished body that has been silent longest gives way.

    Only the event loop's thread may use this.
    """

    def __init__(self, largest: int, in_all: int) -> None:
        self._largest = largest
        self._free = in_all
        self._unfinished: dict[_Arriving, None] = {}  # the longest silent comes first

    @asynccontextmanager
    async def holding(self, request: Request) -> AsyncIterator[bytearray]:
        """Yield the whole body, which counts against the budget until the block ends."""
        self._require_within_limit(int(request.headers.get("content-length", 0)))
        arriving = _Arriving(asyncio.timeout(limits.SILENCE_SECONDS))
        try:
            await self._receive(request, arriving)
            yield arriving.body
        finally:
            self._release(arriving)

    async def _receive(self, request: Request, arriving: _Arriving) -> None:
        clock = asyncio.get_running_loop().time
        end = clock() + limits.BODY_SECONDS
        try:
            async with arriving.deadline:
                async for chunk in request.stream():
                    if arriving.is_displaced:
                        raise TimeoutError
                    self._take(arriving, chunk)
                    if not arriving.deadline.expired():
                        arriving.deadline.reschedule(min(end, clock() + limits.SILENCE_SECONDS))
        except TimeoutError:
            if arriving.is_displaced:
                raise busy("bodies") from None
            message = (
                f"the body paused for {limits.SILENCE_SECONDS:g} seconds, "
                f"or took over {limits.BODY_SECONDS:g}"
            )
            raise HttpError(408, "refused", message) from None
        finally:
            self._unfinished.pop(arriving, None)

    def _take(self, arriving: _Arriving, chunk: bytes) -> None:
        self._require_within_limit(len(arriving.body) + len(chunk))
        self._unfinished.pop(arriving, None)
        while len(chunk) > self._free:
            if not self._unfinished:
                raise busy("bodies")
            self._displace(next(iter(self._unfinished)))
        self._free -= len(chunk)
        arriving.body += chunk
        self._unfinished[arriving] = None

    def _displace(self, arriving: _Arriving) -> None:
        del self._unfinished[arriving]
        self._release(arriving)
        arriving.is_displaced = True
        if not arriving.deadline.expired():
            arriving.deadline.reschedule(0)

    def _release(self, arriving: _Arriving) -> None:
        self._free += len(arriving.body)
        # Emptied, since a refusal's traceback may hold on to it until the next collection.
        arriving.body.clear()

    def _require_within_limit(self, size: int) -> None:
        if size > self._largest:
            message = f"the body is over the limit of {self._largest:,} bytes"
            raise HttpError(413, "refused", message)
