"""A relying party's questions: assess a subject, and ask whether that still holds."""

from ...ledger.canonical import Json
from ...ledger.errors import NotInSliceError, RefusedError
from ...ledger.ledger import Ledger
from ...ledger.records.kya import PROFILE_SHAPE
from ...ledger.shapes import ANYTHING
from ...ledger.times import to_time
from ...ledger.views import View
from ...projections.kya.currency import check_assessment_in_hand
from ...projections.verdict import assessment as assessing
from ...projections.verdict import currency as judging
from ...projections.verdict.assessment import Assessed
from ...projections.verdict.currency import Verdict
from ...projections.verdict.question import Question
from ...projections.witnesses.earlier import with_nodes_of
from ...projections.witnesses.vouching import Vouching
from ..arguments import Document, File, Time, as_digest, as_document, as_policy, as_subject


def assess(
    ledger: Ledger,
    subject: Document,
    policy: Document,
    *,
    evaluator: str | None = None,
    profile: Document | None = None,
    head: str | None = None,
    pin: File | None = None,
    now: Time | None = None,
) -> Assessed:
    """Compute KYA's assessment from the records, by default as of the head's time.

    `subject` is a digest, a manifest or its file, or an agent's name.
    """
    question = _question(subject, policy, evaluator, profile, None)
    view = ledger.view(question.needs, head=head, pin=pin)
    return assessing.assess(view, question, to_time(now) if now else view.at)


def currency(
    ledger: Ledger,
    subject: Document,
    policy: Document,
    *,
    evaluator: str | None = None,
    profile: Document | None = None,
    assessment: Document | None = None,
    head: str | None = None,
    pin: File | None = None,
    now: Time | None = None,
) -> Verdict:
    """Ask whether an assessment, by default the latest, holds now. A pin is advanced."""
    question = _question(subject, policy, evaluator, profile, assessment)
    view = ledger.view(question.needs, head=head, pin=pin)
    at = _moment(ledger, view, now)
    view = with_witnessed_proofs(ledger, view, question, at, live=not now)
    return judging.currency(view, question, at, live=not now)


def check(
    ledger: Ledger,
    subject: Document,
    policy: Document,
    *,
    evaluator: str | None = None,
    profile: Document | None = None,
    assessment: Document | None = None,
    head: str | None = None,
    pin: File | None = None,
    now: Time | None = None,
) -> Verdict:
    """As `currency`, for a gate: the subject must be exact, and unpinned is never reliable."""
    question = _question(subject, policy, evaluator, profile, assessment)
    if question.subject.agent:
        raise RefusedError(
            f"{question.subject.agent} is no file and no digest. A gate needs the exact subject: "
            "an agent's name would follow whatever manifest came last"
        )
    view = ledger.view(question.needs, head=head, pin=pin)
    at = _moment(ledger, view, now)
    return judging.gate(with_witnessed_proofs(ledger, view, question, at, live=True), question, at)


def with_witnessed_proofs(
    ledger: Ledger, view: View, question: Question, now: str, *, live: bool = False
) -> View:
    """Add the proofs under the witnessed head, if later commits have changed the index."""
    if not question.policy.witnesses:
        return view
    vouching = Vouching.of(view, question.policy.witnesses, question.needs, now, live=live)
    if vouching.earlier or not vouching.witnessed or not vouching.tally.at:
        return view
    seal = vouching.witnessed.seal
    if not ledger.is_whole:
        raise NotInSliceError(
            f"this slice cannot prove its streams at event {seal.seq}, which witnesses cosigned. "
            "Ask for one made after `kya witness gather` with --subject or --campaign, "
            "or for the whole ledger"
        )
    return with_nodes_of(view, ledger.view(lambda _view: vouching.names, head=seal.digest))


def read_assessment(given: Document) -> Json:
    """Take KYA's report, or a result of ours that holds one."""
    document = as_document(given, ANYTHING, "assessment")
    report: Json = document.get("assessment", document) if isinstance(document, dict) else document
    check_assessment_in_hand(report)
    return report


def _question(
    subject: Document,
    policy: Document,
    evaluator: str | None,
    profile: Document | None,
    assessment: Document | None,
) -> Question:
    return Question(
        as_subject(subject),
        as_policy(policy),
        None if evaluator is None else as_digest(evaluator, "evaluator"),
        None if profile is None else as_document(profile, PROFILE_SHAPE, "profile"),
        None if assessment is None else read_assessment(assessment),
    )


def _moment(ledger: Ledger, view: View, now: Time | None) -> str:
    return to_time(now) if now else judging.present(view, ledger.clock())
