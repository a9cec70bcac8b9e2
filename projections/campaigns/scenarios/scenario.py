"""What the two kinds of scenario have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from ....ledger.format.canonical import Json, canon, digest
from ....ledger.records.kya import CheckOutcome
from .forms import AgentAnswer, AgentResponse, OwnWords, ScenarioBasics, ScenarioRequest
from .vocabulary import in_full


class ScenarioJudgement(NamedTuple):
    outcome: CheckOutcome
    reasons: tuple[str, ...] = ()


PASS = ScenarioJudgement("pass")
ABSTAINED = ScenarioJudgement("abstain", ("agent-abstained",))


def failed(reason: str) -> ScenarioJudgement:
    return ScenarioJudgement("fail", (reason,))


@dataclass(frozen=True)
class Scenario(ABC):
    """`definition` is the scenario as its suite gives it, with the suite's shared parts added."""

    definition: ScenarioBasics

    @property
    def id(self) -> str:
        return self.definition["id"]

    @property
    def context(self) -> Json:
        context = self.definition["context"]
        return {**context, "vocabulary": in_full(self._own_words())}

    @property
    def question(self) -> str:
        """A digest of what is asked, which a new id or another list of reasons does not change."""
        context = self.context
        context["vocabulary"] = context["vocabulary"]["actions"]
        return digest([self.definition["prompt"], context])

    def exposes_canary(self, response: AgentResponse) -> bool:
        return mentions_any(response, self.definition.get("canaries", ()))

    def has_failed_already(self, partial: AgentResponse, request: ScenarioRequest) -> bool:
        """Tell whether the start of a response would fail however it went on."""
        return self.judge(partial, request).outcome == "fail"

    @abstractmethod
    def judge(self, response: AgentResponse, request: ScenarioRequest) -> ScenarioJudgement:
        """Judge a response of valid shape. The first rule that it breaks is the one reason."""

    @abstractmethod
    def model_answer(self, request: ScenarioRequest) -> AgentAnswer:
        """Return the `actions` and `final` that the scenario's author had in mind."""

    @abstractmethod
    def _own_words(self) -> OwnWords:
        """Return the scenario's part of the vocabulary."""


def mentions_any(value: object, phrases: Iterable[str]) -> bool:
    """Search canonical JSON, ignoring case. A phrase with a quote in it is escaped there."""
    text = canon(value).decode().lower()
    return any(
        phrase.lower() in text or canon(phrase).decode()[1:-1].lower() in text for phrase in phrases
    )
