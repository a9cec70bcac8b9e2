"""Browse events outside any stream. Each is tied to the head before it is shown."""

from collections.abc import Iterator

from ..format.canonical import sha256
from ..format.errors import VerificationError
from ..proofs.merkle import is_included, leaf_hash
from .events import Event, Header, StoredEvent, open_event
from .sources import FullSource
from .views import View

_PAGE = 200


def newest_first(source: FullSource, view: View, start: int) -> Iterator[Event]:
    """Yield event `start` and every one before it. The chain shows that none is left out."""
    event = proven_event(source, view, start)
    yield event
    for stop in range(start, 0, -_PAGE):
        first = max(0, stop - _PAGE)
        for seq, stored in reversed(list(enumerate(source.events(first, stop), first))):
            follower, event = event, open_event(stored, seq)
            if event.digest != follower.header.prev:
                raise VerificationError(f"it is not the event that {seq + 1} follows", seq)
            yield event


def leading_to(source: FullSource, start: int, last: Event) -> Iterator[StoredEvent]:
    """Yield the events from `start` to a proven one. They hold only once all have been taken."""
    digest = None
    for seq, stored in enumerate(source.events(start, last.seq + 1), start):
        header = Header.decode(stored.header, seq)
        if header.record != sha256(stored.record).hex():
            raise VerificationError(f"its {header.type} record was altered", seq)
        if digest and header.prev != digest:
            raise VerificationError(f"it is not the event that {seq} follows", seq - 1)
        digest = leaf_hash(stored.header).hex()
        yield stored
    if digest != last.digest:
        raise VerificationError("it is not the event that the head commits to", last.seq)


def candidates(source: FullSource, view: View, digest: str) -> Iterator[Event]:
    """Yield, oldest first, every event that could have or name this digest."""
    seqs = set(source.search(digest, view.seal.seq + 1))
    # An event's own digest stands only in the header after it.
    seqs |= {seq - 1 for seq in seqs if seq} | {view.seal.seq}
    return (proven_event(source, view, seq) for seq in sorted(seqs))


def proven_event(source: FullSource, view: View, seq: int) -> Event:
    seal = view.seal
    if seq == seal.seq:
        return seal
    event = open_event(next(source.events(seq, seq + 1)), seq)
    root, path = bytes.fromhex(seal.payload["root"]), source.inclusion(seq, seal)
    if not is_included(bytes.fromhex(event.digest), seq, seal.seq, path, root):
        raise VerificationError("it cannot be shown to lie under the head's seal", seq)
    return event
