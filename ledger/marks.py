"""The writer's note of the furthest head it has sealed, kept outside the database."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from .errors import RollbackError

_MARK = re.compile(r"(\d+)-([0-9a-f]{64})")


class HeadMarks:
    """A mark is an empty file named `<seq>-<head>`.

    The name holds it all so that unpacking an old backup over the folder adds an older mark
    and leaves the newer one. It is set after the commit, so it can lag but never lead.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = os.fspath(folder)  # paths as objects would slow every append

    def furthest(self) -> tuple[int, str] | None:
        return max(self._marks(), default=None)

    def advance(self, seq: int, head: str) -> None:
        self._replace([mark for mark in self._marks() if mark[0] < seq], (seq, head))

    def reset(self, seq: int, head: str) -> None:
        """Forget every other mark: the operator has accepted the loss."""
        self._replace([mark for mark in self._marks() if mark != (seq, head)], (seq, head))

    def _replace(self, old: list[tuple[int, str]], new: tuple[int, str]) -> None:
        try:
            os.rename(self._path(old[0]), self._path(new))  # noqa: PTH104
        except (IndexError, FileNotFoundError):  # the first, or another writer has moved it
            Path(self._folder).mkdir(parents=True, exist_ok=True)
            Path(self._path(new)).touch()
        for mark in old[1:]:
            Path(self._path(mark)).unlink(missing_ok=True)

    def _path(self, mark: tuple[int, str]) -> str:
        return f"{self._folder}/{mark[0]}-{mark[1]}"

    def _marks(self) -> list[tuple[int, str]]:
        try:
            names = os.listdir(self._folder)  # noqa: PTH208
        except (FileNotFoundError, NotADirectoryError):
            return []
        return [(int(mark[1]), mark[2]) for mark in map(_MARK.fullmatch, names) if mark]


def require_held(mark: tuple[int, str] | None, last: int, digest_at: Callable[[int], str]) -> None:
    """Raise unless a ledger that ends at event `last` still holds the marked head."""
    if mark and (mark[0] > last or digest_at(mark[0]) != mark[1]):
        raise RollbackError(
            f"this ledger once sealed head {mark[1]} at event {mark[0]} and no longer holds it "
            f"(it ends at event {last}), so appending would fork it. Restore a newer "
            "backup, or run `kya accept-loss` and have every reader pin again"
        )
