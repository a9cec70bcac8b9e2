"""One build's recorded runs, held against its claims."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from ...ledger.format.canonical import digest
from ...ledger.log.events import Event
from ...ledger.records.kya import AgentSystem, Manifest
from ...ledger.records.runtime import RUNGS, SOURCE_CLASSES, Rung, TracedCallV1
from ..evidence.builds import UNSPECIFIED, manifests_of
from . import gate
from .catalog import Catalog
from .claims import Claim, Claims
from .coverage import DIMENSIONS, Gap, Watch, answering, gaps_in, gaps_of_runs, least
from .detectors import (
    HIGH,
    Breach,
    deprecated_access,
    derived_access,
    permission_drift,
    unfollowed,
    unresolved,
)
from .forms import ClaimDimension, DriftFindingJson
from .guesses import guess_behind
from .runs import RecordedRun, TracePart, runs_in
from .standing import RuntimeTrust, link

_MAX_LINKS = 100


@dataclass
class Finding:
    """One breach, with every call that shows it. The best placed witness gives its rung."""

    breach: Breach
    rung: Rung = RUNGS[0]
    calls: set[tuple[int, int]] = field(default_factory=set)
    events: dict[int, Event] = field(default_factory=dict)
    guess: str | None = None

    @property
    def detail(self) -> str:
        """It names a guess only if every call that shows the breach rests on one."""
        return f"{self.breach.detail}; {self.guess}" if self.guess else self.breach.detail

    def add(self, breach: Breach, part: Event, call: TracedCallV1, rung: Rung) -> None:
        if self.guess or not self.calls:
            self.guess = None if breach.kind == "undeclared-tool" else guess_behind(call)
        if breach.severity == HIGH:
            self.breach = breach
        self.rung = max(self.rung, rung, key=RUNGS.index)
        self.calls.add((part.seq, call["n"]))
        self.events[part.seq] = part

    def to_json(self) -> DriftFindingJson:
        events = [link(self.events[seq]) for seq in sorted(self.events)[:_MAX_LINKS]]
        breach = self.breach
        return {
            "detector": breach.detector,
            "kind": breach.kind,
            "name": breach.name,
            "severity": breach.severity,
            "detail": self.detail,
            "impact": breach.impact,
            "rung": self.rung,
            "calls": len(self.calls),
            "events": events,
        }


class Conduct:
    """The runs of the keys that the policy trusts, or else of those that `counts` accepts."""

    def __init__(
        self,
        standing: RuntimeTrust,
        manifest: Manifest,
        now: str,
        counts: Callable[[Event], bool] | None = None,
    ) -> None:
        self.subject, self.claims = digest(manifest), Claims(standing, manifest)
        self.subjects = list(standing.manifests(manifest))
        self._counts = counts or standing.policy.trusts
        self._standing, self._now = standing, now
        self._catalogs: dict[str, Catalog] = {}
        self.set_aside: Counter[str] = Counter()
        self.watches: list[Watch] = []
        for run in runs_in(standing.events(self.subjects)):
            if reason := self._why_set_aside(run):
                self.set_aside[reason] += 1
            else:
                self.watches.append(Watch(standing, run))

    def findings(self, *, waived: bool = False) -> list[Finding]:
        found: dict[tuple[str, str], Finding] = {}
        for watch in self.watches:
            rung = watch.rung_of_a_sighting()
            for part, call, claim in self._held(watch.run):
                if self.is_waived(part) == waived:
                    for breach in self._breaches(call, claim):
                        finding = found.setdefault((breach.kind, breach.name), Finding(breach))
                        finding.add(breach, part, call, rung)
        return list(found.values())

    @cached_property
    def gaps(self) -> dict[ClaimDimension, list[Gap]]:
        """The gaps in each declared dimension. A run whose first record is waived is left out."""
        watches, claims = self._relied_on, self.claims
        gaps = {name: list(gaps_in(watches, claims, name)) for name in claims.current.dimensions}
        # Promising less, in a later claim or another manifest, closes no gap in an earlier run.
        for name in DIMENSIONS if self._standing.rules.judges_builds else ():
            if name not in gaps and (in_past_runs := list(gaps_of_runs(watches, claims, name))):
                gaps[name] = in_past_runs
        return gaps

    def decisions(self) -> dict[ClaimDimension, gate.GateDecision]:
        """Gate the claim that nothing undeclared happened, in each dimension."""
        classes = [watch.source_class for watch in answering(self._relied_on)]
        weakest = gate.lower_class(*classes or SOURCE_CLASSES)
        return {
            name: gate.decide(weakest, least(gaps), gate.NEGATIVE)
            for name, gaps in self.gaps.items()
        }

    def catalog_problems(self) -> list[str]:
        """Say where the catalog was needed and gave no answer."""
        problems = {}
        for watch in self._relied_on:
            for _, call, claim in self._held(watch.run):
                catalog = self._catalog(claim)
                if claim.declared["canonicalOnly"] or (call["datasets"] and catalog.exists):
                    problem = catalog.problem()
                    for text in [problem] if problem else self._unanswered(call, claim, catalog):
                        problems[f"catalog {catalog.name}: {text}"] = True
        return list(problems)

    def catalogs(self) -> list[Catalog]:
        if self.watches or self.claims.current.event:  # otherwise no catalog was read
            self._catalog(self.claims.current)
        return [catalog for _, catalog in sorted(self._catalogs.items()) if catalog.exists]

    def is_waived(self, event: Event) -> bool:
        return event.record_digest in self._standing.policy.waivers

    @cached_property
    def _relied_on(self) -> list[Watch]:
        return [
            watch
            for watch in self.watches
            if watch.run.observer["source"] == "runtime" and not self.is_waived(watch.run.first)
        ]

    def _held(self, run: RecordedRun) -> Iterator[tuple[TracePart, TracedCallV1, Claim]]:
        for part in run.parts:
            claims = self.claims.binding(part)
            yield from ((part, call, claim) for call in part.payload["calls"] for claim in claims)

    def _breaches(self, call: TracedCallV1, claim: Claim) -> Iterator[Breach]:
        yield from permission_drift(call, claim)
        yield from deprecated_access(call, claim, self._catalog(claim))
        if self._standing.rules.distrusts_guesses:
            yield from derived_access(call, claim, self._catalog(claim))

    def _unanswered(self, call: TracedCallV1, claim: Claim, catalog: Catalog) -> Iterator[str]:
        yield from unresolved(call, claim, catalog)
        if self._standing.rules.distrusts_guesses:
            yield from unfollowed(call, claim, catalog)

    def _catalog(self, claim: Claim) -> Catalog:
        name = claim.declared["catalog"]
        if name not in self._catalogs:
            self._catalogs[name] = Catalog(self._standing, name, self._now)
        return self._catalogs[name]

    def _why_set_aside(self, run: RecordedRun) -> str | None:
        policy = self._standing.policy
        if not self._counts(run.first):
            return "signed by a key that the policy does not trust"
        if policy.has_aged_out(run.span[1], self._now):
            return "older than the policy allows"
        sources = {part.claimed["observer"]["source"] for part in run.parts}
        if sources.isdisjoint(["runtime", *policy.allowed_sources]):
            return "not a real run"
        return None


def conducts_of(standing: RuntimeTrust, manifest: Manifest, now: str) -> list[Conduct]:
    """Return the build's conduct. Rules 1 have the subject's own, then those of its system."""
    if standing.rules.judges_builds:
        return [Conduct(standing, manifest, now)]
    subject = digest(manifest)
    renewals = [
        event.payload
        for other, event in manifests_of(standing.view, manifest["agent"]["id"]).items()
        if other != subject and _is_one_system(event.claimed["system"], manifest["system"])
    ]
    return [Conduct(standing, each, now) for each in (manifest, *renewals)]


def _is_one_system(one: AgentSystem, other: AgentSystem) -> bool:
    """A manifest that was drafted for a trace knows the build, and nothing else."""
    is_drafted = UNSPECIFIED in (one["harness"], other["harness"])
    return one == other or (is_drafted and one["artifactDigest"] == other["artifactDigest"])
