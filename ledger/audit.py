"""The full audit: rebuild everything from the events, and hold every seal to the result."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import NamedTuple

from .authority import Authority
from .chain import Chain, frontier_after
from .errors import ForkError, VerificationError
from .events import Event, Header, StoredEvent, open_event, repeat_key
from .parallel import Progress, batches, map_batches, no_progress
from .records import RECORD_TYPES
from .records.structure import HANDOVER, SEAL
from .sources import FullSource, WholeSource
from .stores import DERIVED_TABLES, Tables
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


class _Signed(NamedTuple):
    """What the sequential checks need of an event whose own checks have passed.

    `whole` is sent back only where they read the payload: for seals and the `ledger` stream.
    """

    header: Header
    key_id: str
    repeat_key: bytes
    needs_upgrade: bool
    whole: Event | None


class _Failed(NamedTuple):
    problem: str
    seq: int | None


class Auditor:
    """Takes events in order from seq 0, and raises at the first bad one.

    The derived tables are rebuilt in `scratch`; with `keep_events`, the events go there too.
    """

    def __init__(self, scratch: Tables, *, keep_events: bool = False) -> None:
        self.findings = Findings()
        self._scratch = scratch
        self._keep_events = keep_events
        self._chain = Chain(scratch)
        self._authority: Authority | None = None
        self._previous: Header | None = None

    @classmethod
    def extending(cls, tables: Tables, view: View | None) -> "Auditor":
        """Go on from a store's newest head, if it has one, and add to it what passes."""
        auditor = cls(tables, keep_events=True)
        if view:
            index_root = bytes.fromhex(view.seal.payload["index"])
            auditor._chain = Chain(tables, frontier_after(tables, view.seal), view.head, index_root)
            auditor._authority, auditor._previous = view.authority, view.seal.header
        return auditor

    @property
    def size(self) -> int:
        return self._chain.size

    def walk(self, events: Iterable[StoredEvent], progress: Progress = no_progress) -> None:
        gap: list[VerificationError] = []
        pending: list[list[StoredEvent]] = []

        def work() -> Iterator[tuple[int, list[StoredEvent]]]:
            start = self.size
            for batch in batches(_until_error(events, gap), lambda event: len(event.record)):
                pending.append(batch)
                yield start, batch
                start += len(batch)

        for results in map_batches(_check_batch, work()):
            signed = [result for result in results if isinstance(result, _Signed)]
            self._chain.prefetch(
                [event.repeat_key for event in signed],
                (name for event in signed for name in event.header.streams),
            )
            for stored, result in zip(pending.pop(0), results, strict=False):
                if isinstance(result, _Failed):
                    raise VerificationError(*result)
                self._take(stored, result)
            progress(len(results))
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

    def compare(self, tables: Tables) -> None:
        """Raise unless a store's derived tables are exactly those rebuilt here."""
        for table in DERIVED_TABLES:
            for stored, rebuilt in zip_longest(tables.dump(table), self._scratch.dump(table)):
                if stored != rebuilt:
                    raise VerificationError(
                        f"events 0 to {self.size - 1} are intact, but the table {table} does not "
                        "match them: it was edited, or later events were cut off"
                    )

    def _take(self, stored: StoredEvent, event: _Signed) -> None:
        header, chain = event.header, self._chain
        self._check_place(header)
        if self._authority is None:
            self._authority = Authority.found(event.whole or open_event(stored))
        elif problem := self._authority.why_silenced(event.key_id, header.seq):
            raise VerificationError(problem, header.seq)
        elif event.whole and header.type == SEAL:
            self._check_seal(event.whole, self._authority)
        elif (first := chain.position_of(event.repeat_key)) is not None:
            raise VerificationError(f"it repeats the record of event {first}", header.seq)
        elif event.whole:
            self._authority.follow(event.whole)
        chain.add(header, stored.header, event.repeat_key, stored if self._keep_events else None)
        self._previous = header
        self.findings.count(header.type, event.needs_upgrade)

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


def audit_store(source: WholeSource, progress: Progress) -> tuple[Findings, str]:
    """Audit a store that others may be appending to. Return the head that was reached."""
    with closing(ScratchStore()) as scratch, scratch.writing() as rebuilt:
        auditor = Auditor(rebuilt)
        with source.reading() as tables:
            size = tables.size()
        auditor.walk(source.events(0, size), progress)
        # Derived tables can only be compared within one snapshot, so catch up inside it.
        with source.reading() as tables:
            snapshot = WholeSource(lambda: nullcontext(tables))
            auditor.walk(snapshot.events(size, tables.size()), progress)
            head = auditor.finish()
            for seq, _ in tables.events(-(2**63), 0):
                raise VerificationError("it stands before the genesis", seq)
            auditor.compare(tables)
    return auditor.findings, head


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


def _check_batch(work: tuple[int, list[StoredEvent]]) -> list[_Signed | _Failed]:
    start, batch = work
    results: list[_Signed | _Failed] = []
    for seq, stored in enumerate(batch, start):
        try:
            event = open_event(stored, seq)
            event.verify()
        except VerificationError as error:
            return [*results, _Failed(error.problem, error.seq)]
        repeat = repeat_key(stored.record, event.type, event.key_id)
        whole = event if event.type == SEAL or LEDGER_STREAM in event.header.streams else None
        results.append(_Signed(event.header, event.key_id, repeat, event.needs_upgrade, whole))
    return results
