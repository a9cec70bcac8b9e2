"""A relying party's question and its time, from the arguments that every verdict takes."""

from collections.abc import Iterable
from typing import cast

from ...ledger.format.canonical import Json
from ...ledger.format.shapes import ANYTHING
from ...ledger.format.times import to_time
from ...ledger.ledger import Ledger
from ...ledger.log.views import View
from ...ledger.records.kya import PROFILE_SHAPE, Profile
from ...projections.evidence.rules import NEWEST, Rules
from ...projections.kya.currency import check_assessment_in_hand
from ...projections.kya.reports import AssessmentReport
from ...projections.verdict.currency import present
from ...projections.verdict.needs import verdict_needs
from ...projections.verdict.question import Question
from .arguments import Document, File, Time, as_digest, as_document, as_policy, as_subject


def as_question(
    subject: Document,
    policy: Document,
    evaluator: str | None = None,
    profile: Document | None = None,
    assessment: Document | None = None,
    *,
    rules: Rules = NEWEST,
) -> Question:
    return Question(
        as_subject(subject),
        as_policy(policy),
        None if evaluator is None else as_digest(evaluator, "evaluator"),
        None if profile is None else cast(Profile, as_document(profile, PROFILE_SHAPE, "profile")),
        None if assessment is None else read_assessment(assessment),
        rules=rules,
    )


def read_assessment(given: Document) -> AssessmentReport:
    """Take KYA's report, or a result of ours that holds one."""
    document = as_document(given, ANYTHING, "assessment")
    report: Json = document.get("assessment", document) if isinstance(document, dict) else document
    return check_assessment_in_hand(report)


def read_for_verdict(
    ledger: Ledger,
    question: Question,
    now: Time | None,
    *,
    head: str | None = None,
    pin: File | None = None,
) -> tuple[View, str]:
    """Return the view that a verdict needs, and its time: `now`, or else the clock's."""
    given = to_time(now) if now else ledger.clock()

    def time_of(view: View) -> str:
        return given if now else present(view, given)

    def needs(view: View) -> Iterable[str]:
        return verdict_needs(question, time_of(view))(view)

    view = ledger.view(needs, head=head, pin=pin)
    return view, time_of(view)


def now_or_clock(ledger: Ledger, view: View, now: Time | None) -> str:
    return to_time(now) if now else present(view, ledger.clock())
