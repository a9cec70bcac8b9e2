"""What the ledger's order says about each holdout: when it was committed, and when opened."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from ....ledger.format.canonical import digest
from ....ledger.log.events import Event
from ....ledger.log.views import View
from ....ledger.proofs.streams import document_stream
from ....ledger.records.scenarios import (
    COMMITMENT,
    HOLDOUTS_STREAM,
    REVEAL,
    HoldoutCommitment,
    HoldoutReveal,
)
from .commitments import OpeningError, check_case, check_opening


@dataclass(frozen=True)
class Holdout:
    """Only the key that committed may reveal, or any writer could spoil another's holdout.

    `set_aside` holds the reveals by other keys.
    """

    digest: str
    committed: Event[HoldoutCommitment]
    reveals: list[Event[HoldoutReveal]] = field(default_factory=list)
    set_aside: list[Event[HoldoutReveal]] = field(default_factory=list)

    @property
    def commitment(self) -> HoldoutCommitment:
        return self.committed.payload

    def indexes_of(self, reveal: Event[HoldoutReveal]) -> list[int]:
        return list(reveal.payload["cases"] or range(self.commitment["caseCount"]))

    @property
    def revealed(self) -> set[int]:
        """The cases that a reveal claims to show. `cases_shown` tests such a claim."""
        claimed = {index for reveal in self.reveals for index in self.indexes_of(reveal)}
        return {index for index in claimed if index < self.commitment["caseCount"]}

    def cases_shown(self, reveal: Event[HoldoutReveal], original: Any) -> dict[int, Any]:
        """Return a reveal's cases by index, or raise OpeningError if its original is false."""
        if reveal.payload["cases"] is None:
            check_opening(self.commitment, original)
            return dict(enumerate(original["cases"]))
        if not isinstance(original, list):
            raise OpeningError("malformed-proof", "expected an array of cases with their proofs")
        for entry in original:
            check_case(self.commitment, entry)
        shown = {entry["proof"]["index"]: entry["case"] for entry in original}
        if shown.keys() != set(reveal.payload["cases"]):
            raise OpeningError("case-count-mismatch", "not the cases that the record names")
        return shown


def all_holdouts(view: View) -> list[Holdout]:
    """Return every holdout in the order committed. The view needs `HOLDOUTS_STREAM`."""
    return list(_fold(view.events(HOLDOUTS_STREAM)).values())


def find_holdout(view: View, commitment: str) -> Holdout | None:
    """The view needs the commitment's document stream."""
    return _fold(view.events(document_stream(commitment))).get(commitment)


def why_not_held_out(view: View, commitment: str, plan_seq: int, until_seq: int) -> str | None:
    """Say why cases were not held out from a plan at `plan_seq` to its last result, if so."""
    holdout = find_holdout(view, commitment)
    if holdout is None:
        return f"the holdout {commitment} was never committed to this ledger"
    if holdout.committed.seq > plan_seq:
        return f"the holdout was committed at event {holdout.committed.seq}, after the plan"
    if holdout.reveals and holdout.reveals[0].seq < until_seq:
        return f"the holdout was revealed at event {holdout.reveals[0].seq}"
    return None


def _fold(events: Iterable[Event]) -> dict[str, Holdout]:
    holdouts: dict[str, Holdout] = {}
    for event in events:
        if event.type == COMMITMENT:
            name = digest(event.payload)
            holdouts.setdefault(name, Holdout(name, event))
        elif event.type == REVEAL and (holdout := holdouts.get(event.payload["commitment"])):
            by_owner = event.key_id == holdout.committed.key_id
            (holdout.reveals if by_owner else holdout.set_aside).append(event)
    return holdouts
