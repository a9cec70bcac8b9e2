"""What the receipts of a logged run judge, and by which bar. A reader's own bar needs none of it.

A failure that a forgotten flag recorded could not be undone. So whatever the assessor leaves open
stays as it was for the task's last run.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import NamedTuple

from .evaluators import PassRateEvaluator
from .logged_runs import LoggedRun


class Precedent(NamedTuple):
    """`took_every_scorer` tells that its scorers were all that its log had, and no choice."""

    evaluator: PassRateEvaluator
    took_every_scorer: bool = False


@dataclass(frozen=True)
class ReceiptTerms:
    """Each is None or empty where it is open. `pass_scores` are by scorer."""

    pass_rate: Fraction | None = None
    scorers: Sequence[str] = ()
    pass_score: Fraction | None = None
    pass_scores: Mapping[str, Fraction] = field(default_factory=dict)

    def threshold(self, scorer: str) -> Fraction | None:
        return self.pass_scores.get(scorer) if self.pass_score is None else self.pass_score

    def following(self, last: Precedent, run: LoggedRun) -> "ReceiptTerms":
        terms, rules = self, last.evaluator.thresholds_by_scorer
        if self.pass_rate is None and last.evaluator.pass_rate != 1:
            terms = replace(terms, pass_rate=last.evaluator.pass_rate)
        is_a_choice = not last.took_every_scorer and sorted(rules) != run.scorers
        if not self.scorers and rules and is_a_choice and all(map(run.has_score, rules)):
            terms = replace(terms, scorers=sorted(rules))
        if self.pass_score is None:
            kept = {name: n for name, n in rules.items() if n is not None and run.has_score(name)}
            terms = replace(terms, pass_scores=kept)
        return terms
