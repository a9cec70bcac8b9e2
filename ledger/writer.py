"""Commits: extend the ledger by checked records and a seal, in one transaction."""

import secrets
import threading
from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing, nullcontext, suppress
from dataclasses import dataclass
from functools import partial

from .authority import Authority
from .canonical import Json, parse_stored
from .chain import Chain
from .envelopes import sign
from .errors import RefusedError, RollbackError, StreamMovedError, VerificationError
from .events import Event, Header, StoredEvent, open_event, repeat_key
from .intake import Checked, Intake, Offered, check_record
from .keys import SigningKey
from .marks import HeadMarks
from .merkle import Frontier, is_included, leaf_hash, prove_inclusion
from .parallel import Progress
from .pins import Pin
from .records.structure import FORMAT, GENESIS, HANDOVER
from .sources import WholeSource, event_at, subtree
from .stores import Store, Tables
from .streams import LEDGER_STREAM
from .times import CLOCK_SKEW, later
from .views import read_view


@dataclass(frozen=True)
class Appended:
    """Every record is on disk under `head`. `seqs` gives each one's place, a repeat's first."""

    head: str
    seqs: Sequence[int]
    added: int

    @property
    def repeats(self) -> int:
        return len(self.seqs) - self.added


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
        marks: HeadMarks,
        sealing_key: Callable[[str], SigningKey],
        clock: Callable[[], str],
    ) -> None:
        self._store = store
        self._marks = marks
        self._sealing_key = sealing_key
        self._clock = clock
        self._tail: _Tail | None = None
        self._committing = threading.Lock()

    def append(
        self,
        records: Iterable[Json | Offered],
        expect: Mapping[str, int],
        pin: Pin | None,
        progress: Progress,
    ) -> Appended:
        with closing(Intake()) as intake:
            intake.take(records, progress)
            with self._committing:
                with self._store.writing() as tables:
                    tail = self._take_tail(tables, pin)
                    appended = self._commit(tables, tail, intake, expect)
                # Kept only now: a failed commit must leave nothing half-advanced in memory.
                self._tail = tail
                seq = tail.seal.seq  # the next thread's commit advances this very tail
        with suppress(OSError):  # the commit is on disk, and a mark that lags is harmless
            self._marks.advance(seq, appended.head)
        return appended

    def _take_tail(self, tables: Tables, pin: Pin | None) -> _Tail:
        tail, self._tail = self._tail, None
        last = tables.size() - 1
        self._refuse_if_behind(tables, last)
        if (
            tail
            and not pin
            and tail.seal.seq == last
            and event_at(tables, last) == tail.seal.stored
        ):
            return tail
        view = read_view(WholeSource(lambda: nullcontext(tables)), lambda _view: (), pin=pin)
        frontier = Frontier.load(partial(subtree, tables), view.seal.seq)
        if frontier.root().hex() != view.seal.payload["root"]:
            raise VerificationError("the stored event tree does not match the newest seal")
        frontier.add(bytes.fromhex(view.head))
        return _Tail(view.seal, frontier, view.authority)

    def _refuse_if_behind(self, tables: Tables, last: int) -> None:
        if mark := self._marks.furthest():
            seq, head = mark
            if seq > last or leaf_hash(event_at(tables, seq).header).hex() != head:
                raise RollbackError(
                    f"this ledger once sealed head {head} at event {seq} and no longer holds it "
                    f"(it ends at event {last}), so appending would fork it. Restore a newer "
                    "backup, or run `kya accept-loss` and have every reader pin again"
                )

    def _commit(
        self, tables: Tables, tail: _Tail, intake: Intake, expect: Mapping[str, int]
    ) -> Appended:
        index_root = bytes.fromhex(tail.seal.payload["index"])
        chain = Chain(tables, tail.frontier, tail.seal.digest, index_root)
        for name, length in expect.items():
            if chain.tip(name).length != length:
                raise StreamMovedError(f"the stream {name} changed since it was read; try again")
        at = self._commit_time(tail, intake)
        seqs, added, handed_over = array("q"), 0, False
        for record in intake:
            seq = chain.position_of(record.repeat_key)
            if seq is None:
                if handed_over:
                    raise RefusedError(f"{record.where}: a handover must end its commit")
                seq = chain.size
                _admit(chain, tail.authority, record, at)
                added, handed_over = added + 1, record.type == HANDOVER
            elif seq <= tail.seal.seq:
                _confirm_repeat(tables, tail.seal, seq, record)
            seqs.append(seq)
        if added or not intake.count:
            key = self._sealing_key(tail.authority.ledger_key)
            tail.seal = _seal(chain, tail.authority.ledger_id, key, at)
        return Appended(tail.seal.digest, seqs, added)

    def _commit_time(self, tail: _Tail, intake: Intake) -> str:
        now = self._clock()
        # Stay level with a commit that drift put just ahead, or its records would be "future".
        previous = tail.seal.at if tail.seal.at <= later(now, CLOCK_SKEW) else ""
        return max(now, intake.latest_date(now), previous)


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


def _confirm_repeat(tables: Tables, seal: Event, seq: int, record: Checked) -> None:
    """A repeat is acknowledged as stored, so prove that it is: the lookup table is only a hint."""
    first = open_event(event_at(tables, seq), seq)
    path = prove_inclusion(partial(subtree, tables), seq, seal.seq)
    root = bytes.fromhex(seal.payload["root"])
    if repeat_key(first.stored.record, first.type, first.key_id) != record.repeat_key or (
        not is_included(bytes.fromhex(first.digest), seq, seal.seq, path, root)
    ):
        raise VerificationError("the lookup table takes it for a record that it is not", seq)


def _link(chain: Chain, record: Checked, at: str) -> tuple[bytes, Header, StoredEvent]:
    header = Header(at, chain.last, record.digest, chain.size, record.streams, record.type)
    stored = StoredEvent(header.encode(), record.record)
    return chain.add(header, stored.header, record.repeat_key, stored), header, stored


def _seal(chain: Chain, ledger_id: str, key: SigningKey, at: str) -> Event:
    envelope = sign(chain.seal_payload(ledger_id, at), key)
    digest, header, stored = _link(chain, check_record(envelope, "seal"), at)
    chain.flush()
    return Event(header, digest.hex(), stored, key.public, envelope, _verified=True)
