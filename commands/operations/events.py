"""List a ledger's events, and show one."""

from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from ...ledger.format.canonical import digest
from ...ledger.ledger import Ledger
from ...ledger.log.events import Event
from ...ledger.proofs.streams import campaign_stream, subject_stream
from ...ledger.records import RECORD_TYPES, originals_named_by
from ...projections.campaigns.accounts import require_plan
from ...projections.evidence.results import Result, place
from ...projections.render.text.events import listed
from ..support.arguments import as_subject
from ..support.lookup import Filter, find_event, original_state


@dataclass(frozen=True)
class ShownEvent(Result):
    event: Event


def list_events(
    ledger: Ledger,
    wanted: Filter,
    limit: int,
    *,
    subject: str | None,
    campaign: str | None,
    head: str | None,
    pin: Path | None,
) -> Result:
    """Return the latest events that are wanted, oldest first."""
    if campaign:
        view = ledger.view(lambda _view: [campaign_stream(campaign)], head=head, pin=pin)
        require_plan(view, campaign)
        wanted = replace(wanted, stream=campaign_stream(campaign))
    elif subject is not None:
        about = as_subject(subject)
        view = ledger.view(about.needs, head=head, pin=pin)
        wanted = replace(wanted, stream=subject_stream(about.digest or digest(about.resolve(view))))
    else:
        view = ledger.view(head=head, pin=pin)
    matching = wanted.newest_first(ledger, view)
    events = [listed(event) for event in islice(matching, limit)][::-1]
    return Result({**place(view), "events": events, "more": next(matching, None) is not None})


def show_event(ledger: Ledger, reference: str, *, head: str | None, pin: Path | None) -> ShownEvent:
    view = ledger.view(head=head, pin=pin)
    found = find_event(ledger, view, reference)
    named = originals_named_by(found.payload) if found.type in RECORD_TYPES else []
    originals = {name: original_state(ledger, view, name) for name in named}
    whole = {**listed(found), "envelope": found.envelope, "originals": originals}
    return ShownEvent({**place(view), **whole}, found)
