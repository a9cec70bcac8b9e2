"""A view at an earlier seal, cut from a later view."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence

from ..ledger.authority import Authority
from ..ledger.events import Event
from ..ledger.streams import LEDGER_STREAM
from ..ledger.views import Stream, View


def events_before(stream: Stream, seal: Event) -> Sequence[Event]:
    return stream.events[: bisect_left(stream.events, seal.seq, key=lambda event: event.seq)]


def view_under(seal: Event, streams: Mapping[str, Stream], *, pinned: bool) -> View:
    """Raise unless the key records among these streams entitle the seal's signer."""
    genesis, *key_records = streams[LEDGER_STREAM].events
    authority = Authority.found(genesis)
    for event in key_records:
        authority.follow(event)
    authority.check_seal(seal)
    return View(seal, authority, streams, pinned)
