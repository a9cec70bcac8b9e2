"""Spread batches over all cores, in order and with a bounded number in flight."""

import gc
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, TypeVar

from ..format.errors import StorageError

Item = TypeVar("Item")
Result = TypeVar("Result")

_BATCH_ITEMS = 500
_BATCH_BYTES = 1 << 20
# Starting workers costs about as much as verifying this many batches.
_WORTH_WORKERS = 10
# A batch makes many objects and no cycles.
_OBJECTS_BETWEEN_SWEEPS = 50_000
# Python would import from the current folder first, which may hold anyone's `random.py`.
_SAFE_PATH = "PYTHONSAFEPATH"


def batches(items: Iterable[Item], size_of: Callable[[Item], int]) -> Iterator[list[Item]]:
    batch: list[Item] = []
    size = 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if len(batch) == _BATCH_ITEMS or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def in_one_go(steps: Iterable[Item]) -> Iterator[Item]:
    """Yield and raise what `steps` does, in the same order, but take them all first.

    Signatures are checked a tenth faster with no other work in between to evict their code.
    """
    done: list[Item] = []
    try:
        done.extend(steps)
    except Exception:
        yield from done
        raise
    yield from done


def map_batches(work: Callable[[Item], Result], inputs: Iterable[Item]) -> Iterator[Result]:
    """Yield `work(batch)` for each batch. `work` must be a module-level function."""
    inputs = iter(inputs)
    first = list(islice(inputs, _WORTH_WORKERS))
    workers = start_workers() if len(first) == _WORTH_WORKERS else None
    if workers:
        yield from _map_in_pool(*workers, work, chain(first, inputs))
    else:
        yield from map(work, chain(first, inputs))


def start_workers() -> tuple[Any, int] | None:
    """Return a pool and its size, or None where this process does better alone."""
    # Unlike multiprocessing, loky neither forks our locks nor asks callers for a __main__ guard.
    import multiprocessing

    import loky

    cores = loky.cpu_count()
    if cores < 2 or multiprocessing.current_process().daemon:  # which may have no children
        return None
    try:
        with _safe_imports():  # loky's helper processes do not get `env`
            pool = loky.get_reusable_executor(
                max_workers=cores,
                env={_SAFE_PATH: "1"},
                initializer=gc.set_threshold,
                initargs=(_OBJECTS_BETWEEN_SWEEPS,),
            )
            pool.submit(int)
    except (OSError, NotImplementedError):  # a sandbox without shared memory or subprocesses
        return None
    return pool, cores


@contextmanager
def _safe_imports() -> Iterator[None]:
    already = os.environ.get(_SAFE_PATH)
    os.environ[_SAFE_PATH] = already or "1"
    try:
        yield
    finally:
        if not already:
            os.environ.pop(_SAFE_PATH, None)


def _map_in_pool(
    pool: Any, cores: int, work: Callable[[Item], Result], inputs: Iterable[Item]
) -> Iterator[Result]:
    from concurrent.futures import BrokenExecutor

    in_flight: deque[Any] = deque()
    try:
        for batch in inputs:
            in_flight.append(pool.submit(work, batch))
            if len(in_flight) > 2 * cores:
                yield in_flight.popleft().result()
        while in_flight:
            yield in_flight.popleft().result()
    except BrokenExecutor:
        raise StorageError("a worker process died, perhaps for lack of memory; try again") from None
    finally:
        for future in in_flight:
            future.cancel()
