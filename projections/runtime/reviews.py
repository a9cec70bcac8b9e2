"""Verdicts about verdicts. A review never stands on a higher rung than what it reviews."""

from collections.abc import Iterator

from ...ledger.records.runtime import (
    REVIEW,
    RUNGS,
)
from . import gate
from .conduct import Conduct
from .forms import ReviewJson, RungReached
from .standing import RuntimeTrust, link


def reviews_of(standing: RuntimeTrust, conduct: Conduct) -> Iterator[ReviewJson]:
    """A run's own verdict is that it holds every call. Reviews are advice, and change no status."""
    rungs: dict[str, RungReached | None] = {}
    for watch in conduct.watches:
        ceiling = gate.decide(watch.source_class, watch.coverage(), gate.NEGATIVE).ceiling
        rungs |= dict.fromkeys((part.record_digest for part in watch.run.parts), ceiling)
    events = standing.events(conduct.subjects, REVIEW)
    for event in filter(standing.policy.trusts, events):
        review = event.payload
        own = gate.CEILINGS[standing.source_class(event, review["class"])]
        # What the reader cannot verify is not referred to, and leaves only the reviewer's word.
        target = review["target"] if review["target"] in rungs else None
        rung = gate.weakest([own, rungs[target] if target else RUNGS[0]])
        if not standing.doubt(event):
            rungs[event.record_digest] = rung
            yield {
                **link(event),
                "key": event.key_id,
                "target": target,
                "opinion": review["opinion"],
                "reason": review["reason"],
                "rung": rung,
            }
