"""The cosigned checkpoints in a ledger. Each proves itself, so who recorded it does not matter."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from ...ledger.format.errors import RefusedError, VerificationError
from ...ledger.format.times import DAY, later
from ...ledger.log.checkpoint_trees import ends_in
from ...ledger.log.events import Event, open_event, stored_from_json
from ...ledger.log.forks import SignedHead, ledger_keys
from ...ledger.log.views import View
from ...ledger.proofs.checkpoints import Checkpoint, Cosigned, origin_of
from ...ledger.proofs.streams import LEDGER_STREAM
from ...ledger.records.witnessing import COSIGNED, witnessed_stream
from .quorum import Demand, WitnessTally

_RECENT_DAYS = 2
_MOST_DAYS = 8


def witness_needs(view: View) -> Iterator[str]:
    """Ask for the head's day and the one before, and if both are empty, for the week before."""
    first = witnessed_stream(min(view.at, view.events(LEDGER_STREAM)[0].at))
    days = (witnessed_stream(later(view.at, -back * DAY)) for back in range(_MOST_DAYS))
    names = [name for name in days if name >= first]
    recent = names[:_RECENT_DAYS]
    yield from recent
    if all(name in view.streams and not view.events(name) for name in recent):
        yield from names[_RECENT_DAYS:]


def ledger_origin(view: View) -> str:
    return origin_of(view.authority.origin, view.authority.ledger_id)


@dataclass(frozen=True)
class Gathered:
    """One record, and the checkpoint that it claims."""

    event: Event
    checkpoint: Checkpoint

    def seal(self) -> Event | None:
        """Return the seal that the checkpoint ends in, if the record shows which that is."""
        payload = self.event.payload
        path = [bytes.fromhex(sibling) for sibling in payload["path"]]
        try:
            seal = open_event(stored_from_json(payload["seal"]))
            SignedHead.of_seal(seal)
            return seal if ends_in(self.checkpoint, seal, path) else None
        except (RefusedError, VerificationError):  # a writer's junk is no fault of the ledger
            return None


@dataclass(frozen=True)
class Witnessed:
    """A head, with every record of its checkpoint and the witnesses that those show."""

    seal: Event
    tally: WitnessTally
    records: Sequence[Gathered]

    def index_nodes(self) -> Iterator[bytes]:
        for record in self.records:
            yield from map(bytes.fromhex, record.event.payload["indexNodes"])


def gathered_in(view: View) -> list[Gathered]:
    """Return the recent records for this ledger's origin: largest tree first, then newest."""
    events = (event for name in witness_needs(view) for event in view.events(name, COSIGNED))
    found = (Gathered(event, Checkpoint.parse(event.claimed["checkpoint"])) for event in events)
    return sorted(
        (each for each in found if each.checkpoint.origin == ledger_origin(view)),
        key=lambda each: (each.checkpoint.size, each.checkpoint.note.text, each.event.seq),
        reverse=True,
    )


def best_witnessed(view: View, demand: Demand, not_after: int | None = None) -> Witnessed | None:
    """Return the furthest head that meets the demand, or else the one that comes closest."""
    closest = None
    for _, group in groupby(gathered_in(view), lambda each: each.checkpoint.note.text):
        signed = {each: found for each in group if (found := _cosignatures(each, demand))}
        tally = demand.tally((one for found in signed.values() for one in found), not_after)
        if not tally.at and closest and len(tally.seen) <= len(closest.tally.seen):
            continue
        seal = next(filter(None, (each.seal() for each in signed)), None)
        if seal and _is_ours(seal, view):
            for each in signed:
                each.event.verify()
            closest = Witnessed(seal, tally, list(signed))
            if tally.at:
                break
    return closest


def _is_ours(seal: Event, view: View) -> bool:
    """Witnesses can cosign anything. Only a seal by the ledger's own key can accuse it."""
    keys = ledger_keys(view.events(LEDGER_STREAM))
    return seal.payload["ledger"] == view.authority.ledger_id and seal.key_id in keys


def _cosignatures(record: Gathered, demand: Demand) -> list[Cosigned]:
    try:
        return demand.cosignatures_on(record.checkpoint)
    except VerificationError:
        return []
