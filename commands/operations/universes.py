"""Freeze a question about a ledger as a universe, fork it, replay it and compare two."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ...ledger.format.canonical import Json, digest
from ...ledger.format.envelopes import sign
from ...ledger.format.errors import RefusedError
from ...ledger.format.keys import SigningKey
from ...ledger.format.shapes import checked
from ...ledger.format.times import to_time
from ...ledger.ledger import Ledger
from ...ledger.log.views import View
from ...ledger.records.universe import PROSE, UNIVERSES_STREAM
from ...projections.answers.universes import answers
from ...projections.answers.universes.outcomes import (
    PosedQuestion,
    UniverseEvent,
    UniverseOutcome,
    with_keys_revoked,
)
from ...projections.answers.universes.tree import Recomputed, UniverseTree
from ...projections.evidence.builds import manifests_of
from ...projections.evidence.rules import rules_numbered
from ...projections.kya.assessment import ASSESSMENT
from ...projections.kya.comparison import compare_assessments
from ...projections.kya.universe_files import compare_universes, replay_universe
from ...projections.verdict.question import NO_EVALUATOR, Question
from ..support.arguments import Document, File, Time, as_digest, as_policy, as_subject
from ..support.numbered_rules import rules_at
from ..support.questions import as_question
from .recomputing import second_opinion, view_for
from .scores import read_indented

# As a fork's head: whatever the newest one is.
NEWEST = "newest"


def replay_file(path: File) -> Json:
    """Replay a `kya.universe/v1` file, whoever wrote it. Any failure is a RefusedError."""
    return replay_universe(read_indented(path), str(path))


def compare_files(left: File, right: File) -> Json:
    """Compare two of KYA's universe files, or two of its assessments."""
    first, second = read_indented(left), read_indented(right)
    is_bare = isinstance(first, dict) and first.get("schema") == ASSESSMENT
    return dict((compare_assessments if is_bare else compare_universes)(first, second))


def create_universe(
    ledger: Ledger,
    subject: Document,
    policy: Document,
    question: str,
    *,
    evaluator: str | None = None,
    head: str | None = None,
    pin: File | None = None,
    rules: int | None = None,
    now: Time | None = None,
    invalidates: Sequence[str] = (),
    key: SigningKey | None = None,
) -> answers.ShownUniverse:
    """Sign and commit a root universe, by default at the newest head and as of its time."""
    ledger.require_writable()
    asked = as_question(subject, policy, evaluator, rules=rules_at(head, rules))
    view = ledger.view(asked.needs, head=head, pin=pin)
    outcome = _outcome(ledger, PosedQuestion(asked, to_time(now) if now else view.at), view.head)
    about = {"parent": None, "hypothesis": None, "question": checked(PROSE, question, "question")}
    return _commit(ledger, {**about, **outcome.members()}, invalidates, key)


@dataclass(frozen=True)
class Changes:
    """What a fork does otherwise than its parent. A new head brings its own time, unless `now`."""

    subject: Document | None = None
    policy: Document | None = None
    revoked_keys: Sequence[str] = ()
    evaluator: str | None = None
    head: str | None = None
    now: Time | None = None
    question: str | None = None
    rules: int | None = None


def fork_universe(
    ledger: Ledger,
    parent: str,
    hypothesis: str,
    changes: Changes,
    *,
    invalidates: Sequence[str] = (),
    pin: File | None = None,
    key: SigningKey | None = None,
) -> answers.ShownUniverse:
    """Sign and commit a child of a universe that replays."""
    ledger.require_writable()
    reader = _UniverseReader(ledger, None, pin)
    event = reader.tree.find(parent)
    if problem := reader.recompute(event).problem:
        raise RefusedError(f"the parent does not replay: {problem}")
    signed = event.payload
    asked = _changed(PosedQuestion.of(signed).question, changes)
    head = reader.view.head if changes.head == NEWEST else changes.head or signed["head"]
    view = ledger.view(head=as_digest(head, "head"))
    now = changes.now or (signed["now"] if view.head == signed["head"] else view.at)
    question = signed["question"] if changes.question is None else changes.question
    about = {
        "parent": event.record_digest,
        "hypothesis": checked(PROSE, hypothesis, "hypothesis"),
        "question": checked(PROSE, question, "question"),
    }
    outcome = _outcome(ledger, PosedQuestion(asked, to_time(now)), view.head)
    return _commit(ledger, {**about, **outcome.members()}, invalidates, key)


def replay(
    ledger: Ledger,
    universe: str,
    *,
    head: str | None = None,
    pin: File | None = None,
    rules: int | None = None,
) -> answers.ShownUniverse:
    """Compute a universe again. `head` or `pin` fixes which later corrections are seen."""
    reader = _UniverseReader(ledger, head, pin, rules)
    lineage = reader.lineage(universe)
    return answers.shown(reader.view_over(lineage), lineage, reader.rules)


def compare(
    ledger: Ledger,
    left: str,
    right: str,
    *,
    head: str | None = None,
    pin: File | None = None,
    rules: int | None = None,
) -> answers.ComparedUniverses:
    reader = _UniverseReader(ledger, head, pin, rules)
    first, second = reader.lineage(left), reader.lineage(right)
    return answers.compared(reader.view_over([*first, *second]), first, second, reader.rules)


def list_universes(
    ledger: Ledger,
    subject: Document | None = None,
    *,
    affected_by: str | None = None,
    head: str | None = None,
    pin: File | None = None,
    rules: int | None = None,
) -> answers.ListedUniverses:
    """Replay every tree that has a universe about the subject, or else every tree."""
    reader = _UniverseReader(ledger, head, pin, rules)
    wanted = None if subject is None else _digests_of(ledger, reader.view, subject)
    names = reader.tree.families(
        lambda event: wanted is None or event.claimed["subjectDigest"] in wanted
    )
    recomputed = [reader.recompute(reader.tree.events[name]) for name in names]
    cause = None if affected_by is None else as_digest(affected_by, "record")
    return answers.listed(reader.view_over(recomputed), recomputed, reader.rules, cause)


class _UniverseReader:
    """The universes at one head, each of which is put to an earlier head of its own."""

    def __init__(
        self, ledger: Ledger, head: str | None, pin: File | None, rules: int | None = None
    ) -> None:
        if not ledger.is_whole:
            raise RefusedError(
                f"{ledger.path} is a slice, which holds one head. A universe is about an earlier "
                "head than its own, so it needs the ledger's folder or a whole bundle"
            )
        self._ledger, self.rules = ledger, rules_at(head, rules)
        self.view = _universes(ledger, head, pin)
        self.tree = UniverseTree(self.view)

    def lineage(self, given: str) -> list[Recomputed]:
        event = self.tree.find(given)
        rules_numbered(event.payload["rules"])  # newer rules need an upgrade
        names = self.tree.lineage(event.record_digest)
        return [self.recompute(self.tree.events[name]) for name in names]

    def recompute(self, event: UniverseEvent) -> Recomputed:
        """One universe that cannot be computed must not hide the others, so it only says why."""
        signed = event.payload
        try:
            if signed["parent"] != self.tree.parents[event.record_digest]:
                raise RefusedError("its parent is no earlier universe of this ledger")
            posed = PosedQuestion.of(signed)
            ledger, head = self._ledger, self._head_of(event)
            opinion = second_opinion(ledger, posed.question, head, posed.now)
            return Recomputed.of(event, _outcome(ledger, posed, head), opinion)
        except RefusedError as error:
            return Recomputed(event, None, {}, str(error))

    def view_over(self, recomputed: Iterable[Recomputed]) -> View:
        """Return the view again, with every stream in which a correction of these could be."""
        streams = {UNIVERSES_STREAM, *(name for each in recomputed for name in each.basis.values())}
        view = self._ledger.view(lambda _view: streams, head=self.view.head)
        return view if self.view.pinned else view.unpinned()

    def _head_of(self, event: UniverseEvent) -> str:
        """Any writer can name a head that never was. That is a false claim, not a cut ledger."""
        seal = next(self._ledger.history(self.view, event.payload["headSeq"]))
        if (seal.digest, seal.type) != (event.payload["head"], self.view.seal.type):
            raise RefusedError("its head is no earlier head of this ledger")
        return seal.digest


def _outcome(ledger: Ledger, posed: PosedQuestion, head: str) -> UniverseOutcome:
    return UniverseOutcome.of(view_for(ledger, posed.question, head, posed.now, live=False), posed)


def _universes(ledger: Ledger, head: str | None = None, pin: File | None = None) -> View:
    return ledger.view(lambda _view: [UNIVERSES_STREAM], head=head, pin=pin)


def _changed(parent: Question, changes: Changes) -> Question:
    policy = parent.policy if changes.policy is None else as_policy(changes.policy)
    policy = with_keys_revoked(policy, changes.revoked_keys)
    inherited = (
        parent.evaluator if policy.has_profile and parent.evaluator != NO_EVALUATOR else None
    )
    return Question(
        parent.subject if changes.subject is None else as_subject(changes.subject),
        policy,
        as_digest(changes.evaluator, "evaluator")
        if changes.evaluator
        else policy.evaluator or inherited,
        rules=rules_at(changes.head, changes.rules),
    )


def _digests_of(ledger: Ledger, view: View, given: Document) -> set[str]:
    """An agent's name stands for every manifest that it has had."""
    subject = as_subject(given)
    view = ledger.view(subject.needs, head=view.head)
    manifest = subject.resolve(view)
    return set(manifests_of(view, subject.agent)) if subject.agent else {digest(manifest)}


def _commit(
    ledger: Ledger, members: Json, invalidates: Sequence[str], key: SigningKey | None
) -> answers.ShownUniverse:
    tree = UniverseTree(_universes(ledger))
    targets = sorted({tree.find(given).record_digest for given in invalidates})
    record = sign({**members, "invalidates": targets}, key or ledger.keys.load())
    # It only names what came before, so no later append can make it wrong.
    appended = ledger.append([record])
    return replay(ledger, digest(record), head=appended.head)
