"""The full audit: rebuild everything from the events, and hold every seal to the result."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain
from operator import itemgetter

from ..format.errors import ForkError, VerificationError
from ..format.progress import Progress, no_progress
from ..log.authority import Authority
from ..log.chain import Chain, frontier_after
from ..log.events import Event, Header, StoredEvent, open_event
from ..log.findings import Findings, extend
from ..log.fingerprints import Fingerprint
from ..log.sources import FullSource
from ..log.storage import Tables
from ..log.views import View
from ..machine.parallel import batches, map_batches
from ..proofs.merkle import Frontier, leaf_hash
from ..records.structure import SEAL
from ..stores.sqlite import ScratchStore
from .batches import AuditBatch, Passed, check_batch

_STREAMS = itemgetter(2)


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
        self._last_header: bytes | None = None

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
        auditor._authority, auditor._last_header = view.authority, view.seal.stored.header
        return auditor

    @property
    def size(self) -> int:
        return self._chain.size

    def walk(self, events: Iterable[StoredEvent], progress: Progress = no_progress) -> None:
        gap: list[VerificationError] = []
        pending: list[list[StoredEvent]] = []

        def work() -> Iterator[AuditBatch]:
            start, before = self.size, self._last_header
            for batch in batches(_until_error(events, gap), lambda event: len(event.record)):
                pending.append(batch)
                self.history.add_lines(parts := list(chain.from_iterable(batch)))
                yield AuditBatch(start, before, parts)
                start, before = start + len(batch), batch[-1].header

        for passed, findings, failure in map_batches(check_batch, work()):
            self._take(pending.pop(0), passed)
            if failure:
                raise VerificationError(*failure)
            extend(self.findings, findings)
            progress(len(passed))
        if gap:  # reading runs ahead of checking, and the first bad event is the one to name
            raise gap[0]

    def finish(self) -> str:
        """Return the head that the walk ended on."""
        if self._last_header is None:
            raise VerificationError("the ledger was emptied: it has no events, not even a genesis")
        if Header.decode(self._last_header).type != SEAL:
            raise VerificationError("the ledger was cut after it: no seal follows", self.size - 1)
        self._chain.flush()
        return leaf_hash(self._last_header).hex()

    def finish_at(self, seal: Event) -> None:
        if self.finish() != seal.digest:
            raise ForkError(f"the events given do not lead to the head given, {seal.digest}")

    def _take(self, batch: list[StoredEvent], passed: list[Passed]) -> None:
        """Run the checks that depend on all the events before."""
        grown = self._chain
        grown.prefetch([each[1] for each in passed], chain.from_iterable(map(_STREAMS, passed)))
        for stored, (digest, key, streams, key_id, whole) in zip(batch, passed, strict=False):
            authority = self._authority
            if authority is None:
                self._authority = Authority.from_genesis(open_event(stored))
            elif authority.retired and (problem := authority.why_silenced(key_id, self.size)):
                raise VerificationError(problem, self.size)
            elif whole and whole.type == SEAL:
                self._check_seal(whole, authority)
            elif (first := grown.position_of(key)) is not None:
                raise VerificationError(f"it repeats the record of event {first}", self.size)
            elif whole:
                authority.follow(whole)
            grown.add(digest, key, streams, stored if self._keep_events else None)
            self._last_header = stored.header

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
