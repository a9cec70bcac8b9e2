"""Spread batches over all cores, in order and with a bounded number in flight."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Called with the number of records handled since the last call.
Progress = Callable[[int], object]

_BATCH_ITEMS = 500
_BATCH_BYTES = 1 << 20
# Starting workers costs about as much as verifying this many batches.
_WORTH_WORKERS = 10


def no_progress(_count: int) -> None:
    """Report nothing."""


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


def map_batches(work: Callable[[Item], Result], inputs: Iterable[Item]) -> Iterator[Result]:
    """Yield `work(batch)` for each batch. `work` must be a module-level function."""
    inputs = iter(inputs)
    first = list(islice(inputs, _WORTH_WORKERS))
    if len(first) < _WORTH_WORKERS:
        yield from map(work, first)
        return
    # Unlike multiprocessing, loky neither forks our locks nor asks callers for a __main__ guard.
    import loky

    cores = loky.cpu_count()
    pool = loky.get_reusable_executor(max_workers=cores)
    in_flight: deque[Any] = deque()
    try:
        for batch in chain(first, inputs):
            in_flight.append(pool.submit(work, batch))
            if len(in_flight) > 2 * cores:
                yield in_flight.popleft().result()
        while in_flight:
            yield in_flight.popleft().result()
    finally:
        for future in in_flight:
            future.cancel()
