"""Which policy the dashboard holds an agent to, and what that policy says of it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from ...ledger.canonical import Json
from ...ledger.errors import RefusedError
from ...ledger.events import Event
from ...ledger.records.campaign import PLAN
from ...ledger.records.kya import KYA_POLICY, RECEIPT
from ...ledger.records.policy import LEDGER_POLICY
from ...ledger.streams import document_stream, subject_stream
from ...ledger.views import View
from ..documents import find_document
from ..dossier.study import drift_of
from ..policy import Policy
from ..verdict.currency import Verdict
from ..verdict.question import Question, Subject, manifests_of

Origin = Literal["given", "saved", "planned"]


@dataclass(frozen=True)
class Judge:
    """Policies that were `given` rule out all others. `saved` ones lie beside the ledger."""

    agent: str
    given: Sequence[Policy]
    saved: Sequence[Policy]
    subject: str | None = None

    @property
    def about(self) -> Subject:
        return Subject(self.subject) if self.subject else Subject(agent=self.agent)

    def needs(self, view: View) -> Iterator[str]:
        wanted = set(Subject(agent=self.agent).needs(view))
        if wanted <= view.streams.keys() and not self.given:
            plans = self._events(view, PLAN)[-1:]
            wanted |= {document_stream(plan.claimed["policyDigest"]) for plan in plans}
        yield from wanted
        if wanted <= view.streams.keys() and (found := self._policy(view)):
            yield from Question(self.about, found[0]).needs(view)

    def question(self, view: View) -> tuple[Question, Origin]:
        if found := self._policy(view):
            return Question(self.about, found[0]), found[1]
        if self.given:
            raise RefusedError("no policy that was given is for its scope")
        raise RefusedError("no plan names a policy for it; start the dashboard with --policy")

    def standing(self, view: View, now: str, weigh: Callable[[View, Question], Verdict]) -> Json:
        """Return a row of the list. One agent that cannot be judged must not hide the others."""
        row: Json = dict.fromkeys(("verdict", "drift", "origin", "problem"))
        manifest = self.about.newest(view)
        try:
            question, row["origin"] = self.question(view)
            row["drift"] = drift_of(view, question, now)
            row["verdict"] = weigh(view, question).json
            manifest = self.about.resolve(view, question.policy)
        except RefusedError as error:
            row["problem"] = str(error)
        newest = self.about.newest(view)["agent"]["version"]
        return {**row, **manifest["agent"], "newestVersion": newest}

    def _policy(self, view: View) -> tuple[Policy, Origin] | None:
        manifests = manifests_of(view, self.agent).values()
        scopes = {event.claimed["scope"]["id"] for event in manifests}
        ours = [each for each in self.given or self.saved if each.kya["scopeId"] in scopes]
        origin: Origin = "given" if self.given else "saved"
        # Only a policy's own keys choose among them, or a stranger could pick a lenient one.
        for event in reversed(self._events(view, PLAN, RECEIPT)):
            for policy in ours:
                if policy.trusts(event) and event.claimed["profileDigest"] == policy.profile:
                    return policy, origin
        if ours:
            return ours[0], origin
        for plan in [] if self.given else self._events(view, PLAN)[-1:]:
            if found := find_document(
                view, plan.payload["policyDigest"], KYA_POLICY, LEDGER_POLICY
            ):
                return Policy(found), "planned"
        return None

    def _events(self, view: View, *types: str) -> list[Event]:
        subjects = [name for name in manifests_of(view, self.agent) if self.subject in (None, name)]
        found = [event for name in subjects for event in view.events(subject_stream(name), *types)]
        return sorted(found, key=lambda event: event.seq)
