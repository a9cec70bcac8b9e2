"""An earlier head, seen from a later one.

A stream only grows, so the proof that it is complete now shows all that it held before. That
costs nothing, where a store must undo every later event to prove a stream at an old seal.
"""

from ....ledger.log.events import Event
from ....ledger.log.views import Stream, View, tip_of


def as_it_was(view: View, seal: Event) -> View:
    """`seal` must be in the view's history. Do not export the result: its proofs are later."""
    if seal.digest == view.head:
        return view
    streams = {name: _before(stream, seal) for name, stream in view.streams.items()}
    return View.under(seal, streams, pinned=view.pinned)


def _before(stream: Stream, seal: Event) -> Stream:
    events = stream.before(seal)
    return Stream(events, tip_of(events), stream.proof)
