"""A ledger's universes as a tree, and how far each correction reaches in it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

from ....ledger.format.errors import RefusedError
from ....ledger.log.events import Event
from ....ledger.log.views import View
from ....ledger.proofs.streams import document_stream
from ....ledger.records.kya import MANIFEST
from ....ledger.records.universe import UNIVERSE, UNIVERSE_V2, UNIVERSES_STREAM
from ...evidence.corrections import Corrections
from ...evidence.policy import Policy
from ..second_opinion import OpinionJson
from .forms import CauseJson, CauseKind
from .outcomes import UniverseEvent, UniverseOutcome


@dataclass(frozen=True)
class Recomputed:
    """A universe record put to its head again. Without an `outcome`, `problem` says why."""

    event: UniverseEvent
    outcome: UniverseOutcome | None
    basis: Mapping[str, str]
    problem: str | None
    under_newest_rules: OpinionJson | None = None

    @classmethod
    def of(
        cls, event: UniverseEvent, outcome: UniverseOutcome, under_newest_rules: OpinionJson | None
    ) -> "Recomputed":
        matched = outcome.result_digest == event.payload["resultDigest"]
        problem = None if matched else "its head gives another result than the one that was signed"
        return cls(event, outcome, outcome.basis(), problem, under_newest_rules)


class UniverseTree:
    """The view needs `UNIVERSES_STREAM`. A parent counts only if it precedes its child."""

    def __init__(self, view: View) -> None:
        self.events: dict[str, UniverseEvent] = {}
        self.parents: dict[str, str | None] = {}
        for event in view.events(UNIVERSES_STREAM, UNIVERSE, UNIVERSE_V2):
            parent = event.claimed["parent"]
            self.parents[event.record_digest] = parent if parent in self.events else None
            self.events[event.record_digest] = event

    def find(self, given: str) -> UniverseEvent:
        """Return the universe whose record digest is, or begins with, the text given."""
        start = given.strip().lower()
        found = [event for name, event in self.events.items() if name.startswith(start)]
        if len(start) >= 8 and len(found) == 1:
            return found[0]
        if found:
            raise RefusedError(f"give more digits of the universe's digest than {given!r}")
        raise RefusedError(
            f"there is no universe {given} at this head; `kya universe list` shows all"
        )

    def lineage(self, name: str) -> list[str]:
        """Return the universe and its ancestors, nearest first."""
        names = [name]
        while parent := self.parents[names[-1]]:
            names.append(parent)
        return names

    def families(self, wanted: Callable[[UniverseEvent], bool]) -> list[str]:
        """Return every tree that has a wanted universe, each parent directly before its forks."""
        paths = {
            name: [self.events[step].seq for step in reversed(self.lineage(name))]
            for name in self.events
        }
        roots = {paths[name][0] for name, event in self.events.items() if wanted(event)}
        return sorted((name for name in paths if paths[name][0] in roots), key=paths.__getitem__)


class Reach:
    """What has been said against some recomputed universes, which include their ancestors.

    The view must hold the stream of each record in their bases. A key is heard about a universe
    if it signed that universe, signed the record that it corrects, or is trusted by its policy.
    """

    def __init__(self, view: View, recomputed: Iterable[Recomputed]) -> None:
        self._tree, self._corrections = UniverseTree(view), Corrections(view)
        self._records: dict[str, Event] = {
            event.record_digest: event for event in view.all_events()
        }
        self._invalidations: dict[str, list[Event]] = {}
        for event in self._tree.events.values():
            for target in event.claimed["invalidates"]:
                self._invalidations.setdefault(target, []).append(event)
        self._own: dict[str, list[CauseJson]] = {
            each.event.record_digest: list(self._causes(each)) for each in recomputed
        }

    def affecting(self, name: str) -> list[CauseJson]:
        """Return each cause once. `through` is the nearest universe that it touches directly."""
        found: dict[tuple[str, str], CauseJson] = {}
        for step in self._tree.lineage(name):
            for cause in self._own[step]:
                found.setdefault((cause["record"], cause["target"]), {**cause, "through": step})
        return list(found.values())

    def _causes(self, recomputed: Recomputed) -> Iterator[CauseJson]:
        universe = recomputed.event
        policy = Policy(universe.payload["policy"])

        def is_heard(event: Event, target: Event) -> bool:
            return event.key_id in (universe.key_id, target.key_id) or policy.trusts(event)

        for other in self._invalidations.get(universe.record_digest, ()):
            if is_heard(other, universe):
                reason = other.payload["hypothesis"] or other.payload["question"]
                yield _cause("invalidated", other, universe, reason)
        basis = [self._records[name] for name in recomputed.basis if name in self._records]
        retirements = set()
        for target in (universe, *basis):
            for correction in self._corrections.of(target):
                if is_heard(correction, target):
                    yield _cause("corrected", correction, target, correction.payload["reason"])
            retirement = self._corrections.compromise_of(target)
            if retirement and retirement not in retirements and not _is_document(target):
                retirements.add(retirement)  # once, not for each receipt that the key signed
                yield _cause(
                    "compromised", retirement, target, f"signed by the key {target.key_id}"
                )


def _is_document(event: Event) -> bool:
    """Documents are taken by digest, so who signed them does not matter."""
    return event.type == MANIFEST or event.header.streams[0].startswith(document_stream(""))


def _cause(kind: CauseKind, event: Event, target: Event, reason: str) -> CauseJson:
    event.verify()
    return {
        "kind": kind,
        "seq": event.seq,
        "record": event.record_digest,
        "key": event.key_id,
        "target": target.record_digest,
        "targetSeq": target.seq,
        "targetType": target.type,
        "reason": reason,
    }
