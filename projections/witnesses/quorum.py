"""A policy's demand for k of n witnesses, held against cosignatures."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypedDict

from ...ledger.format.times import SECOND, from_millis
from ...ledger.proofs.checkpoints import Checkpoint, Cosigned
from ...ledger.proofs.notes import NoteKey
from ...ledger.records.witnessing import WitnessDemand, witness_key


class VouchedJson(TypedDict):
    name: str
    kind: Literal["auditing", "consistency"]
    at: str


class WitnessTallyJson(TypedDict):
    listed: int
    quorum: int
    auditing: int
    met: bool
    at: str | None
    vouched: list[VouchedJson]


@dataclass(frozen=True)
class Demand:
    """`auditing` of the `quorum` must also have audited the whole ledger."""

    witnesses: tuple[NoteKey, ...]
    quorum: int
    auditing: int

    @classmethod
    def of(cls, demand: WitnessDemand) -> "Demand":
        witnesses = tuple(witness_key(entry["key"]) for entry in demand["keys"])
        return cls(witnesses, demand["quorum"], demand.get("auditing", 0))

    def cosignatures_on(self, checkpoint: Checkpoint) -> list[Cosigned]:
        """Raise if a line in the name of one of these witnesses is false."""
        return list(filter(None, map(checkpoint.cosigned_by, self.witnesses)))

    def tally(
        self, cosignatures: Iterable[Cosigned], not_after: int | None = None
    ) -> "WitnessTally":
        """Count each witness once. A time past `not_after` would never grow stale: drop it."""
        seen: dict[str, int] = {}
        audited: dict[str, int] = {}
        for each in cosignatures:
            for times, time in ((seen, each.seen), (audited, each.audited)):
                if time and (not_after is None or time * SECOND <= not_after):
                    times[each.witness.name] = max(time, times.get(each.witness.name, 0))
        return WitnessTally(self, seen, {name: audited[name] for name in audited if name in seen})


@dataclass(frozen=True)
class WitnessTally:
    """For one checkpoint, each witness's latest time, by name."""

    demand: Demand
    seen: dict[str, int]
    audited: dict[str, int]

    @property
    def at(self) -> str | None:
        """The latest time as of which the whole demand was met: no one witness can raise it."""
        times = []
        for found, needed in (
            (self.seen, self.demand.quorum),
            (self.audited, self.demand.auditing),
        ):
            if len(found) < needed:
                return None
            times += sorted(found.values(), reverse=True)[:needed]
        return from_millis(min(times) * SECOND)

    def to_json(self) -> WitnessTallyJson:
        return {
            "listed": len(self.demand.witnesses),
            "quorum": self.demand.quorum,
            "auditing": self.demand.auditing,
            "met": self.at is not None,
            "at": self.at,
            "vouched": [
                {
                    "name": name,
                    "kind": "auditing" if name in self.audited else "consistency",
                    "at": from_millis(time * SECOND),
                }
                for name, time in sorted(self.seen.items())
            ],
        }
