"""What differs between a store, a server and a bundle. `Ledger` holds one of the three."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from .format.canonical import Json
from .format.errors import NotAllowedError, RefusedError, VerificationError
from .format.keys import SigningKey
from .format.progress import Progress, no_progress
from .log import history
from .log.events import Event
from .log.pins import Pin
from .log.sources import FullSource, Source, WholeSource
from .log.storage import Store
from .log.views import View, check_extension, read_view
from .machine.addresses import Address
from .machine.keyfiles import KeyFolder
from .stores.opening import open_store
from .stores.originals import Originals
from .stores.sqlite import DATABASE
from .write.high_water import HeadMarks

# What writes, audits or exports is imported where it is used: start-up is most of a reader's time.
if TYPE_CHECKING:
    from .audit.store import StoreAudit
    from .exchange.bundles.read import Bundle
    from .exchange.remote.source import RemoteSource
    from .log.fingerprints import AuditNote
    from .log.outcomes import Appended
    from .write.intake import Offered
    from .write.submissions import Submission
    from .write.writer import Writer

# Up to this size, a failed read is followed by an audit, to name the first bad event.
_DIAGNOSE_UP_TO = 20_000


class LocalSide(NamedTuple):
    """What the user's own host supplies, wherever the events are."""

    keys: KeyFolder
    originals: Originals
    sealing_key: Callable[[str], SigningKey]
    marks_of: Callable[[str], HeadMarks]
    clock: Callable[[], str]
    progress: Progress


class Backend(ABC):
    """`whole` is the source, if it has every event, and `stored`, if its tables are in reach."""

    source: Source
    whole: FullSource | None = None
    stored: WholeSource | None = None

    def __init__(self, name: str, local: LocalSide) -> None:
        self.originals = local.originals
        self._name = name
        self._local = local

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def append(
        self, records: Iterable[Json | Offered], expect: Mapping[str, int], pin: Pin | None
    ) -> Appended: ...

    @abstractmethod
    def audit(self, earlier: AuditNote | None = None) -> StoreAudit:
        """Check every event up to the newest head."""

    def append_together(self, submissions: Sequence[Submission]) -> list[Appended | RefusedError]:
        raise RefusedError(f"{self._name} is no folder and no database")

    def require_writable(self) -> None:  # noqa: B027
        """Raise if no append could succeed."""

    def settle(self) -> None:  # noqa: B027
        """Put on disk whatever can be read."""

    def require_audited(self, seal: Event, audited_head: str) -> None:  # noqa: B027
        """Raise unless the seal lies in the history that was audited."""

    def first_bad_event(self, error: VerificationError) -> VerificationError:
        return error

    def require_whole(self) -> FullSource:
        if not self.whole:
            raise RefusedError(f"{self._name} is a slice, and this needs the whole ledger")
        return self.whole

    def history(self, view: View, start: int) -> Iterator[Event]:
        return history.newest_first(self.require_whole(), view, start)


class StoreBackend(Backend):
    """A folder or a database."""

    stored: WholeSource

    def __init__(self, name: str, local: LocalSide, store: Store) -> None:
        super().__init__(name, local)
        self.store = store
        self.source = self.whole = self.stored = WholeSource(store.reading)

    @cached_property
    def writer(self) -> Writer:
        from .write.writer import Writer

        local = self._local
        return Writer(self.store, local.marks_of, local.sealing_key, local.keys.names, local.clock)

    def close(self) -> None:
        self.store.close()

    def append(
        self, records: Iterable[Json | Offered], expect: Mapping[str, int], pin: Pin | None
    ) -> Appended:
        return self.writer.append(records, expect, pin, self._local.progress)

    def append_together(self, submissions: Sequence[Submission]) -> list[Appended | RefusedError]:
        return self.writer.append_together(submissions)

    def settle(self) -> None:
        with self.store.writing():
            pass

    def audit(self, earlier: AuditNote | None = None) -> StoreAudit:
        from .audit.store import audit_store, audit_store_since

        if earlier:
            return audit_store_since(self.stored, earlier, self._local.progress)
        return audit_store(self.stored, self._local.progress)

    def first_bad_event(self, error: VerificationError) -> VerificationError:
        if error.seq is not None or type(error) is not VerificationError:
            return error
        from .audit.store import audit_store

        try:
            with self.store.reading() as tables:
                size = tables.size()
            if size <= _DIAGNOSE_UP_TO:
                audit_store(self.stored, no_progress)
        except VerificationError as found:
            return error if found.seq is None else found
        return error


class ServerBackend(Backend):
    def __init__(self, name: str, local: LocalSide, server: RemoteSource) -> None:
        super().__init__(name, local)
        self.source = self.whole = self._server = server

    def close(self) -> None:
        self._server.close()

    def append(
        self, records: Iterable[Json | Offered], expect: Mapping[str, int], pin: Pin | None
    ) -> Appended:
        from .exchange.remote.sending import send

        return send(self._server, self._local.marks_of, records, expect, pin, self._local.progress)

    def audit(self, earlier: AuditNote | None = None) -> StoreAudit:
        from .audit.full import audit_events
        from .audit.store import StoreAudit

        seal = self._seal(None)
        return StoreAudit(audit_events(self._server, seal, self._local.progress), seal.digest)

    def require_audited(self, seal: Event, audited_head: str) -> None:
        if seal.digest != audited_head:  # a server could hold two histories
            check_extension(self._server, seal, self._seal(audited_head))

    def _seal(self, head: str | None) -> Event:
        return read_view(self._server, lambda _view: (), head).seal


class BundleBackend(Backend):
    """An exported file or a published ledger, which is audited as it is opened."""

    def __init__(
        self, name: str, local: LocalSide, opening: Callable[[ExitStack, Progress], Bundle]
    ) -> None:
        super().__init__(name, local)
        with ExitStack() as resources:
            self._bundle = bundle = opening(resources, local.progress)
            self._resources = resources.pop_all()
        self.source, self.whole, self.originals = bundle.source, bundle.whole, bundle.originals

    def close(self) -> None:
        self._resources.close()

    def append(
        self, records: Iterable[Json | Offered], expect: Mapping[str, int], pin: Pin | None
    ) -> Appended:
        raise self._read_only()

    def require_writable(self) -> None:
        raise self._read_only()

    def audit(self, earlier: AuditNote | None = None) -> StoreAudit:
        from .audit.store import StoreAudit

        return StoreAudit(self._bundle.findings, self._bundle.view.head)

    def history(self, view: View, start: int) -> Iterator[Event]:
        if self.whole:
            return super().history(view, start)
        return (event for event in reversed(self._bundle.view.all_events()) if event.seq <= start)

    def _read_only(self) -> RefusedError:
        return NotAllowedError(
            f"{self._name} is a bundle, which is read-only; name a ledger's folder or server"
        )


def open_backend(address: Address, token: str | None, local: LocalSide) -> Backend:
    name, path = address.shown, Path(address.full)
    if address.kind == "database" or (address.kind == "path" and (path / DATABASE).is_file()):
        return StoreBackend(name, local, open_store(address))
    if address.is_published:
        from .exchange.published import open_published

        return BundleBackend(name, local, partial(open_published, address))
    if address.kind == "server":
        from .exchange.remote.source import RemoteSource

        return ServerBackend(name, local, RemoteSource(address.full, token))
    if path.is_dir() or not path.exists():
        advice = "check the file's name" if path.suffix else "check --ledger, or run `kya init`"
        raise RefusedError(f"there is no ledger at {path}; {advice}")
    if path.name == DATABASE:
        raise RefusedError(f"name the ledger's folder, {path.parent}, not its database")
    from .exchange.bundles.read import open_bundle

    return BundleBackend(name, local, partial(open_bundle, path))
