"""The part of an audit that workers share: each event alone, and against the one before it."""

import itertools
from typing import NamedTuple

from ..format.errors import VerificationError
from ..log.events import Event, Header, StoredEvent, open_event, repeat_key
from ..log.findings import Findings, count
from ..machine.parallel import in_one_go
from ..proofs.merkle import leaf_hash
from ..proofs.streams import LEDGER_STREAM
from ..records.structure import HANDOVER, SEAL

# What is left to do needs an event's digest, lookup key, streams and key id, and the event itself
# if it is a seal or a key record. A plain tuple passes between processes fastest.
Passed = tuple[bytes, bytes, tuple[str, ...], str, Event | None]


class AuditBatch(NamedTuple):
    """Headers and records in turn from event `start`, and the header that precedes them."""

    start: int
    header_before: bytes | None
    parts: list[bytes]


class CheckedBatch(NamedTuple):
    """`passed` ends before the first event that fails."""

    passed: list[Passed]
    findings: Findings
    failure: tuple[str, int | None] | None = None


def check_batch(batch: AuditBatch) -> CheckedBatch:
    checked = CheckedBatch([], Findings())
    try:
        _check_each(batch, checked.passed, checked.findings)
    except VerificationError as error:
        return checked._replace(failure=(error.problem, error.seq))
    return checked


def _check_each(batch: AuditBatch, passed: list[Passed], findings: Findings) -> None:
    start, before, parts = batch
    previous, link = (Header.decode(before), leaf_hash(before).hex()) if before else (None, None)
    stored = map(StoredEvent, parts[::2], parts[1::2])
    opened = in_one_go(map(open_event, stored, itertools.count(start)))
    for event in in_one_go(map(_verified, opened)):
        header, digest = event.header, bytes.fromhex(event.digest)
        if previous:
            _check_place(header, previous, link, findings)
        is_seal = event.type == SEAL
        key = digest if is_seal else repeat_key(event.stored.record, event.type, event.key_id)
        whole = event if is_seal or LEDGER_STREAM in header.streams else None
        passed.append((digest, key, header.streams, event.key_id, whole))
        count(findings, event)
        previous, link = header, event.digest


def _verified(event: Event) -> Event:
    event.verify()
    return event


def _check_place(header: Header, previous: Header, link: str | None, findings: Findings) -> None:
    if header.prev != link:
        raise VerificationError(
            f"the chain breaks after it: event {header.seq} was written to follow another "
            "event, so one of the two was changed",
            previous.seq,
        )
    if previous.type == HANDOVER and header.type != SEAL:
        raise VerificationError("it follows a handover, which must end its commit", header.seq)
    if previous.type != SEAL and header.at != previous.at:
        raise VerificationError("its time is not that of its commit", header.seq)
    if header.at < previous.at:
        findings.clock_reversals.append(header.seq)
