"""The verdicts in a replay. Each reads its own build, so that all together take linear time.

An agent's other builds bear on a verdict only through their incidents, which are weighed once for
all. Evidence that has aged is only assessed, as of its run, and is never reliable at the head.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from ...ledger.format.canonical import Json, canon
from ...ledger.log.events import Event
from ...ledger.log.views import Needs, Stream, View
from ...ledger.proofs.streams import LEDGER_STREAM, agent_stream, subject_stream
from ...ledger.records import RECORD_TYPES
from ...ledger.records.amendments import CORRECTION
from ...ledger.records.kya import INCIDENT
from ..campaigns.accounts import Account
from ..campaigns.announcements import Announcements
from ..campaigns.attempts import Attempt, Conflict
from ..evidence.builds import BuildIndex, build_name, date_of, latest, manifests_of, signs_of_runs
from ..evidence.documents import find_manifest
from ..evidence.outline import concerns_other_builds
from ..evidence.policy import Policy
from ..evidence.rules import Rules
from ..evidence.subjects import is_measured
from ..verdict.assessment import Assessment
from ..verdict.case import Case
from ..verdict.currency import decide_case
from ..verdict.incidents import Incidents
from ..verdict.needs import verdict_needs
from ..verdict.question import Question
from ..verdict.runs import TaskRun
from ..verdict.triggers import TRIGGERS, Trigger
from .replay_forms import OpenIncidentJson

# Adds to a view whatever else is needed, at the same head.
Extend = Callable[[View, Needs], View]
# As `Account.judged`, so that a build's campaigns share what is found of each other's results.
JudgedEndings = dict[Event, list[Conflict]]


def extended(view: View, needs: Needs, read: Callable[[list[str]], Mapping[str, Stream]]) -> View:
    """`read` is given the names of streams, and returns at least those."""
    streams = dict(view.streams)
    view = replace(view, streams=streams)
    while missing := sorted(set(needs(view)) - streams.keys()):
        found = read(missing)
        streams.update((name, found[name]) for name in missing)
    return view


def aged_at(view: View, question: Question, now: str) -> str | None:
    """Return when the subject last ran, if that is too long ago for its policy at `now`."""
    subject, policy = question.subject.digest or "", question.policy
    runs = signs_of_runs(view, [subject], question.could_score, now) if policy.has_profile else ()
    if not (last := latest(runs)) or not (manifest := find_manifest(view, subject)):
        return None
    has_expired = min(last.payload["expiresAt"], manifest["expiresAt"]) <= now
    return date_of(last) if has_expired or policy.has_aged_out(date_of(last), now) else None


def as_of_its_run(view: View, question: Question, ran_at: str, now: str) -> Json:
    """For evidence that has aged: what it showed then. That is never reliable at `now`."""
    policy, subject = question.policy, question.subject.digest or ""
    policy.check_readable(view, view.events(subject_stream(subject)))
    manifest = question.subject.resolve(view)
    [kind] = (each for each in TRIGGERS if each.id == "assessment-aged")
    aged = Trigger(kind, f"Its last run, of {ran_at}, has aged out of the policy or expired")
    return {
        "subject": subject,
        "policyDigest": policy.digest,
        "reliable": False,
        "action": "reassess",
        "triggers": [aged.to_json(question.rules, build_name(manifest))],
        "assessment": Assessment.of(view, question, manifest, ran_at).report,
        "assessedAsOf": ran_at,
        "openIncidents": _open(Incidents.of(view, subject, policy, now, question.rules)),
    }


def judged(case: Case) -> Json:
    verdict = decide_case(case, with_remarks=False).json
    return {**verdict, "assessedAsOf": None, "openIncidents": _open(*case.own_incidents)}


def _open(*found: Incidents) -> list[OpenIncidentJson]:
    return [
        {"seq": report.seq, "id": report.payload["id"], "severity": report.payload["severity"]}
        for each in found
        for report in each.open
    ]


@dataclass(frozen=True)
class _Troubles:
    """Other builds' incidents under one policy, and the subjects that must be in view for them."""

    incidents: dict[str, Incidents]
    in_view: set[str]


class AgentBuilds:
    """`view` holds the agent's stream, and those of its `troubled` subjects.

    These must include each subject with a record that `concerns_other_builds`.
    """

    def __init__(self, view: View, agent: str, troubled: Iterable[str], now: str) -> None:
        self._view, self._agent, self._now = view, agent, now
        self._index = BuildIndex(view, agent)
        self.manifests = self._index.manifests
        self._troubled = [each for each in troubled if each in self.manifests]
        self._troubles: dict[bytes, _Troubles] = {}
        self._last = set[str](), view

    @classmethod
    def all_in(cls, view: View, agent: str, now: str) -> "AgentBuilds":
        """For a view that holds the stream of every subject of the agent."""
        troubled = [
            subject
            for subject in manifests_of(view, agent)
            if any(
                concerns_other_builds(each.type) for each in view.events(subject_stream(subject))
            )
        ]
        return cls(view, agent, troubled, now)

    def build_of(self, subject: str) -> set[str]:
        return self._index.build_of(self.manifests[subject].claimed)

    def verdict(self, question: Question, extend: Extend, judged_endings: JudgedEndings) -> Json:
        subject, now = question.subject.digest or "", self._now
        troubles = self._troubles_under(question.policy, question.rules)
        subjects = self.build_of(subject) | troubles.in_view
        # A build's campaigns come one after another, and need mostly the same streams.
        view = self._narrowed(subjects, extend)
        last, before = self._last
        own = map(subject_stream, subjects)
        if last == subjects and all(before.streams[name] is view.streams[name] for name in own):
            view = before
        if question.policy.has_profile and not is_measured(view, subject, question.policy):
            # KYA then assesses the last build that was.
            view, subjects = self._narrowed(self.manifests, extend), set(self.manifests)
        view = extend(view, verdict_needs(question, now))
        self._last = subjects, view
        return judged(_CaseOfOneBuild(view, question, now, troubles.incidents, judged_endings))

    def was_announced(self, attempt: Attempt, extend: Extend) -> bool:
        return Announcements(self._narrowed(self.build_of(attempt.subject), extend)).cover(attempt)

    def _narrowed(self, subjects: Iterable[str], extend: Extend) -> View:
        """Show the agent with only these subjects. It is for judging, and proves nothing."""
        name, streams, subjects = agent_stream(self._agent), self._view.streams, list(subjects)
        events = sorted((self.manifests[each] for each in subjects), key=lambda each: each.seq)
        kept = {LEDGER_STREAM: streams[LEDGER_STREAM], name: replace(streams[name], events=events)}
        return extend(replace(self._view, streams=kept), lambda _: map(subject_stream, subjects))

    def _troubles_under(self, policy: Policy, rules: Rules) -> _Troubles:
        terms = [policy.trusted_keys(), sorted(policy.waivers), policy.max_evidence_age]
        key = canon([terms, sorted(policy.revoked_keys), policy.anchors]) if self._troubled else b""
        if key not in self._troubles:
            view, now = self._view, self._now
            in_view = {each for each in self._troubled if self._must_be_in_view(each, policy)}
            found = {each: Incidents.of(view, each, policy, now, rules) for each in self._troubled}
            bearing = {s: i for s, i in found.items() if i.open or i.waived or s in in_view}
            self._troubles[key] = _Troubles(bearing, in_view)
        return self._troubles[key]

    def _must_be_in_view(self, subject: str, policy: Policy) -> bool:
        """Some triggers read the records themselves: in doubt, unknown, or by an unvetted key."""
        view = self._view

        def is_read(event: Event) -> bool:
            if event.type != INCIDENT:
                return event.type == CORRECTION or event.type not in RECORD_TYPES
            is_recent = not policy.has_aged_out(event.at, self._now)
            is_unvetted = is_recent and policy.is_unvetted(view, event)
            return is_unvetted or view.authority.is_compromised(event)

        return any(map(is_read, view.events(subject_stream(subject))))


class _CaseOfOneBuild(Case):
    def __init__(
        self,
        view: View,
        question: Question,
        now: str,
        troubles: dict[str, Incidents],
        judged_endings: JudgedEndings,
    ) -> None:
        super().__init__(view, question, now, live=False)
        self._troubles, self._judged_endings = troubles, judged_endings

    @cached_property
    def runs(self) -> list[TaskRun]:
        """Without tasks and remarks, a verdict reads only the run that KYA selected."""
        if self.policy.tasks:
            return self.runs_of(self.build, self.policy.trusts_to_score)
        selected = self.selected_attempt.attempt.ending if self.selected_attempt else None
        return self.runs_of(
            self.build, lambda event: event is selected and self.policy.trusts_to_score(event)
        )

    @cached_property
    def results(self) -> list[tuple[Account, Attempt]]:
        found = self._attempts(self.build, self.policy.trusts)
        return [(replace(account, judged=self._judged_endings), each) for account, each in found]

    @cached_property
    def related_incidents(self) -> list[Incidents]:
        return [each for subject, each in self._troubles.items() if subject not in self.build]
