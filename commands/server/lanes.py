"""A few threads for one sort of work, so that no sort can starve another."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from .problems import busy

_Done = TypeVar("_Done")


class Lane:
    """Only the event loop's thread may use this."""

    def __init__(self, work: str, threads: int, waiting: int) -> None:
        self._work = work
        self._threads = ThreadPoolExecutor(threads, work)
        self._places = threads + waiting

    async def run(self, task: Callable[[], _Done]) -> _Done:
        if not self._places:
            raise busy(self._work)
        self._places -= 1
        try:
            return await asyncio.wrap_future(self._threads.submit(task))
        finally:
            self._places += 1
