"""The full audit: rebuild everything from the events, and hold every seal to the result."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from .authority import Authority
from .chain import Chain, frontier_after
from .errors import ForkError, VerificationError
from .events import Event, Header, StoredEvent, open_event, repeat_key
from .fingerprints import Fingerprint
from .merkle import Frontier
from .parallel import Progress, batches, map_batches, no_progress
from .records import RECORD_TYPES
from .records.structure import HANDOVER, SEAL
from .sources import FullSource
from .stores import Tables
from .stores.sqlite import ScratchStore
from .streams import LEDGER_STREAM
from .views import View

_MAX_LISTED = 100


@dataclass
class Findings:
    """What a walk saw besides damage. None of it is tampering."""

    events: int = 0
    seals: int = 0
    originals: int = 0
    clock_reversals: list[int] = field(default_factory=list)
    unknown_types: dict[str, bool] = field(default_factory=dict)  # type -> needs an upgrade
    taken_over: int = 0  # events that an earlier audit checked, and this one found unchanged

    @classmethod
    def of_slice(cls, events: Sequence[Event]) -> "Findings":
        findings = cls(seals=1)
        for event in events:
            findings.count(event.type, event.needs_upgrade)
        return findings

    def count(self, record_type: str, needs_upgrade: bool) -> None:
        self.events += 1
        if record_type not in RECORD_TYPES:
            self.unknown_types[record_type] = needs_upgrade or self.unknown_types.get(
                record_type, False
            )


# What the sequential checks need of an event whose own checks have passed: its header's members,
# key id, repeat key, whether it needs an upgrade, and the event if they read its payload.
# A plain tuple passes between processes several times as fast as a class.
_Signed = tuple[tuple[Any, ...], str, bytes, bool, Event | None]
_Failure = tuple[str, int | None]


class Auditor:
    """Takes events in order from seq 0, and raises at the first bad one.

    The derived tables are rebuilt in `scratch`; with `keep_events`, the events go there too.
    """

    def __init__(self, scratch: Tables, *, keep_events: bool = False) -> None:
        self.findings = Findings()
        self.history = Fingerprint()
        self._keep_events = keep_events
        self._chain = Chain(scratch)
        self._authority: Authority | None = None
        self._previous: Header | None = None

    @classmethod
    def extending(cls, tables: Tables, view: View | None) -> "Auditor":
        """Go on from a store's newest head, if it has one, and add to it what passes."""
        if not view:
            return cls(tables, keep_events=True)
        return cls.after(view, tables, frontier_after(tables, view.seal), keep_events=True)

    @classmethod
    def after(
        cls, view: View, tables: Tables, frontier: Frontier, *, keep_events: bool = False
    ) -> "Auditor":
        """Go on from a head whose history has passed, with `tables` as they stood there."""
        auditor = cls(tables, keep_events=keep_events)
        auditor._chain = Chain(
            tables, frontier, view.head, bytes.fromhex(view.seal.payload["index"])
        )
        auditor._authority, auditor._previous = view.authority, view.seal.header
        return auditor

    @property
    def size(self) -> int:
        return self._chain.size

    def walk(self, events: Iterable[StoredEvent], progress: Progress = no_progress) -> None:
        gap: list[VerificationError] = []
        pending: list[list[StoredEvent]] = []

        def work() -> Iterator[tuple[int, list[bytes]]]:
            start = self.size
            for batch in batches(_until_error(events, gap), lambda event: len(event.record)):
                pending.append(batch)
                self.history.add(flat := list(chain.from_iterable(batch)))
                yield start, flat
                start += len(batch)

        for passed, failure in map_batches(_check_batch, work()):
            headers = [Header._make(signed[0]) for signed in passed]
            self._chain.prefetch(
                [signed[2] for signed in passed],
                (name for header in headers for name in header.streams),
            )
            for stored, header, signed in zip(pending.pop(0), headers, passed, strict=False):
                self._take(stored, header, signed)
            if failure:
                raise VerificationError(*failure)
            progress(len(passed))
        if gap:  # reading runs ahead of checking, and the first bad event is the one to name
            raise gap[0]

    def finish(self) -> str:
        """Return the head that the walk ended on."""
        if self._previous is None or self._chain.last is None:
            raise VerificationError("the ledger was emptied: it has no events, not even a genesis")
        if self._previous.type != SEAL:
            raise VerificationError("the ledger was cut after it: no seal follows", self.size - 1)
        self._chain.flush()
        return self._chain.last

    def finish_at(self, seal: Event) -> None:
        if self.finish() != seal.digest:
            raise ForkError(f"the events given do not lead to the head given, {seal.digest}")

    def _take(self, stored: StoredEvent, header: Header, signed: _Signed) -> None:
        _, key_id, repeat, needs_upgrade, whole = signed
        self._check_place(header)
        if self._authority is None:
            self._authority = Authority.found(whole or open_event(stored))
        elif problem := self._authority.why_silenced(key_id, header.seq):
            raise VerificationError(problem, header.seq)
        elif whole and header.type == SEAL:
            self._check_seal(whole, self._authority)
        elif (first := self._chain.position_of(repeat)) is not None:
            raise VerificationError(f"it repeats the record of event {first}", header.seq)
        elif whole:
            self._authority.follow(whole)
        self._chain.add(header, stored.header, repeat, stored if self._keep_events else None)
        self._previous = header
        self.findings.count(header.type, needs_upgrade)

    def _check_place(self, header: Header) -> None:
        previous = self._previous
        if previous is None:
            return
        if header.prev != self._chain.last:
            raise VerificationError(
                f"the chain breaks after it: event {header.seq} was written to follow another "
                "event, so one of the two was changed",
                previous.seq,
            )
        if previous.type == HANDOVER and header.type != SEAL:
            raise VerificationError("it follows a handover, which must end its commit", header.seq)
        if previous.type != SEAL and header.at != previous.at:
            raise VerificationError("its time is not that of its commit", header.seq)
        if header.at < previous.at and len(self.findings.clock_reversals) < _MAX_LISTED:
            self.findings.clock_reversals.append(header.seq)

    def _check_seal(self, seal: Event, authority: Authority) -> None:
        authority.check_seal(seal)
        true = self._chain.seal_payload(authority.ledger_id, seal.at)
        for member, name in (("root", "event tree"), ("index", "stream index")):
            if seal.payload[member] != true[member]:
                raise VerificationError(
                    f"the seal's {name} is not that of the events before it", seal.seq
                )
        self.findings.seals += 1


def audit_events(source: FullSource, seal: Event, progress: Progress) -> Findings:
    """Audit the events up to a seal, where the tables that hold them are out of reach."""
    with closing(ScratchStore()) as scratch, scratch.writing() as rebuilt:
        auditor = Auditor(rebuilt)
        auditor.walk(source.events(0, seal.seq + 1), progress)
        auditor.finish_at(seal)
    return auditor.findings


def _until_error(
    events: Iterable[StoredEvent], errors: list[VerificationError]
) -> Iterator[StoredEvent]:
    try:
        yield from events
    except VerificationError as error:
        errors.append(error)


def _check_batch(work: tuple[int, list[bytes]]) -> tuple[list[_Signed], _Failure | None]:
    """Take headers and records in turn. Return those that pass, up to the first that does not."""
    start, flat = work
    passed: list[_Signed] = []
    for seq, stored in enumerate(map(StoredEvent, flat[::2], flat[1::2]), start):
        try:
            event = open_event(stored, seq)
            event.verify()
        except VerificationError as error:
            return passed, (error.problem, error.seq)
        repeat = repeat_key(stored.record, event.type, event.key_id)
        whole = event if event.type == SEAL or LEDGER_STREAM in event.header.streams else None
        passed.append((tuple(event.header), event.key_id, repeat, event.needs_upgrade, whole))
    return passed, None
