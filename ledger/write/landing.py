"""Tell whether a step that failed may still have committed something, as after Ctrl-C."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from ..format.errors import OutcomeUnknownError, RefusedError, StorageError

_LET_GO = ContextVar("commits that were handed to a store or a server", default=0)


def commits_let_go() -> int:
    """Count this thread's commits that landed or may have. If it stood still, none did."""
    return _LET_GO.get()


def let_go() -> None:
    """Note the point past which a commit cannot be taken back."""
    _LET_GO.set(_LET_GO.get() + 1)


@contextmanager
def letting_go() -> Iterator[None]:
    """As `let_go`, around a step whose refusal or failure shows that nothing was written."""
    before = _LET_GO.get()
    let_go()
    try:
        yield
    except (RefusedError, StorageError) as error:
        if not isinstance(error, OutcomeUnknownError):
            _LET_GO.set(before)
        raise
