"""One subject's recorded runs, held against its claims."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from ...ledger.canonical import Json, digest
from ...ledger.events import Event
from ...ledger.records.runtime import RUNGS, SOURCE_CLASSES
from ...ledger.streams import subject_stream
from . import gate
from .catalog import Catalog
from .claims import Claim, Claims
from .coverage import Gap, Watch, answering, gaps_in, least
from .detectors import HIGH, Breach, deprecated_access, permission_drift, unresolved
from .runs import Run, runs_in
from .standing import Standing, link

_MAX_LINKS = 100


@dataclass
class Finding:
    """One breach, with every call that shows it. The best placed witness gives its rung."""

    breach: Breach
    rung: str = RUNGS[0]
    calls: set[tuple[int, int]] = field(default_factory=set)
    events: dict[int, Event] = field(default_factory=dict)

    def add(self, breach: Breach, part: Event, call: Json, rung: str) -> None:
        if breach.severity == HIGH:
            self.breach = breach
        self.rung = max(self.rung, rung, key=RUNGS.index)
        self.calls.add((part.seq, call["n"]))
        self.events[part.seq] = part

    def to_json(self) -> Json:
        events = [link(self.events[seq]) for seq in sorted(self.events)[:_MAX_LINKS]]
        seen = {"rung": self.rung, "calls": len(self.calls), "events": events}
        return {**self.breach._asdict(), **seen}


class Conduct:
    def __init__(self, standing: Standing, manifest: Json, now: str) -> None:
        self.subject, self.claims = digest(manifest), Claims(standing, manifest)
        self._standing, self._now = standing, now
        self._catalogs: dict[str, Catalog] = {}
        self.set_aside: Counter[str] = Counter()
        self.watches: list[Watch] = []
        for run in runs_in(standing.view.events(subject_stream(self.subject))):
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
    def gaps(self) -> dict[str, list[Gap]]:
        """The gaps in each declared dimension. A run whose first record is waived is left out."""
        claim = self.claims.current
        return {name: list(gaps_in(self._relied_on, claim, name)) for name in claim.dimensions}

    def decisions(self) -> dict[str, gate.Decision]:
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
                if claim.terms["canonicalOnly"] or (call["datasets"] and catalog.exists):
                    problem = catalog.problem()
                    for text in [problem] if problem else unresolved(call, claim, catalog):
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

    def _held(self, run: Run) -> Iterator[tuple[Event, Json, Claim]]:
        for part in run.parts:
            claims = self.claims.binding(part.seq)
            yield from ((part, call, claim) for call in part.payload["calls"] for claim in claims)

    def _breaches(self, call: Json, claim: Claim) -> Iterator[Breach]:
        yield from permission_drift(call, claim)
        yield from deprecated_access(call, claim, self._catalog(claim))

    def _catalog(self, claim: Claim) -> Catalog:
        name = claim.terms["catalog"]
        if name not in self._catalogs:
            self._catalogs[name] = Catalog(self._standing, name, self._now)
        return self._catalogs[name]

    def _why_set_aside(self, run: Run) -> str | None:
        policy = self._standing.policy
        if not policy.trusts(run.first):
            return "signed by a key that the policy does not trust"
        if policy.has_aged_out(run.span[1], self._now):
            return "older than the policy allows"
        sources = {part.claimed["observer"]["source"] for part in run.parts}
        if sources.isdisjoint(["runtime", *policy.kya["allowedSources"]]):
            return "not a real run"
        return None
