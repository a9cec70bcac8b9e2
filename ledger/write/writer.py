"""Commits: extend the ledger by checked records and a seal, in one transaction."""

import secrets
import threading
from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import lru_cache, partial

from ..format.canonical import Digest, Json, parse_stored
from ..format.envelopes import sign
from ..format.errors import RefusedError, StreamMovedError, VerificationError
from ..format.keys import SigningKey
from ..format.progress import Progress
from ..format.times import CLOCK_SKEW, Timestamp, later
from ..log.authority import Authority
from ..log.chain import Chain, frontier_after
from ..log.events import Event, Header, StoredEvent, open_event, repeat_key
from ..log.outcomes import Appended
from ..log.pins import Pin
from ..log.sources import WholeSource, event_at, subtree
from ..log.storage import Store, Tables
from ..log.views import read_view
from ..machine.parallel import batches
from ..proofs.merkle import Frontier, Subtrees, is_included, leaf_hash, prove_inclusion
from ..proofs.streams import LEDGER_STREAM
from ..records.structure import FORMAT, GENESIS, HANDOVER, SEAL
from .high_water import HeadMarks, require_held
from .intake import Checked, Offered, check_record
from .landing import let_go
from .newcomers import Newcomers
from .submissions import Submission, take_in


@dataclass
class _Tail:
    """The verified end of the ledger: what the next commit builds on."""

    seal: Event
    frontier: Frontier
    authority: Authority


def write_genesis(
    store: Store, key: SigningKey, origin: str | None, recovery_key_id: str | None, at: str
) -> None:
    nonce = secrets.token_hex(32)
    payload = {
        "schema": GENESIS,
        "format": FORMAT,
        "origin": origin or f"kya-ledger.invalid/{nonce[:16]}",
        "nonce": nonce,
        "recoveryKeyId": recovery_key_id,
    }
    with store.writing() as tables:
        chain = Chain(tables)
        ledger_id = _link(chain, check_record(sign(payload, key), "genesis"), at)[0].hex()
        _seal(chain, ledger_id, key, at)


class Writer:
    def __init__(
        self,
        store: Store,
        marks_of: Callable[[str], HeadMarks],
        sealing_key: Callable[[str], SigningKey],
        own_keys: Callable[[], Mapping[str, str]],
        clock: Callable[[], str],
    ) -> None:
        """`own_keys` names, by id, the keys that are granted when they first write."""
        self._store = store
        self._marks_of = marks_of
        self._sealing_key = sealing_key
        self._own_keys = own_keys
        self._clock = clock
        self._tail: _Tail | None = None
        self._known_nodes: dict[bytes, bytes] = {}
        self._committing = threading.Lock()

    def append(
        self,
        records: Iterable[Json | Offered],
        expect: Mapping[str, int],
        pin: Pin | None,
        progress: Progress,
    ) -> Appended:
        with take_in(records, progress) as intake:
            (outcome,) = self._transact([Submission(intake, expect)], pin)
        if isinstance(outcome, RefusedError):
            raise outcome
        return outcome

    def append_together(self, submissions: Sequence[Submission]) -> list[Appended | RefusedError]:
        """Commit under one seal all that pass. A change of keys has to come alone."""
        if len(submissions) > 1 and any(each.changes_keys for each in submissions):
            raise RefusedError("a key record cannot share its commit")
        return self._transact(submissions, None)

    def _transact(
        self, submissions: Sequence[Submission], pin: Pin | None
    ) -> list[Appended | RefusedError]:
        with self._committing:
            with self._store.writing() as tables:
                tail = self._take_tail(tables, pin)
                marks = self._marks_of(tail.authority.ledger_id)
                require_held(marks.furthest(), tail.seal.seq, partial(_digest_at, tables))
                outcomes = self._commit(tables, tail, submissions)
                let_go()
            # Kept only now: a failed commit must leave nothing half-advanced in memory.
            self._tail = tail
            seal = tail.seal  # the next thread's commit advances this very tail
        marks.advance(seal.seq, seal.digest)
        return outcomes

    def _take_tail(self, tables: Tables, pin: Pin | None) -> _Tail:
        tail, self._tail = self._tail, None
        last = tables.size() - 1
        if (
            tail
            and not pin
            and tail.seal.seq == last
            and event_at(tables, last) == tail.seal.stored
        ):
            return tail
        view = read_view(WholeSource(lambda: nullcontext(tables)), lambda _view: (), pin=pin)
        return _Tail(view.seal, frontier_after(tables, view.seal), view.authority)

    def _commit(
        self, tables: Tables, tail: _Tail, submissions: Sequence[Submission]
    ) -> list[Appended | RefusedError]:
        index_root = bytes.fromhex(tail.seal.payload["index"])
        chain = Chain(tables, tail.frontier, tail.seal.digest, index_root, self._known_nodes)
        now, shared = self._clock(), len(submissions) > 1
        at = _commit_time(tail.seal, submissions, now)
        if shared:
            _prefetch(chain, [record for each in submissions for record in each.records])
        outcomes: list[Appended | RefusedError] = []
        heartbeat, newcomers = False, Newcomers(tail.authority, self._own_keys)
        for submission in submissions:
            try:
                _require_expected(chain, submission)
                submission.records.require_dated_by(now)
                if shared:  # alone, a later refusal takes back the whole transaction
                    _require_unsilenced(chain, tail.authority, submission.records)
            except RefusedError as refusal:
                if not shared:
                    raise
                outcomes.append(refusal)
                continue
            records = submission.records if shared else _prefetching(chain, submission.records)
            outcomes.append(_add(tables, chain, tail, records, at, newcomers))
            heartbeat |= not submission.records.count
        if heartbeat or chain.last != tail.seal.digest:
            key = self._sealing_key(tail.authority.ledger_key)
            for grant in newcomers.grants():
                _admit(chain, tail.authority, check_record(sign(grant, key), "its grant"), at)
            tail.seal = _seal(chain, tail.authority.ledger_id, key, at)
        head = tail.seal.digest
        return [replace(o, head=head) if isinstance(o, Appended) else o for o in outcomes]


def _digest_at(tables: Tables, seq: int) -> str:
    return leaf_hash(event_at(tables, seq).header).hex()


def _commit_time(last: Event, submissions: Sequence[Submission], now: str) -> str:
    latest = (each.records.latest for each in submissions)
    # Stay level with a commit that drift put just ahead, or its records would be "future".
    times = [last.at, *(record.date for record in latest if record)]
    limit = later(now, CLOCK_SKEW)
    return max([now, *(time for time in times if time <= limit)])


def _require_expected(chain: Chain, submission: Submission) -> None:
    for name, length in submission.expect.items():
        if chain.tip(name).length != length and not _has_landed(chain, submission):
            raise StreamMovedError(f"the stream {name} changed since it was read; try again")


def _has_landed(chain: Chain, submission: Submission) -> bool:
    positions = (chain.position_of(record.repeat_key) for record in submission.records)
    return submission.retry and submission.records.count > 0 and None not in positions


def _require_unsilenced(chain: Chain, authority: Authority, records: Iterable[Checked]) -> None:
    for record in records:
        problem = authority.why_silenced(record.key_id, chain.size)
        if problem and chain.position_of(record.repeat_key) is None:
            raise RefusedError(f"{record.where}: {problem}")


def _prefetch(chain: Chain, records: Sequence[Checked]) -> None:
    streams = (name for record in records for name in record.streams)
    chain.prefetch([record.repeat_key for record in records], streams)


def _prefetching(chain: Chain, records: Iterable[Checked]) -> Iterator[Checked]:
    for batch in batches(records, lambda record: len(record.record)):
        _prefetch(chain, batch)
        yield from batch


def _add(
    tables: Tables,
    chain: Chain,
    tail: _Tail,
    records: Iterable[Checked],
    at: str,
    newcomers: Newcomers,
) -> Appended:
    """Link the records that are new. The head is not known until the commit is sealed."""
    seqs, added, handed_over = array("q"), 0, False
    # Repeats come in runs, whose proofs share nearly every node.
    subtrees = lru_cache(256)(partial(subtree, tables))
    for record in records:
        seq = chain.position_of(record.repeat_key)
        if seq is None:
            if handed_over:
                raise RefusedError(f"{record.where}: a handover must end its commit")
            seq = chain.size
            _admit(chain, tail.authority, record, at)
            added, handed_over = added + 1, record.type == HANDOVER
            newcomers.note(record)
        elif seq <= tail.seal.seq:
            _confirm_repeat(tables, subtrees, tail.seal, seq, record)
        seqs.append(seq)
    return Appended("", seqs, added)


def _admit(chain: Chain, authority: Authority, record: Checked, at: str) -> None:
    seq = chain.size
    key_record = parse_stored(record.record)["payload"] if LEDGER_STREAM in record.streams else None
    problem = authority.why_silenced(record.key_id, seq)
    if key_record and not problem:
        problem = authority.why_refused(key_record, record.key_id, seq)
    if problem:
        raise RefusedError(f"{record.where}: {problem}")
    digest, _, _ = _link(chain, record, at)
    if key_record:
        authority.apply(key_record, seq, digest)


def _confirm_repeat(
    tables: Tables, subtrees: Subtrees, seal: Event, seq: int, record: Checked
) -> None:
    """A repeat is acknowledged as stored, so prove that it is: the lookup table is only a hint."""
    first = open_event(event_at(tables, seq), seq)
    path = prove_inclusion(subtrees, seq, seal.seq)
    root = bytes.fromhex(seal.payload["root"])
    if repeat_key(first.stored.record, first.type, first.key_id) != record.repeat_key or (
        not is_included(bytes.fromhex(first.digest), seq, seal.seq, path, root)
    ):
        raise VerificationError("the lookup table takes it for a record that it is not", seq)


def _link(chain: Chain, record: Checked, at: str) -> tuple[bytes, Header, StoredEvent]:
    header = Header(
        Timestamp(at), chain.last, Digest(record.digest), chain.size, record.streams, record.type
    )
    stored = StoredEvent(header.encode(), record.record)
    digest = leaf_hash(stored.header)
    chain.add(digest, digest if record.type == SEAL else record.repeat_key, record.streams, stored)
    return digest, header, stored


def _seal(chain: Chain, ledger_id: str, key: SigningKey, at: str) -> Event:
    envelope = sign(chain.seal_payload(ledger_id, at), key)
    _, header, stored = _link(chain, check_record(envelope, "seal"), at)
    chain.flush()
    return Event.verified(header, stored, key.public, envelope["payload"])
