"""The writer's note of the furthest head it has sealed, kept outside the database."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ..format.canonical import sha256
from ..format.errors import RollbackError
from ..machine.files import user_folder
from ..machine.gitignore import keep_out_of_git, pattern_for

_MARK = re.compile(r"(\d+)-([0-9a-f]{64})")


class HeadMarks:
    """The marks of one ledger, in each folder where they are kept."""

    def __init__(self, *folders: Path) -> None:
        self._folders = [MarkFolder(folder) for folder in folders]

    def furthest(self) -> list[tuple[int, str]]:
        """Return each folder's. They differ once one was rolled back, or could not be written."""
        return list({mark for folder in self._folders if (mark := folder.furthest())})

    def advance(self, seq: int, head: str) -> None:
        for folder in self._folders:
            with suppress(OSError):  # the commit is on disk, and a mark that lags is harmless
                folder.advance(seq, head)

    def reset(self, seq: int, head: str) -> None:
        """Forget every other mark: the operator has accepted the loss."""
        for folder in self._folders:
            if folder.furthest():
                folder.reset(seq, head)
        self.advance(seq, head)


def in_state_folder(ledger_id: str, folder: Path) -> list[Path]:
    """Name a second place for the marks in `folder`, which no checkout or copy of it touches.

    It goes with the folder's path, so a ledger that was moved or copied starts afresh there.
    """
    place = sha256(os.fsencode(folder.resolve())).hex()[:16]
    marks = user_folder("XDG_STATE_HOME", "~/.local/state") / "marks" / f"{ledger_id}-{place}"
    try:
        MarkFolder(marks).furthest()
    except OSError:  # another user's home, as under sudo
        return []
    return [marks] if marks.is_absolute() else []


class MarkFolder:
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
        self._replace([mark for mark in self._marks() if mark != (seq, head)], (seq, head))

    def _replace(self, old: list[tuple[int, str]], new: tuple[int, str]) -> None:
        try:
            os.rename(self._path(old[0]), self._path(new))  # noqa: PTH104
        except (IndexError, FileNotFoundError):  # the first, or another writer has moved it
            folder = Path(self._folder)
            folder.mkdir(parents=True, exist_ok=True)
            Path(self._path(new)).touch()
            keep_out_of_git(folder.parent, pattern_for(folder.name))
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


def require_held(marks: list[tuple[int, str]], last: int, digest_at: Callable[[int], str]) -> None:
    """Raise unless a ledger that ends at event `last` still holds the marked heads."""
    for seq, head in sorted(marks, reverse=True):
        if seq > last or digest_at(seq) != head:
            raise RollbackError(
                f"this ledger once sealed head {head} at event {seq} and no longer holds it "
                f"(it ends at event {last}), so appending would fork it. A git checkout or an old "
                "copy may have replaced it. Restore a newer backup, or run `kya accept-loss` and "
                "have every reader pin again"
            )
