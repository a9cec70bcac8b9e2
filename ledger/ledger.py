"""A ledger as its users hold it: a folder, a database or a server, or a bundle to read."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from . import history
from .addresses import DEFAULT_FOLDER, Address, Location
from .canonical import Json
from .errors import NotSetUpError, RefusedError, RollbackError, VerificationError
from .events import Event, StoredEvent
from .files import os_errors, writing
from .keyfiles import KeyFolder, Passphrase
from .keys import PublicKey, SigningKey
from .marks import HeadMarks
from .originals import Originals
from .outcomes import Appended, Audited, Exported, Mirrored
from .parallel import Progress, no_progress
from .pins import Pin
from .shapes import HASH, checked
from .sources import FullSource, Source, WholeSource
from .stores import Store
from .stores.opening import open_store
from .stores.sqlite import DATABASE
from .times import system_clock
from .views import Needs, View, check_extension, read_view

# What writes, audits or exports is imported where it is used: start-up is most of a reader's time.
if TYPE_CHECKING:
    from .bundles.read import Bundle
    from .fingerprints import AuditNote
    from .intake import Offered
    from .remote.source import RemoteSource
    from .store_audit import StoreAudit
    from .submissions import Submission
    from .writer import Writer

# Up to this size, a failed read is followed by an audit, to name the first bad event.
_DIAGNOSE_UP_TO = 20_000
_OLD_HEAD_ADVICE = "a pin never goes back, so leave it out or name a new pin file"


def _nothing_more(_view: View) -> Iterable[str]:
    return ()


class Ledger:
    """Open with `Ledger(location)`, best in a `with` block. Reading creates and changes nothing.

    The location is a folder, a bundle, a server's URL or a `postgresql://` URL. With a URL,
    `home` is the folder for keys, originals and other local files, and a server may want `token`.
    `path` is that folder, or else the location; `name` is the location, without any password.

    `sealing_key` supplies the ledger key if the folder does not hold it, and `passphrase` opens
    an encrypted key that it does hold. `marks` moves the note of the furthest head to a folder
    that restoring a backup will not touch.
    """

    def __init__(
        self,
        location: Location,
        *,
        home: Location = DEFAULT_FOLDER,
        token: str | None = None,
        sealing_key: Callable[[], SigningKey] | None = None,
        passphrase: Passphrase = lambda: None,
        clock: Callable[[], str] = system_clock,
        marks: Location | None = None,
        progress: Progress = no_progress,
    ) -> None:
        address = Address.of(location)
        self.path = path = Path(address.full if address.kind == "path" else home)
        self.name = address.shown
        self.clock = clock
        self.keys = KeyFolder(path / "keys", passphrase)
        self.originals = Originals(path / "originals")
        self._progress = progress
        self._given_key = sealing_key
        self._sealing_keys: dict[str, SigningKey] = {}
        self._marks_root = marks or (None if address.kind == "path" else path / "marks")
        self._resources = ExitStack()
        self._store: Store | None = None
        self._server: RemoteSource | None = None
        self._bundle: Bundle | None = None
        self._writer: Writer | None = None
        self._source: Source
        with os_errors(f"read {path}"):
            self._open(address, token)

    def _open(self, address: Address, token: str | None) -> None:
        path = self.path
        if address.is_published and not (address.kind == "path" and (path / DATABASE).is_file()):
            from .transparency.published import open_published

            with ExitStack() as resources:
                self._bundle = open_published(address, resources, self._progress)
                self._resources = resources.pop_all()
            self._source, self.originals = self._bundle.source, self._bundle.originals
        elif address.kind == "server":
            from .remote.source import RemoteSource

            self._source = self._server = RemoteSource(address.full, token)
        elif address.kind == "database" or (path / DATABASE).is_file():
            self._store = open_store(address)
            self._source = WholeSource(self._store.reading)
        elif path.is_dir() or not path.exists():
            advice = "check the file's name" if path.suffix else "check --ledger, or run `kya init`"
            raise RefusedError(f"there is no ledger at {path}; {advice}")
        elif path.name == DATABASE:
            raise RefusedError(f"name the ledger's folder, {path.parent}, not its database")
        else:
            from .bundles.read import open_bundle

            with ExitStack() as resources:
                self._bundle = open_bundle(path, resources, self._progress)
                self._resources = resources.pop_all()
            self._source, self.originals = self._bundle.source, self._bundle.originals

    @classmethod
    def create(
        cls,
        location: Location,
        *,
        home: Location = DEFAULT_FOLDER,
        origin: str | None = None,
        recovery_key: PublicKey | None = None,
        clock: Callable[[], str] = system_clock,
    ) -> Self:
        """Start a ledger, with a `ledger` key that seals and an `assessor` key that signs."""
        from .founding import found

        found(Address.of(location), Path(home), origin, recovery_key, clock)
        return cls(location, home=home, clock=clock)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._resources.close()
        if held := self._store or self._server:  # every time: it can be used again afterwards
            held.close()

    @property
    def source(self) -> Source:
        """Where events and proofs come from. It only claims: check what it gives against a view."""
        return self._source

    @property
    def is_whole(self) -> bool:
        return bool(self._server) or isinstance(self._source, WholeSource)

    @property
    def is_stored(self) -> bool:
        """Whether this process reaches the store itself: a folder or a database."""
        return self._store is not None

    def require_writable(self) -> None:
        if self._bundle:
            raise RefusedError(f"{self.name} is a bundle, which is read-only; name a ledger folder")

    def append(
        self,
        records: Iterable[Json | Offered],
        *,
        expect: Mapping[str, int] | None = None,
        pin: Location | None = None,
    ) -> Appended:
        """Commit signed records, all or none, and return once they are on disk.

        No records at all makes a heartbeat; only repeats changes nothing. `expect` gives the
        stream lengths that the caller decided on, and `pin` a head that the ledger must extend.
        """
        self.require_writable()
        pinned = Pin.load(Path(pin)) if pin is not None else None
        if self._server:
            from .remote.sending import send

            return send(self._server, self._marks_of, records, expect or {}, pinned, self._progress)
        return self._own_writer().append(records, expect or {}, pinned, self._progress)

    def append_together(self, submissions: Sequence[Submission]) -> list[Appended | RefusedError]:
        """Commit many callers' appends under one seal, as a server does. Each has its outcome."""
        return self._own_writer().append_together(submissions)

    def settle(self) -> None:
        """Put on disk a commit that a crash left readable, before calling its records stored."""
        if self._store:
            with self._store.writing():
                pass

    def sealing_key(self, key_id: str) -> SigningKey:
        """Return the private half of a ledger key, from the folder or from the caller."""
        if key_id not in self._sealing_keys:
            key = self.keys.find(key_id) or (self._given_key and self._given_key())
            if not key or key.id != key_id:
                raise NotSetUpError(
                    f"sealing needs the ledger key {key_id}, which is not in {self.keys.folder}; "
                    "give it in KYA_LEDGER_KEY"
                )
            self._sealing_keys[key_id] = key
        return self._sealing_keys[key_id]

    def accept_loss(self) -> View:
        """Allow appends again after a restore that lost events. Pins past this head will fail."""
        self.require_writable()
        view = self.view(head=self._audit_events().head).unpinned()
        with os_errors(f"write to {self.path}"):
            self._marks_of(view.authority.ledger_id).reset(view.seal.seq, view.head)
        return view

    def view(
        self, needs: Needs = _nothing_more, *, head: str | None = None, pin: Location | None = None
    ) -> View:
        """Return proven streams at `head`, or at the newest head. A pin is checked and advanced."""
        if pin is None:
            return self._read(needs, head, None)
        while True:
            pinned = Pin.load(Path(pin))
            view = self._read(needs, head, pinned)
            # If another reader moved the pin meanwhile, this view must extend that one too.
            if pinned.merged(view.as_pin()).save(Path(pin), over=pinned):
                return view

    def pin(self, path: Location, needs: Needs = _nothing_more, *, head: str | None = None) -> View:
        """Pin a head. A pin that exists is only ever advanced, so this cannot bless a fork."""
        if not Path(path).exists():
            view = self.view(needs, head=head)
            if view.as_pin().save(Path(path)):
                return view
        return self.view(needs, head=head, pin=path)

    def audit(
        self, *, head: str | None = None, pin: Location | None = None, since: Location | None = None
    ) -> Audited:
        """Check every signature, link, stream, seal and original. Raise at the first bad event.

        `since` is a pin too. What its last audit passed is only shown to be unchanged.
        """
        if since is not None and pin is not None:
            raise RefusedError("`since` is the pin; give one or the other")
        pin = pin if since is None else since
        # Loaded first: by the end of a long audit, another reader may have moved it past us.
        pinned = Pin.load(Path(pin)) if pin is not None else None
        head = _head_digest(head)
        earlier = pinned.audit if pinned and since is not None else None
        findings, audited_head, note = self._audit_events(earlier)
        findings.originals = self.originals.check()
        view = self._read_audited(head, audited_head, pinned)
        if pin is not None and pinned:
            reached = replace(view.as_pin(), audit=note if view.head == audited_head else None)
            if not pinned.merged(reached).save(Path(pin), over=pinned):
                self.view(pin=pin)
        elif head is None:
            view = view.unpinned()
        return Audited(view, findings, self.is_whole)

    def export(
        self,
        out: Location,
        needs: Needs | None = None,
        *,
        head: str | None = None,
        pin: Location | None = None,
        originals: bool = False,
    ) -> Exported:
        """Write the whole ledger, or with `needs` a slice. `pin` is the reader's, and stays put."""
        from .bundles.write import is_bundle, original_lines, write_slice, write_whole

        pinned = Pin.load(Path(pin)) if pin is not None else None
        head = _head_digest(head)
        if needs is None:
            self._whole()
            audited_head = self._audit_events().head  # never hand on a damaged ledger
            view = self._read_audited(head, audited_head, pinned)
        else:
            view = self._read(needs, head, pinned)
        events = self.history(view) if needs is None else view.all_events()
        digests = self.originals.named_by(events) if originals else []
        with os_errors(f"write {out}"):
            is_replaceable = is_bundle(Path(out))
        with writing(Path(out), replace=is_replaceable, private=originals) as file:
            if needs is None:
                count = write_whole(file, view, self.stored_events(view), digests)
            else:
                earlier = pinned.seal if pinned else None
                count = write_slice(file, view, self._source, earlier, digests)
            file.writelines(original_lines(self.originals, digests))
        return Exported(view, count, len(digests))

    def mirror(self, to: Location, *, pin: Location | None = None) -> Mirrored:
        """Start or extend a copy in a folder or a database. It gets no keys and no originals."""
        from .mirror import mirror

        source, view = self._whole(), self.view(pin=pin)
        return Mirrored(view, mirror(source, view, to, self._progress))

    def stored_events(self, view: View, start: int = 0) -> Iterator[StoredEvent]:
        """Yield the events from `start` to the head. They hold only once all have been taken."""
        return history.leading_to(self._whole(), start, view.seal)

    def history(self, view: View, start: int | None = None) -> Iterator[Event]:
        """Yield the events at or before `start`, newest first. A slice yields those that it has."""
        start = view.seal.seq if start is None else min(start, view.seal.seq)
        if start < 0:
            return iter(())
        if self._bundle and not self.is_whole:
            return (
                event for event in reversed(self._bundle.view.all_events()) if event.seq <= start
            )
        return history.newest_first(self._whole(), view, start)

    def mentions(self, view: View, digest: str) -> Iterator[Event]:
        """Yield the events that have, or name, this digest. It scans, and proves no absence."""
        events: Iterable[Event]
        if self.is_whole:
            events = history.candidates(self._whole(), view, digest)
        else:
            events = reversed(list(self.history(view)))
        return (e for e in events if digest == e.digest or digest.encode() in b"".join(e.stored))

    def _audit_events(self, earlier: AuditNote | None = None) -> StoreAudit:
        from .audit import audit_events
        from .store_audit import StoreAudit, audit_store, audit_store_since

        if self._bundle:  # opening it was the audit
            return StoreAudit(self._bundle.findings, self._bundle.view.head)
        if isinstance(self._source, WholeSource) and earlier:
            return audit_store_since(self._source, earlier, self._progress)
        if isinstance(self._source, WholeSource):
            return audit_store(self._source, self._progress)
        seal = self.view().seal
        return StoreAudit(audit_events(self._whole(), seal, self._progress), seal.digest)

    def _read_audited(self, head: str | None, audited_head: str, pin: Pin | None) -> View:
        view = self._read(_nothing_more, head or audited_head, pin)
        if self._server and view.head != audited_head:  # it could hold two histories
            check_extension(self._server, view.seal, self.view(head=audited_head).seal)
        return view

    def _read(self, needs: Needs, head: str | None, pin: Pin | None) -> View:
        try:
            return read_view(self._source, needs, _head_digest(head), pin)
        except RollbackError:
            # Asking for an old head is no rollback, unless the newest is behind the pin too.
            if head is None:
                raise
            self._read(_nothing_more, None, pin)
            raise RefusedError(f"head {head} is older than the pin; {_OLD_HEAD_ADVICE}") from None
        except VerificationError as error:
            raise self._first_bad_event(error) from None

    def _first_bad_event(self, error: VerificationError) -> VerificationError:
        if not self._store or error.seq is not None or type(error) is not VerificationError:
            return error
        from .store_audit import audit_store

        try:
            with self._store.reading() as tables:
                size = tables.size()
            if size <= _DIAGNOSE_UP_TO:
                audit_store(WholeSource(self._store.reading), no_progress)
        except VerificationError as found:
            return error if found.seq is None else found
        return error

    def _whole(self) -> FullSource:
        if self._server:
            return self._server
        if not isinstance(self._source, WholeSource):
            raise RefusedError(f"{self.path} is a slice, and this needs the whole ledger")
        return self._source

    def _own_writer(self) -> Writer:
        if not self._store:
            raise RefusedError(f"{self.name} is no folder and no database")
        if not self._writer:
            from .writer import Writer

            marks = self._marks_of(self.view().authority.ledger_id if self._marks_root else "")
            self._writer = Writer(self._store, marks, self.sealing_key, self.clock)
        return self._writer

    def _marks_of(self, ledger_id: str) -> HeadMarks:
        if self._marks_root is None:
            return HeadMarks(self.path / "marks")
        return HeadMarks(Path(self._marks_root) / ledger_id)


def _head_digest(head: str | None) -> str | None:
    """A mistyped head is bad input. Only a well-formed one can accuse the ledger."""
    return None if head is None else str(checked(HASH, head.strip().lower(), f"head {head!a:.80}"))
