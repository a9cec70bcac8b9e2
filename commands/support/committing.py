"""Decide on what the ledger holds, and commit only if it still holds just that."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import BinaryIO, Generic, TypeVar

from ...ledger.format.canonical import Json
from ...ledger.format.errors import StorageError, StreamMovedError
from ...ledger.ledger import Ledger
from ...ledger.log.views import Needs, View
from ...ledger.write.landing import commits_let_go

Outcome = TypeVar("Outcome")


@dataclass(frozen=True)
class Committed(Generic[Outcome]):
    """`outcome` is what the decision returned beside its records; `added` counts the new ones."""

    head: str
    added: int
    outcome: Outcome


def commit(
    ledger: Ledger, needs: Needs, decide: Callable[[View], tuple[Sequence[Json], Outcome]]
) -> Committed[Outcome]:
    """Append the signed records that `decide` returns. If a writer got in first, decide again."""
    ledger.require_writable()
    refused = None
    while True:
        view = ledger.view(needs)
        if view.lengths() == refused:  # or a server could keep us deciding for ever
            raise StorageError(
                f"{ledger.name} says that another writer came first, and shows nothing new; "
                "if it reads from a replica, write to the primary"
            )
        records, outcome = decide(view)
        if not records:
            ledger.settle()
            return Committed(view.head, 0, outcome)
        try:
            appended = ledger.append(records, expect=view.lengths())
        except StreamMovedError:
            refused = view.lengths()
            continue
        return Committed(appended.head, appended.added, outcome)


@contextmanager
def kept_original(ledger: Ledger, content: str | bytes | BinaryIO) -> Iterator[str]:
    """Store an original for the records that the block commits, in this thread.

    If the block fails, Ctrl-C included, the original is taken back unless a commit may have landed.
    """
    ledger.require_writable()
    if isinstance(content, str):  # an argument that was not UTF-8 keeps its bytes
        content = content.encode(errors="surrogateescape")
    before, original = commits_let_go(), ledger.originals.put(content)
    try:
        yield original
    except BaseException:
        if commits_let_go() == before:
            with suppress(StorageError):  # the first failure is the one to report
                ledger.originals.remove(original)
        raise
