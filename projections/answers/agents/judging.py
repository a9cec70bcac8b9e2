"""What `currency` says of an agent under each policy that applies to it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ....ledger.format.errors import RefusedError
from ....ledger.log.events import Event
from ....ledger.log.views import View
from ....ledger.proofs.streams import document_stream, subject_stream
from ....ledger.records.campaign import PLAN
from ....ledger.records.kya import KYA_POLICY
from ....ledger.records.policy import LEDGER_POLICY
from ...evidence.documents import find_document
from ...evidence.policy import Policy
from ...evidence.subjects import Subject
from ...runtime.forms import DetectionJson
from ...verdict.answer import Verdict
from ...verdict.needs import verdict_needs
from ...verdict.question import Question
from ..dossier.from_ledger import drift_of
from .choosing import NamedPolicy, events_of, policies_for

Weigh = Callable[[View, Question], Verdict]

_NONE_FITS = "none of the policies that were given is for what it ran; add its own with --policy"
_NONE_KNOWN = "no plan names a policy for it; start the dashboard with --policy"


@dataclass(frozen=True)
class AgentJudgement:
    """One policy's verdict on one build, or else the `problem` that kept it from giving one."""

    by: NamedPolicy | None = None
    build: str | None = None
    verdict: Verdict | None = None
    drift: DetectionJson | None = None
    problem: str = ""

    @property
    def is_reliable(self) -> bool:
        return self.verdict is not None and self.verdict.reliable

    @property
    def is_own_word(self) -> bool:
        """Whether the policy came from the ledger's writers, and not from the reader."""
        return self.by is not None and self.by.origin != "given"


@dataclass(frozen=True)
class AgentJudgements:
    """There is at least one. The worst comes first, and is the one that a page leads with."""

    agent: str
    each: Sequence[AgentJudgement]

    @property
    def worst(self) -> AgentJudgement:
        return self.each[0]


@dataclass(frozen=True)
class Judge:
    """Unless some `policies` were given by the reader, the last plan's own may be used."""

    agent: str
    policies: Sequence[NamedPolicy]
    subject: str | None = None

    def question(self, by: NamedPolicy) -> Question:
        about = Subject(self.subject) if self.subject else Subject(agent=self.agent)
        return Question(about, by.policy)

    def needs(self, view: View, now: str) -> Iterator[str]:
        wanted = set(Subject(agent=self.agent).needs(view))
        if wanted <= view.streams.keys() and not self.policies and (plan := self._last_plan(view)):
            wanted.add(document_stream(plan.claimed["policyDigest"]))
        yield from wanted
        if wanted <= view.streams.keys():
            for by in self._applicable(view):
                yield from verdict_needs(self.question(by), now)(view)

    def judgements(self, view: View, now: str, weigh: Weigh) -> AgentJudgements:
        found = [self._judgement(view, by, now, weigh) for by in self._applicable(view)]
        unjudged = AgentJudgement(problem=_NONE_FITS if self.policies else _NONE_KNOWN)
        return AgentJudgements(self.agent, sorted(found, key=_worst_first) or [unjudged])

    def _judgement(self, view: View, by: NamedPolicy, now: str, weigh: Weigh) -> AgentJudgement:
        """One agent that cannot be judged must not hide the others."""
        question, drift = self.question(by), None
        try:
            drift = drift_of(view, question, now)
            verdict = weigh(view, question)
        except RefusedError as error:
            return AgentJudgement(by, drift=drift, problem=str(error))
        return AgentJudgement(by, verdict.json["build"], verdict, drift)

    def _applicable(self, view: View) -> list[NamedPolicy]:
        if self.policies:
            return policies_for(view, self.agent, self.policies)
        if not (plan := self._last_plan(view)):
            return []
        found = find_document(view, plan.payload["policyDigest"], KYA_POLICY, LEDGER_POLICY)
        name = f"the policy of the plan at event {plan.seq}"
        return [NamedPolicy(Policy(found), name, "planned")] if found else []

    def _last_plan(self, view: View) -> Event | None:
        if self.subject and subject_stream(self.subject) in view.streams:
            plans = view.events(subject_stream(self.subject), PLAN)
        else:
            plans = events_of(view, self.agent, PLAN)
        return max(plans, key=lambda plan: plan.seq, default=None)


def _worst_first(judgement: AgentJudgement) -> tuple[bool, bool, int]:
    """A no, then no answer, then a yes. Of two noes, the one with more to show for it."""
    verdict = judgement.verdict
    return judgement.is_reliable, verdict is None, 0 if verdict is None else -len(verdict.triggers)
