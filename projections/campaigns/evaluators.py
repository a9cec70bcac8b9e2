"""The pass-rate evaluator: what a logged run is held to, and which runs may be filed under one."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from ...ledger.format.canonical import Digest, digest
from ...ledger.log.views import View
from ...ledger.records.campaign import (
    PASS_RATE_EVALUATOR,
    PASS_RATE_EVALUATOR_V2,
    PASS_RATE_EVALUATORS,
    PassRateEvaluatorV1,
    PassRateEvaluatorV2,
    RatedCheck,
)
from ...ledger.records.kya import CheckOutcome
from ..evidence.documents import find_document
from .items import rated_outcome

if TYPE_CHECKING:  # a verdict reads no log, and starts sooner without it
    from .logged_runs import LoggedRun

# Its logs hold no questions, so a /v1 evaluator says all, and the policies for that still fit.
_WHOLE_IN_V1 = "junit"
_RULE = re.compile(
    r"(?P<scorer>.+) is (?:C or true|at least (?P<least>-?[0-9]+(?:/0*[1-9][0-9]*)?))"
)


class ScoreRule(NamedTuple):
    """What the words of a check's rule say. A tool without scorers has neither."""

    scorer: str | None
    pass_score: Fraction | None

    @classmethod
    def parse(cls, words: str) -> "ScoreRule":
        parts = _RULE.fullmatch(words)
        least = parts and parts["least"]
        return cls(parts["scorer"] if parts else None, Fraction(least) if least else None)

    def __str__(self) -> str:
        least = "C or true" if self.pass_score is None else f"at least {self.pass_score}"
        return f"{self.scorer} is {least}"


@dataclass(frozen=True)
class PassRateEvaluator:
    """Everything that decides an outcome is in `document`, so changing any of it is visible."""

    document: PassRateEvaluatorV1 | PassRateEvaluatorV2

    @classmethod
    def of(cls, run: "LoggedRun", pass_rate: Fraction) -> "PassRateEvaluator":
        checks: list[RatedCheck] = [
            {
                "id": name,
                "rule": check.rule,
                "planned": len(check.items),
                "itemsDigest": check.population,
            }
            for name, check in sorted(run.checks.items())
        ]
        document: PassRateEvaluatorV1 = {
            "schema": PASS_RATE_EVALUATOR,
            "format": run.format,
            "task": run.task,
            "taskDigest": Digest(run.task_digest),
            "passRate": str(pass_rate),
            "checks": checks,
        }
        if run.format == _WHOLE_IN_V1 and not run.broke_off:
            return cls(document)
        return cls(document).as_v2(run.questions)

    @classmethod
    def find(cls, view: View, wanted: str) -> "PassRateEvaluator | None":
        document = find_document(view, wanted, *PASS_RATE_EVALUATORS)
        return cls(document) if document else None

    @cached_property
    def digest(self) -> str:
        return digest(self.document)

    @property
    def profile_version(self) -> str:
        """A drafted profile names its evaluator, so no policy can be met by an easier one."""
        return self.digest[:32]

    @property
    def is_v1(self) -> bool:
        return bool(self.document["schema"] == PASS_RATE_EVALUATOR)

    @property
    def format(self) -> str:
        return str(self.document["format"])

    @property
    def task(self) -> str:
        return str(self.document["task"])

    @property
    def task_digest(self) -> str:
        return str(self.document["taskDigest"])

    @property
    def questions(self) -> str | None:
        questions = self.document.get("questions")
        return questions if isinstance(questions, str) else None

    @property
    def pass_rate(self) -> Fraction:
        return Fraction(self.document["passRate"])

    @property
    def rules(self) -> dict[str, str]:
        """The words of each check's rule, by the check's id."""
        return {check["id"]: check["rule"] for check in self.document["checks"]}

    @property
    def score_rules(self) -> dict[str, ScoreRule]:
        return {check: ScoreRule.parse(words) for check, words in self.rules.items()}

    @property
    def thresholds_by_scorer(self) -> dict[str, Fraction | None]:
        return {rule.scorer: rule.pass_score for rule in self.score_rules.values() if rule.scorer}

    def as_v2(self, questions: str | None) -> "PassRateEvaluator":
        document: PassRateEvaluatorV2 = {
            "schema": PASS_RATE_EVALUATOR_V2,
            "format": self.format,
            "task": self.task,
            "taskDigest": self.document["taskDigest"],
            "passRate": self.document["passRate"],
            "checks": self.document["checks"],
            "questions": Digest(questions) if questions else None,
        }
        return PassRateEvaluator(document)

    def is_of_same_task(self, other: "PassRateEvaluator") -> bool:
        """Whether both have one name for their task, or differ in name but not in what they ask."""
        same_checks = self.document["checks"] == other.document["checks"]
        is_renamed = same_checks and self.task_digest == other.task_digest
        return self.format == other.format and (self.task == other.task or is_renamed)

    def outcome(
        self, check_id: str, population: str, counts: Mapping[str, int], *, completed: bool
    ) -> CheckOutcome:
        """A run that broke off may have asked other questions, so under /v2 it can only harm."""
        if not self._plans(check_id, population):
            return "error"
        rated = rated_outcome(counts, self.pass_rate)
        return "error" if rated == "pass" and not (completed or self.is_v1) else rated

    def outcome_of_scores(
        self, check_id: str, population: str, counts: Mapping[str, int], *, completed: bool
    ) -> CheckOutcome:
        """For result tables. A check abstains if it has a score that no threshold judges."""
        if counts.get("abstain"):
            return "abstain" if completed and self._plans(check_id, population) else "error"
        return self.outcome(check_id, population, counts, completed=completed)

    def _plans(self, check_id: str, population: str) -> bool:
        planned = ((check["id"], check["itemsDigest"]) for check in self.document["checks"])
        return (check_id, Digest(population)) in planned

    def why_not_filled_by(self, run: "LoggedRun", found: "PassRateEvaluator") -> str | None:
        """Say why a run, whose own evaluator is `found`, cannot fill a plan that has this one.

        One that broke off may not show all that it was to ask, and must still end its attempt.
        """
        is_part = (
            run.broke_off
            and not run.questions
            and self._asked() == found._asked()
            and found.rules.items() <= self.rules.items()
            and (run.size_is_own_word or found._size() == self._size())
        )
        return None if is_part else self._difference(found)

    def assuming_questions(self, earlier: Iterable["PassRateEvaluator"]) -> "PassRateEvaluator":
        """For a run that broke off before it showed its questions, take those last asked.

        That is safe: it passes nothing, and its retry joins it only by showing those very ones.
        """
        return next((each for each in earlier if each == self.as_v2(each.questions)), self)

    def change_since(self, earlier: "PassRateEvaluator") -> str | None:
        """Say how this differs from the evaluator of the task's last run."""
        if self == earlier:
            return None
        if earlier.is_v1 and self.questions and self.pass_rate == earlier.pass_rate:
            return "its evaluator covers the questions, which the last one did not"
        return earlier._difference(self) or "it has another kind of evaluator"

    def _difference(self, found: "PassRateEvaluator") -> str | None:
        for name, asked in self._asked().items():
            if asked != found._asked()[name]:
                return f"its {name} is {found._asked()[name]}, not {asked}"
        if self.document["checks"] != found.document["checks"]:
            ours, theirs = self._population(), found._population()
            return "its items have other ids" if ours == theirs else f"it has {theirs}, not {ours}"
        if not self.is_v1 and self.questions != found.questions:
            if self.questions and found.questions:
                return "it asks other questions"
            return "only one of the two logs holds the whole set of questions"
        if self.task_digest != found.task_digest:
            return "its task has another version, or other arguments or scorer options"
        return None

    def _asked(self) -> dict[str, str]:
        return {"format": self.format, "task": self.task, "passRate": self.document["passRate"]}

    def _size(self) -> int:
        return sum(check["planned"] for check in self.document["checks"])

    def _population(self) -> str:
        checks = self.document["checks"][:3]
        return "; ".join(f"{check['planned']} item(s) where {check['rule']}" for check in checks)
