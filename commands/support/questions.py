"""A relying party's question and its time, from the arguments that every verdict takes."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, cast

from ...ledger.format.canonical import Json
from ...ledger.format.shapes import ANYTHING
from ...ledger.format.times import to_time
from ...ledger.ledger import Ledger
from ...ledger.log.views import View
from ...ledger.records.kya import PROFILE_SHAPE, Profile
from ...projections.evidence.rules import NEWEST, Rules
from ...projections.kya.currency import check_assessment_in_hand
from ...projections.kya.reports import AssessmentReport
from ...projections.verdict.case import Case
from ...projections.verdict.currency import present
from ...projections.verdict.needs import verdict_needs
from ...projections.verdict.question import Question
from .arguments import Document, File, Time, as_digest, as_document, as_policy, as_subject
from .narrowing import Narrowed

if TYPE_CHECKING:
    from ...projections.evidence.outline import Outline
    from .verdict_outlines import VerdictOutline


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


class VerdictReading:
    """Reads the view that a verdict needs. Its time is `now`, or else the clock's."""

    def __init__(self, ledger: Ledger, question: Question, now: Time | None) -> None:
        self._ledger, self._question, self._is_live = ledger, question, not now
        self._given = to_time(now) if now else ledger.clock()
        self._outline: VerdictOutline | None = None

    def whole(self, head: str | None, pin: File | None) -> tuple[View, str]:
        view = self._ledger.view(self._needs, head=head, pin=pin)
        return view, self._time_of(view)

    def narrowed(self, head: str | None, pin: File | None) -> tuple[View, str]:
        """As `whole`, without the builds that cannot bear on the verdict, and for it alone."""
        question = self._question
        # Rules 1 read other builds in more ways, and witnesses vouch for whole streams.
        if question.policy.witnesses or not question.rules.judges_builds:
            return self.whole(head, pin)
        needs = Narrowed(self._ledger, question.subject, self._needs, self._choose)
        view = self._ledger.view(needs, head=head, pin=pin)
        return view, self._time_of(view)

    def remember(self, decided: Case) -> None:
        """Spare the next verdict the other builds that this one has cleared."""
        if self._outline and decided.view.unread:
            self._outline.save(decided)

    def _time_of(self, view: View) -> str:
        return present(view, self._given) if self._is_live else self._given

    def _needs(self, view: View) -> Iterable[str]:
        return verdict_needs(self._question, self._time_of(view))(view)

    def _choose(self, outline: "Outline", view: View, agent: str) -> set[str]:
        from .verdict_outlines import VerdictOutline  # most agents need none, and start-up counts

        if not self._outline or self._outline.head != view.head:
            self._outline = VerdictOutline(self._ledger, outline, view, agent, self._question)
        return self._outline.subjects_at_stake(view, self._time_of(view))


def now_or_clock(ledger: Ledger, view: View, now: Time | None) -> str:
    return to_time(now) if now else present(view, ledger.clock())
