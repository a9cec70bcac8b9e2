"""An outline of an agent's subjects, so that a question reads only those that can bear on it.

It is a function of the ledger at one head, whatever the policy. It only chooses what to read:
every answer still comes from the proven records of the subjects that were chosen.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from ...ledger.format.canonical import digest, sha256
from ...ledger.log.events import Event
from ...ledger.log.views import Stream
from ...ledger.proofs.streams import EMPTY, StreamTip, state_after, subject_stream
from ...ledger.records import RECORD_TYPES
from ...ledger.records.campaign import ENDING, PLAN
from ...ledger.records.kya import INCIDENT, MANIFEST, Manifest
from .builds import subject_of
from .subjects import Subject

# Pairs of a record type and a key's id, in order.
Signing = tuple[tuple[str, str], ...]


class SubjectOutline(NamedTuple):
    """`last_at` is its newest commit, so no record about it is dated later.

    `signing` is a place in the outline's `signings`.
    """

    length: int
    state: str
    version_mark: str
    system_mark: str
    last_at: str
    signing: int
    import_marks: str


class LastPlan(NamedTuple):
    seq: int
    subject: str


@dataclass(frozen=True)
class Outline:
    """`states` holds the state of the agent's own stream after each of its events.

    `last_plans` has one for each pair of an evaluator and a signer. Each of the `signings` tells
    which keys signed which types of record about a subject, and most subjects share one. With
    `has_unknown_records`, the agent's own stream holds a type that this version cannot outline.
    """

    states: Sequence[str] = ()
    has_unknown_records: bool = False
    subjects: Mapping[str, SubjectOutline] = field(default_factory=dict)
    last_plans: Mapping[str, LastPlan] = field(default_factory=dict)
    signings: Sequence[Signing] = ()

    def extended(self, of_agent: Sequence[Event], streams: Iterable[Stream]) -> "Outline":
        """Take the agent's new events, and the whole stream of each subject that has changed."""
        states, state = list(self.states), self.tip(len(self.states)).state
        for event in of_agent:
            states.append((state := state_after(state, bytes.fromhex(event.digest))).hex())
        subjects, last_plans = dict(self.subjects), dict(self.last_plans)
        signings = {signing: place for place, signing in enumerate(self.signings)}
        for stream in streams:
            for manifest in stream.of_types([MANIFEST])[:1]:
                signing = tuple(sorted({(event.type, event.key_id) for event in stream.events}))
                place, subject = signings.setdefault(signing, len(signings)), subject_of(manifest)
                subjects[subject] = _outlined(stream, manifest.claimed, place)
                for plan in stream.of_types([PLAN]):
                    kind = f"{plan.claimed['evaluatorDigest']} {plan.key_id}"
                    found = LastPlan(plan.seq, subject)
                    last_plans[kind] = max(found, last_plans.get(kind, found))
        is_unknown = any(event.type not in RECORD_TYPES for event in of_agent)
        return replace(
            self,
            states=states,
            has_unknown_records=self.has_unknown_records or is_unknown,
            subjects=subjects,
            last_plans=last_plans,
            signings=list(signings),
        )

    def tip(self, length: int) -> StreamTip:
        """Return the tip that the agent's own stream had at this length, or else its newest."""
        length = min(length, len(self.states))
        return StreamTip(length, bytes.fromhex(self.states[length - 1]) if length else EMPTY)

    @cached_property
    def tips(self) -> dict[str, StreamTip]:
        """Those of the subjects' streams, the last changed first."""
        return {
            subject_stream(subject): StreamTip(each.length, bytes.fromhex(each.state))
            for subject, each in self.newest_first.items()
        }

    @property
    def newest(self) -> str:
        return next(iter(self.newest_first))

    @cached_property
    def newest_first(self) -> dict[str, SubjectOutline]:
        return dict(sorted(self.subjects.items(), key=lambda each: each[1].last_at, reverse=True))

    def changed_since(self, time: str) -> list[str]:
        """Return every subject that could have a record of this date or a later one."""
        return [subject for subject, each in self.subjects.items() if each.last_at >= time]

    def troubled(self) -> list[str]:
        return self._having(lambda record_type, _key_id: concerns_other_builds(record_type))

    def signed_by(self, key_ids: Collection[str], *types: str) -> list[str]:
        """Return those with a record of one of these types by one of these keys, newest first."""
        return self._having(lambda record_type, key_id: record_type in types and key_id in key_ids)

    def _having(self, is_wanted: Callable[[str, str], bool]) -> list[str]:
        fitting = [any(is_wanted(*pair) for pair in signing) for signing in self.signings]
        return [subject for subject, each in self.newest_first.items() if fitting[each.signing]]

    def importing_any_of(self, marks: Iterable[str]) -> list[str]:
        """Each is the `mark` of a format with the id of a run or of a series."""
        subjects = self.subjects.items()
        return [name for wanted in marks for name, each in subjects if wanted in each.import_marks]

    def named_by(self, about: Subject) -> list[str]:
        """Return the subjects that an exact name can mean. A bare one names none."""
        if about.manifest:
            return self._alike(*_marks_of(about.manifest))
        if about.digest:
            return [about.digest] if about.digest in self.subjects else []
        return self._alike(mark(about.version)) if about.version else []

    def with_their_builds(self, subjects: Iterable[str]) -> set[str]:
        """Add every subject that could be of one build with any of these, however indirectly."""
        found, seen, waiting = set[str](), set[str](), list(subjects)
        while waiting:
            found.add(subject := waiting.pop())
            known = self.subjects[subject]
            if new := {known.version_mark, known.system_mark} - seen:
                seen |= new
                waiting += self._alike(*new)
        return found

    def groups_of(self, subjects: Iterable[str]) -> Iterator[set[str]]:
        """Yield each subject `with_their_builds`, and no group twice."""
        settled = set[str]()
        for subject in subjects:
            if subject not in settled:
                settled |= (group := self.with_their_builds([subject]))
                yield group

    def _alike(self, *likenesses: str) -> list[str]:
        return [subject for each in likenesses for subject in self._by_likeness.get(each, ())]

    @cached_property
    def _by_likeness(self) -> dict[str, list[str]]:
        """Two manifests of one build share their version or their system."""
        found: dict[str, list[str]] = {}
        for subject, each in self.subjects.items():
            found.setdefault(each.version_mark, []).append(subject)
            found.setdefault(each.system_mark, []).append(subject)
        return found


def concerns_other_builds(record_type: str) -> bool:
    return record_type == INCIDENT or record_type not in RECORD_TYPES


def mark(*parts: str) -> str:
    """Two values with one mark only make a question read more than it needs."""
    return sha256(" ".join(parts).encode(errors="surrogatepass"))[:8].hex()


def _marks_of(manifest: Manifest) -> tuple[str, str]:
    return mark(manifest["agent"]["version"]), digest(manifest["system"])[:16]


def _outlined(stream: Stream, manifest: Manifest, signing: int) -> SubjectOutline:
    origins = filter(None, (ending.claimed["imported"] for ending in stream.of_types([ENDING])))
    marks = {mark(each["format"], each[name]) for each in origins for name in ("run", "series")}
    return SubjectOutline(
        stream.tip.length,
        stream.tip.state.hex(),
        *_marks_of(manifest),
        max(event.at for event in stream.events),
        signing,
        " ".join(sorted(marks)),
    )
