"""An earlier head, seen from a later one.

A stream only grows, so the proof that it is complete now shows all that it held before. That
costs nothing, where a store must undo every later event to prove a stream at an old seal.
"""

from bisect import bisect_left
from functools import reduce

from ...ledger.authority import Authority
from ...ledger.events import Event
from ...ledger.streams import LEDGER_STREAM, StreamTip
from ...ledger.views import Stream, View


def as_it_was(view: View, seal: Event) -> View:
    """`seal` must be in the view's history. Do not export the result: its proofs are later."""
    if seal.digest == view.head:
        return view
    streams = {name: _before(stream, seal.seq) for name, stream in view.streams.items()}
    genesis, *key_records = streams[LEDGER_STREAM].events
    authority = Authority.found(genesis)
    for event in key_records:
        authority.follow(event)
    authority.check_seal(seal)
    return View(seal, authority, streams, view.pinned)


def _before(stream: Stream, seq: int) -> Stream:
    events = stream.events[: bisect_left(stream.events, seq, key=lambda event: event.seq)]
    digests = (bytes.fromhex(event.digest) for event in events)
    return Stream(events, reduce(StreamTip.after, digests, StreamTip()), stream.proof)
