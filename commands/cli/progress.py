"""One line on a terminal that shows that a slow command is alive, until it has something to say."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread

from ...ledger.format.progress import Progress, no_progress

_QUIET_SECONDS = 1.5
_REDRAW_SECONDS = 0.25


class _Line:
    """A thread draws it, so it also moves during work that counts nothing."""

    def __init__(self) -> None:
        self._count, self._unit = 0, ""
        self._began, self._ended = time.monotonic(), Event()
        self._thread = Thread(target=self._draw, daemon=True)
        self._thread.start()

    def add(self, count: int, unit: str) -> None:
        self._count, self._unit = count + (self._count if unit == self._unit else 0), unit

    def end(self) -> None:
        self._ended.set()
        self._thread.join()

    def _draw(self) -> None:
        if self._ended.wait(_QUIET_SECONDS):
            return
        from tqdm import tqdm

        show = tqdm.status_printer(sys.stderr)
        while True:
            done = f", {self._count:,} {self._unit}" if self._count else ""
            show(f"Working: {tqdm.format_interval(time.monotonic() - self._began)}{done}")
            if self._ended.wait(_REDRAW_SECONDS):
                break
        show("")
        print(end="\r", file=sys.stderr, flush=True)


_lines: list[_Line] = []


@contextmanager
def shown() -> Iterator[None]:
    if sys.stderr and sys.stderr.isatty():
        _lines.append(_Line())
    try:
        yield
    finally:
        end()


def counter(unit: str) -> Progress:
    """Return a function that adds to the count on the line."""
    if not _lines:
        return no_progress
    line = _lines[-1]
    return lambda count: line.add(count, unit)


def end() -> None:
    """Wipe the line for good. Call it before writing to the terminal, or waiting for input."""
    while _lines:
        _lines.pop().end()
