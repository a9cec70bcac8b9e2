"""Where bodies are checked: in a thread while it is quiet, and on every core once they queue."""

import asyncio
import time
from collections import deque
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor
from typing import NamedTuple

from ...ledger.format.errors import StorageError
from ...ledger.machine.parallel import start_workers
from . import limits
from .checking import Finding, Permitted, check_bodies

_THREADS = 2
# Worker processes take a moment to start, so they wait for a queue, and then stay a while.
_QUEUE_FOR_WORKERS = 4
_WORKERS_SECONDS = 8
# Handing work to a process costs as much as several signatures, so small bodies go together.
_TASK_BYTES = 64 << 10


class _Unchecked(NamedTuple):
    body: bytearray
    finding: asyncio.Future[Finding]


class Checkers:
    """Only the event loop's thread may use this."""

    def __init__(self, permitted: Permitted) -> None:
        self.permitted = permitted
        self.pending = 0
        self._threads = ThreadPoolExecutor(_THREADS, "checker")
        self._large = ThreadPoolExecutor(1, "large checker")
        self._workers: tuple[Executor, int] | None = None
        self._until = 0.0
        self._queue: deque[_Unchecked] = deque()
        self._tasks: set[asyncio.Task[None]] = set()

    async def check(self, body: bytearray) -> Finding:
        # Large bodies take turns in one thread: a process would need copies of them.
        if len(body) > limits.SMALL_BODY_BYTES:
            work = self._large.submit(check_bodies, [body], self.permitted)
            return (await asyncio.wrap_future(work))[0]
        waiting = _Unchecked(body, asyncio.get_running_loop().create_future())
        self._queue.append(waiting)
        self._dispatch()
        self.pending += 1
        try:
            return await asyncio.shield(waiting.finding)
        finally:
            self.pending -= 1

    def close(self) -> None:
        self._threads.shutdown()
        self._large.shutdown()

    def _dispatch(self) -> None:
        executor, slots = self._executor()
        while self._queue and len(self._tasks) < slots:
            share = [self._queue.popleft()]
            size = len(share[0].body)
            while self._queue and (size := size + len(self._queue[0].body)) < _TASK_BYTES:
                share.append(self._queue.popleft())
            task = asyncio.create_task(self._run(executor, share))
            self._tasks.add(task)
            task.add_done_callback(self._finished)

    async def _run(self, executor: Executor, share: list[_Unchecked]) -> None:
        try:
            work = executor.submit(check_bodies, [each.body for each in share], self.permitted)
            for waiting, finding in zip(share, await asyncio.wrap_future(work), strict=True):
                waiting.finding.set_result(finding)
        except Exception as error:  # whatever it is, nobody may be left waiting
            if isinstance(error, BrokenExecutor):
                self._until = 0
                error = StorageError("a worker process died, perhaps for lack of memory")
            for waiting in share:
                waiting.finding.set_exception(error)

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._tasks.remove(task)
        self._dispatch()

    def _executor(self) -> tuple[Executor, int]:
        now = time.monotonic()
        if len(self._queue) + len(self._tasks) >= _THREADS + _QUEUE_FOR_WORKERS:
            if now >= self._until:
                self._workers = start_workers()
            self._until = now + _WORKERS_SECONDS
        if self._workers and now < self._until:
            pool, cores = self._workers
            return pool, 2 * cores
        return self._threads, _THREADS
