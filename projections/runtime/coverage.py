"""Whether anybody looked: the coverage of each declared dimension, and the reasons for its gaps."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple, get_args

from ...ledger.format.times import CLOCK_SKEW, later
from ...ledger.log.events import Event
from ...ledger.records.runtime import (
    RUNGS,
    SOURCE_CLASSES,
    TRACE_V2,
    Rung,
    TracedCallV1,
)
from . import gate
from .claims import Claim, Claims
from .forms import ClaimDimension, Coverage
from .guesses import Guesses, newest_of_each_setup
from .runs import RecordedRun
from .standing import RuntimeTrust
from .support import claim_support

TOOL_CALLS, SQL = "tool calls", "sql"
DIMENSIONS: tuple[ClaimDimension, ...] = get_args(ClaimDimension)
_SURFACES: dict[ClaimDimension, str] = {"tools": TOOL_CALLS, "writes": SQL, "datasets": SQL}
_THE_AGENTS_OWN_SIDE = SOURCE_CLASSES[:2]


class Gap(NamedTuple):
    """`event` holds the record that a policy would waive, if there is one."""

    coverage: Coverage
    detail: str
    event: Event | None = None


class Watch:
    """One run, as far as the policy takes its observer."""

    def __init__(self, standing: RuntimeTrust, run: RecordedRun) -> None:
        self.run = run
        self._distrusts_guesses = standing.rules.distrusts_guesses
        self.source_class = standing.source_class(run.first, run.observer["class"])
        self._enforced = standing.routing_is_enforced(run.first)
        self._descriptor = run.observer["descriptor"]
        self._doubt = next(filter(None, map(standing.doubt, run.parts)), None)

    @property
    def guards(self) -> bool:
        """Whether a whole recording by this observer could show that no other call was made."""
        return not self._limit(TOOL_CALLS)

    @property
    def declares(self) -> bool:
        """Whether what its recorder was told can settle doubts about earlier runs."""
        return self.run.first.type == TRACE_V2 and self.guards and not self._doubt

    def gaps(self, dimension: ClaimDimension, guesses: Guesses) -> Iterator[Gap]:
        gaps = list(self._gaps(dimension))
        # No flag would help an observer that can show no absence in any case.
        if _SURFACES[dimension] == SQL and self._distrusts_guesses and not self._limit(SQL):
            gaps += (Gap("partial", detail) for detail in guesses.gaps(dimension))
        for gap in gaps:
            yield Gap(gap.coverage, f"run {self.run.id}: {gap.detail}", self.run.first)

    def coverage(self, dimension: ClaimDimension = "tools") -> Coverage:
        return least(list(self._gaps(dimension)))

    def rung_of_a_sighting(self) -> Rung:
        """What was seen survives a gap. If it is in doubt, it is still somebody's word."""
        coverage = self.coverage()
        if gate.by_descriptor(self._descriptor, gate.POSITIVE, TOOL_CALLS)[0] != gate.ALLOWED:
            coverage = "self_reported"
        return gate.decide(self.source_class, coverage, gate.POSITIVE).ceiling or RUNGS[0]

    def _gaps(self, dimension: ClaimDimension) -> Iterator[Gap]:
        run = self.run
        if self._doubt:
            yield Gap("unavailable", self._doubt)
        if limit := self._limit(_SURFACES[dimension]):
            yield limit
        for reason in run.breaks():
            yield Gap("partial" if run.calls or run.closes else "unavailable", reason)
        unread = sum(call["sql"] == "unknown" and not self._is_named(call) for _, call in run.calls)
        if unread and _SURFACES[dimension] == SQL:
            yield Gap("partial", f"{unread} call(s) had arguments or SQL that could not be read")

    def _is_named(self, call: TracedCallV1) -> bool:
        """Whether `Guesses` reports this unread call, with the name of its argument."""
        return self._distrusts_guesses and bool(call.get("unread")) and not self._limit(SQL)

    def _limit(self, surface: str) -> Gap | None:
        """Say why this observer could not show an absence, even with nothing missing."""
        if self.source_class in _THE_AGENTS_OWN_SIDE:
            if self.run.observer["class"] in _THE_AGENTS_OWN_SIDE:
                return Gap("self_reported", "the agent's own side is the only witness")
            return Gap("self_reported", "the policy does not grant its signer an observer's class")
        descriptor = self._descriptor
        if gate.by_descriptor(descriptor, gate.NEGATIVE, surface)[0] != gate.ALLOWED:
            spots = "; ".join(descriptor["blindSpots"]) if descriptor else ""
            return Gap("partial", spots or "its observer does not say that it sees everything")
        probes = descriptor["observes"] if descriptor else []
        seen = {"routing_enforced": self._enforced, "saw_event": False, "has_gap": False}
        if claim_support("absence", surface, self.source_class, probes, **seen) == "supported":
            return None
        if surface not in probes:
            return Gap("partial", f"its observer does not watch {surface}")
        return Gap("partial", "the policy names nothing that stops the agent going round it")


def least(gaps: Sequence[Gap]) -> Coverage:
    return min((gap.coverage for gap in gaps), key=gate.COVERAGES.index, default="observed")


def answering(watches: Sequence[Watch]) -> Sequence[Watch]:
    """Where observers guard the agent, weaker reports add findings but take away no coverage."""
    return [watch for watch in watches if watch.guards] or watches


def gaps_of_runs(
    watches: Sequence[Watch], claims: Claims, dimension: ClaimDimension
) -> Iterator[Gap]:
    """Yield the gaps of each run that is held to a promise in this dimension."""
    declaring = newest_of_each_setup(watch.run for watch in watches if watch.declares)
    for watch in answering(watches):
        if any(dimension in claim.dimensions for claim in claims.binding(watch.run.first)):
            yield from watch.gaps(dimension, Guesses(watch.run, claims, declaring))


def gaps_in(watches: Sequence[Watch], claims: Claims, dimension: ClaimDimension) -> Iterator[Gap]:
    answers, claim = answering(watches), claims.current
    yield from gaps_of_runs(watches, claims, dimension)
    calls = [call for watch in answers for call in watch.run.executed()]
    if not calls:
        yield Gap("absent", "no call of this version was recorded")
    elif answers[0].guards:
        yield from _ways_round(answers, [each for each in watches if not each.guards], claim)
    if calls and dimension == "datasets" and not any(call["datasets"] for call in calls):
        yield Gap("partial", "it declares datasets, but no recorded call names one")


def _ways_round(guards: Sequence[Watch], others: Sequence[Watch], claim: Claim) -> Iterator[Gap]:
    if unwatched := claim.tools.keys() - {name for guard in guards for name in guard.run.tools()}:
        yield Gap("partial", f"no observer stands in front of {', '.join(sorted(unwatched))}")
    for run in (other.run for other in others):
        began, ended = later(run.span[0], -CLOCK_SKEW), later(run.span[1], CLOCK_SKEW)
        calls = (call for guard in guards for _, call in guard.run.calls)
        watched = Counter(call["tool"] for call in calls if began <= call["at"] <= ended)
        if unseen := Counter(call["tool"] for call in run.executed()) - watched:
            names = ", ".join(sorted(unseen))
            yield Gap(
                "partial", f"run {run.id}: calls to {names} bypassed the observers", run.first
            )
