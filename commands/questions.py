"""A relying party's question and its time, from the arguments that every verdict takes."""

from ..ledger.canonical import Json
from ..ledger.ledger import Ledger
from ..ledger.records.kya import PROFILE_SHAPE
from ..ledger.shapes import ANYTHING
from ..ledger.times import to_time
from ..ledger.views import View
from ..projections.kya.currency import check_assessment_in_hand
from ..projections.verdict.currency import present
from ..projections.verdict.question import Question
from .arguments import Document, Time, as_digest, as_document, as_policy, as_subject


def as_question(
    subject: Document,
    policy: Document,
    evaluator: str | None = None,
    profile: Document | None = None,
    assessment: Document | None = None,
) -> Question:
    return Question(
        as_subject(subject),
        as_policy(policy),
        None if evaluator is None else as_digest(evaluator, "evaluator"),
        None if profile is None else as_document(profile, PROFILE_SHAPE, "profile"),
        None if assessment is None else read_assessment(assessment),
    )


def read_assessment(given: Document) -> Json:
    """Take KYA's report, or a result of ours that holds one."""
    document = as_document(given, ANYTHING, "assessment")
    report: Json = document.get("assessment", document) if isinstance(document, dict) else document
    check_assessment_in_hand(report)
    return report


def now_or_clock(ledger: Ledger, view: View, now: Time | None) -> str:
    return to_time(now) if now else present(view, ledger.clock())
