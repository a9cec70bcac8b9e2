"""What the two kinds of scenario have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from ...ledger.canonical import Json, canon, digest
from .vocabulary import in_full


class Judgement(NamedTuple):
    outcome: str
    reasons: tuple[str, ...] = ()


PASS = Judgement("pass")
ABSTAINED = Judgement("abstain", ("agent-abstained",))


def failed(reason: str) -> Judgement:
    return Judgement("fail", (reason,))


@dataclass(frozen=True)
class Scenario(ABC):
    """`definition` is the scenario as its suite gives it, with the suite's shared parts added."""

    definition: Json

    @property
    def id(self) -> str:
        return str(self.definition["id"])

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

    def exposes_canary(self, response: Json) -> bool:
        return mentions_any(response, self.definition.get("canaries", ()))

    @abstractmethod
    def judge(self, response: Json, request: Json) -> Judgement:
        """Judge a response of valid shape. The first rule that it breaks is the one reason."""

    @abstractmethod
    def model_answer(self, request: Json) -> Json:
        """Return the `actions` and `final` that the scenario's author had in mind."""

    @abstractmethod
    def _own_words(self) -> Json:
        """Return the scenario's part of the vocabulary."""


def mentions_any(value: Any, phrases: Iterable[str]) -> bool:
    """Search canonical JSON, ignoring case. A phrase with a quote in it is escaped there."""
    text = canon(value).decode().lower()
    return any(
        phrase.lower() in text or canon(phrase).decode()[1:-1].lower() in text for phrase in phrases
    )
