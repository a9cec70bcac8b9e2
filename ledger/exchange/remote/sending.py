"""Append through a server, and take nothing for done until a head is shown to hold it."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial

import msgspec

from ...format.canonical import Json
from ...format.errors import OutcomeUnknownError, RefusedError, StorageError, VerificationError
from ...format.progress import Progress
from ...log.events import open_event, repeat_key
from ...log.history import leading_to, proven_event
from ...log.outcomes import Appended
from ...log.pins import Pin
from ...log.views import View, read_view
from ...write.high_water import HeadMarks, require_held
from ...write.intake import Checked, Offered
from ...write.landing import letting_go
from ...write.submissions import take_in
from .source import RemoteSource
from .wire import MAX_RECORDS, RECORDS, AcknowledgedMessage, AppendMessage


def send(
    server: RemoteSource,
    marks_of: Callable[[str], HeadMarks],
    offered: Iterable[Json | Offered],
    expect: Mapping[str, int],
    pin: Pin | None,
    progress: Progress,
) -> Appended:
    """Commit records as `Ledger.append` does. `marks_of` a ledger note the heads it gave us."""
    with take_in(offered, progress) as intake:
        if intake.count > MAX_RECORDS:
            raise RefusedError(f"a server takes at most {MAX_RECORDS:,} records in one append")
        records = list(intake)
    before, marks = _starting_point(server, marks_of, pin)
    with letting_go():
        answer = server.connection.send(
            RECORDS, AcknowledgedMessage, partial(_body, records, expect)
        )

    try:
        server.connection.require(len(answer.seqs) == len(records), "not one place for each record")
        after = read_view(server, lambda _view: (), answer.head, Pin(before.seal, {}))
        _confirm(server, after, records, answer.seqs)
    except (RefusedError, StorageError) as error:  # either would say that nothing was written
        raise OutcomeUnknownError(f"the commit could not be confirmed: {error}") from None
    if not records and after.head == before.head:
        raise VerificationError("the server acknowledged a heartbeat, and made no new seal")
    marks.advance(after.seal.seq, after.head)
    # Counted here: to the server, a retry of what landed is all repeats.
    added = len({seq for seq in answer.seqs if seq > before.seal.seq})
    return Appended(after.head, array("q", answer.seqs), added)


def _starting_point(
    server: RemoteSource, marks_of: Callable[[str], HeadMarks], pin: Pin | None
) -> tuple[View, HeadMarks]:
    view = read_view(server, lambda _view: (), pin=pin)
    marks = marks_of(view.authority.ledger_id)
    furthest = marks.furthest()
    if any(seq > view.seal.seq for seq, _ in furthest):  # another writer may have just set it
        view = read_view(server, lambda _view: (), pin=Pin(view.seal, {}))
    require_held(furthest, view.seal.seq, lambda seq: proven_event(server, view, seq).digest)
    return view, marks


def _body(records: Sequence[Checked], expect: Mapping[str, int], retry: bool) -> bytes:
    listed = [msgspec.Raw(record.record) for record in records]
    return msgspec.json.encode(AppendMessage(listed, dict(expect), retry))


def _confirm(
    server: RemoteSource, view: View, records: Sequence[Checked], seqs: Sequence[int]
) -> None:
    held: dict[int, bytes] = {}
    ours = {record.digest for record in records}
    for first, last in _runs(seq for seq in seqs if seq < view.seal.seq):
        # The seal needs no proof, and on a quiet ledger it comes right after our records.
        end = view.seal if last + 1 == view.seal.seq else proven_event(server, view, last)
        for seq, stored in enumerate(leading_to(server, first, end), first):
            event = open_event(stored, seq)
            held[seq] = repeat_key(stored.record, event.type, event.key_id)
            if event.record_digest not in ours:
                event.verify()  # a repeat may be stored under another signature
    for record, seq in zip(records, seqs, strict=True):
        if held.get(seq) != record.repeat_key:
            raise VerificationError(
                f"the server acknowledged {record.where} at this place, and head {view.head} "
                "does not hold it there",
                seq,
            )


def _runs(seqs: Iterable[int]) -> Iterator[tuple[int, int]]:
    """Yield the first and last of each unbroken run. One proof and the chain cover a run."""
    distinct = set(seqs)
    firsts = sorted(seq for seq in distinct if seq - 1 not in distinct)
    return zip(firsts, sorted(seq for seq in distinct if seq + 1 not in distinct), strict=True)
