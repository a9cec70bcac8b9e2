"""What witnesses add to a verdict, under a policy that demands them."""

from dataclasses import dataclass

from ...ledger.format.canonical import Json
from ...ledger.format.times import CLOCK_SKEW, millis
from ...ledger.log.views import Needs, View
from ...ledger.records.witnessing import WitnessDemand
from .cosigned import Witnessed, best_witnessed
from .quorum import Demand, WitnessTally
from .witnessed_view import streams_at_stake, view_at


@dataclass(frozen=True)
class Vouching:
    """`witnessed_view` is at the witnessed head, once the demand is met and that is proven."""

    tally: WitnessTally
    witnessed: Witnessed | None
    names: list[str]
    witnessed_view: View | None

    @classmethod
    def of(
        cls, view: View, demand: WitnessDemand, needs: Needs, now: str, *, live: bool
    ) -> "Vouching":
        """Unless `live`, `now` may be a time before the head, and so before its cosignatures."""
        wanted, present = Demand.of(demand), now if live else max(now, view.at)
        witnessed = best_witnessed(view, wanted, millis(present) + CLOCK_SKEW)
        names = streams_at_stake(view, needs)
        if not witnessed:
            return cls(wanted.tally(()), None, names, None)
        witnessed_view = view_at(view, witnessed, names) if witnessed.tally.at else None
        return cls(witnessed.tally, witnessed, names, witnessed_view)

    @property
    def shortfall(self) -> str | None:
        """Why no answer can rest on the witnesses, or None."""
        tally, demand = self.tally, self.tally.demand
        if len(tally.seen) < demand.quorum:
            return (
                f"{len(tally.seen)} of the policy's {len(demand.witnesses)} witness(es) cosigned "
                f"a recent head, and it demands {demand.quorum}"
            )
        if len(tally.audited) < demand.auditing:
            return (
                f"{len(tally.audited)} witness(es) audited a recent head, "
                f"and the policy demands {demand.auditing}"
            )
        if not self.witnessed_view:
            return "The streams read have no proofs here under the head that witnesses cosigned"
        return None

    def to_json(self) -> Json:
        seal = self.witnessed and self.witnessed.seal
        return {**self.tally.to_json(), "head": seal and seal.digest, "headSeq": seal and seal.seq}
