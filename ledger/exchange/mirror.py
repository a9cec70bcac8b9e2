"""Copy a ledger into another store. Every event is audited before it is kept."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, nullcontext
from pathlib import Path

from ..audit.full import Auditor
from ..format.errors import ForkError, RefusedError, RollbackError
from ..format.progress import Progress
from ..log.events import StoredEvent
from ..log.sources import FullSource, WholeSource
from ..log.storage import Store
from ..log.views import View, check_extension, read_view
from ..machine.addresses import Address, Location
from ..machine.files import os_errors
from ..records.structure import SEAL
from ..stores.opening import holds_ledger, new_store, open_store
from ..stores.sqlite import require_folders

# A copy is committed at the first seal after this many events, so an interrupted one resumes.
_STEP_EVENTS = 20_000
_SEAL_ENDING = b'"type":"%b"}' % SEAL.encode()


def mirror(source: FullSource, view: View, to: Location, progress: Progress) -> int:
    """Bring a folder or a database up to the head of `view`. Return how many events that took."""
    address, copied = Address.of(to), 0
    if not _is_begun(address):
        with os_errors(f"create {address}"), _new(address) as store:
            copied = _step(source, view, store, progress, first=True)
    with closing(open_store(address)) as store:
        while count := _step(source, view, store, progress, first=False):
            copied += count
    return copied


def _is_begun(address: Address) -> bool:
    if address.kind == "server":
        raise RefusedError("a server seals for itself; mirror into its folder or its database")
    if address.kind == "path" and Path(address.full).is_file():
        raise RefusedError(f"{address} is a file; name a folder, or use `kya export`")
    return holds_ledger(address)


def _new(address: Address) -> AbstractContextManager[Store]:
    if address.kind == "path":
        require_folders()
        Path(address.full).mkdir(parents=True, exist_ok=True)
    return new_store(address)


def _step(source: FullSource, view: View, store: Store, progress: Progress, *, first: bool) -> int:
    with store.writing() as tables:
        copy = WholeSource(lambda: nullcontext(tables))
        held = None if first else read_view(copy, lambda _view: ())
        if held:
            _require_prefix(source, held, view)
        auditor = Auditor.extending(tables, held)
        start, stop = auditor.size, view.seal.seq + 1
        if start == stop:
            return 0
        auditor.walk(_up_to_a_seal(source.events(start, stop)), progress)
        if auditor.size == stop:
            auditor.finish_at(view.seal)
        else:
            auditor.finish()
            _require_prefix(source, read_view(copy, lambda _view: ()), view)
    return auditor.size - start


def _require_prefix(source: FullSource, held: View, view: View) -> None:
    if held.authority.ledger_id != view.authority.ledger_id:
        raise ForkError(
            f"the source is ledger {view.authority.ledger_id}, but the copy is of ledger "
            f"{held.authority.ledger_id}"
        )
    try:
        check_extension(source, held.seal, view.seal)
    except (ForkError, RollbackError) as error:
        raise type(error)(
            f"the source, which ends at event {view.seal.seq}, does not extend the copy, which "
            f"ends at event {held.seal.seq}: the source was rolled back or forked, or the copy "
            "was written to"
        ) from None


def _up_to_a_seal(events: Iterator[StoredEvent]) -> Iterator[StoredEvent]:
    for count, stored in enumerate(events, 1):
        yield stored
        if count >= _STEP_EVENTS and stored.header.endswith(_SEAL_ENDING):
            return
