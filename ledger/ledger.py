"""A ledger as its users hold it: a folder, a database or a server, or a bundle to read."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Self

from .backends import LocalSide, open_backend
from .format.canonical import Json
from .format.errors import NotSetUpError, RefusedError, RollbackError, VerificationError
from .format.keys import PublicKey, SigningKey
from .format.progress import Progress, no_progress
from .format.shapes import HASH, checked
from .format.times import system_clock
from .log import history
from .log.events import Event, StoredEvent
from .log.pins import Pin
from .log.sources import Source, WholeSource
from .log.views import Needs, View, read_view
from .machine.addresses import DEFAULT_FOLDER, Address, Location
from .machine.files import os_errors, writing
from .machine.keyfiles import KeyFolder, Passphrase
from .stores.originals import Named, Originals
from .write.high_water import HeadMarks, in_state_folder

if TYPE_CHECKING:
    from .log.outcomes import Appended, Audited, Exported, Mirrored
    from .write.intake import Offered
    from .write.submissions import Submission

_OLD_HEAD_ADVICE = "a pin never goes back, so leave it out or name a new pin file"


def _nothing_more(_view: View) -> Iterable[str]:
    return ()


class Ledger:
    """Open with `Ledger(location)`, best in a `with` block. Reading creates and changes nothing.

    The location is a folder, a bundle, a server's URL or a `postgresql://` URL. With a URL,
    `home` is the folder for keys, originals and other local files, and a server may want `token`.
    `path` is that folder, or else the location; `name` is the location, without any password.

    `sealing_key` supplies the ledger key if the folder does not hold it, and `passphrase` opens
    an encrypted key that it does hold. `marks` names a folder for the note of the furthest head,
    which is otherwise kept both in `path` and in the user's state folder.
    `originals` names a shared folder or a bucket that keeps the originals in place of `path`.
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
        originals: Location | None = None,
        progress: Progress = no_progress,
    ) -> None:
        address = Address.of(location)
        self.path = path = Path(address.full if address.kind == "path" else home)
        self.name = address.shown
        self.clock = clock
        self.keys = KeyFolder(path / "keys", passphrase)
        self._progress = progress
        self._given_key = sealing_key
        self._sealing_keys: dict[str, SigningKey] = {}
        self._is_at_path = address.kind == "path"
        self._marks_root = marks
        self._marks: dict[str, HeadMarks] = {}
        self._mirrored_to: dict[str, int] = {}
        shared = None
        if originals is not None:
            from .stores.shared_originals import shared_store

            shared = shared_store(str(originals))
        local = LocalSide(
            self.keys,
            Originals(path / "originals"),
            self.sealing_key,
            self._marks_of,
            lambda: self.clock(),  # which a caller may replace
            progress,
        )
        with os_errors(f"read {path}"):
            self._backend = open_backend(address, token, local)
        self.originals = self._backend.originals
        self.originals.shared = shared  # a bundle's too, which may have been exported without

    @classmethod
    def create(
        cls,
        location: Location,
        *,
        home: Location = DEFAULT_FOLDER,
        origin: str | None = None,
        recovery_key: PublicKey | None = None,
        clock: Callable[[], str] = system_clock,
        marks: Location | None = None,
    ) -> Self:
        """Start a ledger, with a `ledger` key that seals and an `assessor` key that signs."""
        from .write.new_ledger import create_ledger

        create_ledger(Address.of(location), Path(home), origin, recovery_key, clock)
        return cls(location, home=home, clock=clock, marks=marks)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._backend.close()

    @property
    def source(self) -> Source:
        """Where events and proofs come from. It only claims: check what it gives against a view."""
        return self._backend.source

    @property
    def stored(self) -> WholeSource | None:
        """The source, if this process reaches the store itself: a folder or a database."""
        return self._backend.stored

    @property
    def is_whole(self) -> bool:
        return self._backend.whole is not None

    @property
    def is_stored(self) -> bool:
        return self.stored is not None

    def require_writable(self) -> None:
        self._backend.require_writable()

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
        return self._backend.append(records, expect or {}, pinned)

    def append_together(self, submissions: Sequence[Submission]) -> list[Appended | RefusedError]:
        """Commit many callers' appends under one seal, as a server does. Each has its outcome."""
        return self._backend.append_together(submissions)

    def settle(self) -> None:
        """Put on disk a commit that a crash left readable, before calling its records stored."""
        self._backend.settle()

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
        view = self.view(head=self._backend.audit().head).unpinned()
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
        from .log.outcomes import Audited

        if since is not None and pin is not None:
            raise RefusedError("`since` is the pin; give one or the other")
        pin = pin if since is None else since
        # Loaded first: by the end of a long audit, another reader may have moved it past us.
        pinned = Pin.load(Path(pin)) if pin is not None else None
        head = _head_digest(head)
        earlier = pinned.audit if pinned and since is not None else None
        findings, audited_head, note = self._backend.audit(earlier)
        view = self._read_audited(head, audited_head, pinned)
        findings.originals = self.originals.check(self.history(view))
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
        from .exchange.bundles.write import is_bundle, original_lines, write_slice, write_whole
        from .log.outcomes import Exported

        pinned = Pin.load(Path(pin)) if pin is not None else None
        head = _head_digest(head)
        if needs is None:
            self._backend.require_whole()
            audited_head = self._backend.audit().head  # never hand on a damaged ledger
            view = self._read_audited(head, audited_head, pinned)
        else:
            view = self._read(needs, head, pinned)
        events = self.history(view) if needs is None else view.all_events()
        digests, lacking, _ = self.originals.named_by(events) if originals else Named()
        with os_errors(f"write {out}"):
            is_replaceable = is_bundle(Path(out))
        with writing(Path(out), replace=is_replaceable, private=originals) as file:
            if needs is None:
                count = write_whole(file, view, self.stored_events(view), digests)
            else:
                earlier = pinned.seal if pinned else None
                count = write_slice(file, view, self.source, earlier, digests)
            file.writelines(original_lines(self.originals, digests))
        return Exported(view, count, len(digests), lacking)

    def mirror(
        self, to: Location, *, pin: Location | None = None, home: Location = DEFAULT_FOLDER
    ) -> Mirrored:
        """Start or extend a copy in a folder or a database. It gets the originals, and no keys.

        A database's originals go into `home`.
        """
        from .exchange.mirror import mirror
        from .log.outcomes import Mirrored

        source, view, address = self._backend.require_whole(), self.view(pin=pin), Address.of(to)
        events = mirror(source, view, to, self._progress)
        folder = Path(address.full if address.kind == "path" else home, "originals")
        done = self._mirrored_to.get(str(folder), -1)  # a follower reads each event once
        new = takewhile(lambda event: event.seq > done, self.history(view))
        with os_errors(f"copy the originals to {folder}"):
            originals = self.originals.mirror(Originals(folder), new)
        self._mirrored_to[str(folder)] = view.seal.seq
        return Mirrored(view, events, originals)

    def stored_events(self, view: View, start: int = 0) -> Iterator[StoredEvent]:
        """Yield the events from `start` to the head. They hold only once all have been taken."""
        return history.leading_to(self._backend.require_whole(), start, view.seal)

    def history(self, view: View, start: int | None = None) -> Iterator[Event]:
        """Yield the events at or before `start`, newest first. A slice yields those that it has."""
        start = view.seal.seq if start is None else min(start, view.seal.seq)
        if start < 0:
            return iter(())
        return self._backend.history(view, start)

    def mentions(self, view: View, digest: str) -> Iterator[Event]:
        """Yield the events that have, or name, this digest. It scans, and proves no absence."""
        events: Iterable[Event]
        if self.is_whole:
            events = history.candidates(self._backend.require_whole(), view, digest)
        else:
            events = reversed(list(self.history(view)))
        return (e for e in events if digest == e.digest or digest.encode() in b"".join(e.stored))

    def _read_audited(self, head: str | None, audited_head: str, pin: Pin | None) -> View:
        view = self._read(_nothing_more, head or audited_head, pin)
        self._backend.require_audited(view.seal, audited_head)
        return view

    def _read(self, needs: Needs, head: str | None, pin: Pin | None) -> View:
        try:
            return read_view(self.source, needs, _head_digest(head), pin)
        except RollbackError:
            # Asking for an old head is no rollback, unless the newest is behind the pin too.
            if head is None:
                raise
            self._read(_nothing_more, None, pin)
            raise RefusedError(f"head {head} is older than the pin; {_OLD_HEAD_ADVICE}") from None
        except VerificationError as error:
            raise self._backend.first_bad_event(error) from None

    def _marks_of(self, ledger_id: str) -> HeadMarks:
        if ledger_id not in self._marks:
            beside = self.path / "marks" / ("" if self._is_at_path else ledger_id)
            self._marks[ledger_id] = (
                HeadMarks(Path(self._marks_root, ledger_id))
                if self._marks_root
                else HeadMarks(beside, *in_state_folder(ledger_id, beside))
            )
        return self._marks[ledger_id]


def _head_digest(head: str | None) -> str | None:
    """A mistyped head is bad input. Only a well-formed one can accuse the ledger."""
    return None if head is None else str(checked(HASH, head.strip().lower(), f"head {head!a:.80}"))
