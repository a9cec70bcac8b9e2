"""Decide on what the ledger holds, and commit only if it still holds just that."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import BinaryIO, Generic, TypeVar

from ..ledger.canonical import Json
from ..ledger.errors import RefusedError, StorageError, StreamMovedError
from ..ledger.ledger import Ledger
from ..ledger.views import Needs, View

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
    """Store an original for the records that the block commits, and take it back on a refusal.

    After any other failure the commit may have landed, so the original stays.
    """
    ledger.require_writable()
    if isinstance(content, str):  # an argument that was not UTF-8 keeps its bytes
        content = content.encode(errors="surrogateescape")
    original = ledger.originals.put(content)
    try:
        yield original
    except RefusedError:
        ledger.originals.remove(original)
        raise
