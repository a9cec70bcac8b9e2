"""Ask a stored result's question again, under its own rules and under the newest."""

from dataclasses import replace

from ...ledger.ledger import Ledger
from ...ledger.log.views import View
from ...projections.answers.second_opinion import OpinionJson, under_newest_rules
from ...projections.evidence.rules import NEWEST
from ...projections.verdict.answer import Verdict
from ...projections.verdict.currency import decide
from ...projections.verdict.needs import verdict_needs
from ...projections.verdict.question import Question
from .verdicts import with_witnessed_proofs


def view_for(ledger: Ledger, question: Question, head: str, at: str, *, live: bool) -> View:
    """Read all that a verdict at this head and time needs."""
    view = ledger.view(verdict_needs(question, at), head=head)
    return with_witnessed_proofs(ledger, view, question, at, live=live)


def verdict_at(ledger: Ledger, question: Question, head: str, at: str, *, live: bool) -> Verdict:
    return decide(view_for(ledger, question, head, at, live=live), question, at, live=live)


def second_opinion(
    ledger: Ledger, question: Question, head: str, at: str, *, live: bool = False
) -> OpinionJson | None:
    newest = replace(question, rules=NEWEST)
    return under_newest_rules(
        question.rules.number, lambda: verdict_at(ledger, newest, head, at, live=live)
    )
