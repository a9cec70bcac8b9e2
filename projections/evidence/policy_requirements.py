"""What a policy requires of one task."""

import re
from collections.abc import Iterable
from fnmatch import translate
from fractions import Fraction
from typing import Literal, NamedTuple

from ...ledger.format.times import SECOND
from ...ledger.records.policy import TaskTerms


class IdPattern(NamedTuple):
    """Only * and ? are special, since test names are full of brackets."""

    text: str
    expression: re.Pattern[str]

    @classmethod
    def of(cls, text: str) -> "IdPattern":
        return cls(text, re.compile(translate(text.replace("[", "[[]"))))

    def matches(self, item_id: str) -> bool:
        return self.expression.match(item_id) is not None


def any_matches(patterns: Iterable[IdPattern], item_id: str) -> bool:
    return any(pattern.matches(item_id) for pattern in patterns)


class TaskRequirement(NamedTuple):
    """`max_age` is in milliseconds. Without a `scorer`, the task must have only one."""

    task: str
    scorer: str | None
    pass_rate: Fraction
    pass_score: Fraction | None
    confidence: Fraction | None
    min_items: int
    total_items: int
    questions: str | None
    must_pass: tuple[IdPattern, ...]
    may_skip: tuple[IdPattern, ...]
    by: Literal["self", "independent"] | None
    max_age: int
    planned: bool
    allows_edits: bool

    @classmethod
    def of(cls, terms: TaskTerms) -> "TaskRequirement":
        score, confidence = terms["passScore"], terms["confidence"]
        return cls(
            task=terms["task"],
            scorer=terms["scorer"],
            pass_rate=Fraction(terms["passRate"]),
            pass_score=None if score is None else Fraction(score),
            confidence=None if confidence is None else Fraction(confidence),
            min_items=terms["minItems"],
            total_items=terms["totalItems"],
            questions=terms["questions"],
            must_pass=tuple(map(IdPattern.of, terms["mustPass"])),
            may_skip=tuple(map(IdPattern.of, terms["maySkip"])),
            by=terms["by"],
            max_age=terms["maxAgeSeconds"] * SECOND,
            planned=terms["planned"],
            allows_edits=terms["allowEdits"],
        )
