"""A relying party's questions: assess a subject, and ask whether that still holds."""

from ...ledger.errors import NotInSliceError, RefusedError
from ...ledger.ledger import Ledger
from ...ledger.times import to_time
from ...ledger.views import View, check_extension
from ...projections.verdict import assessment as assessing
from ...projections.verdict import currency as judging
from ...projections.verdict.assessment import Assessed
from ...projections.verdict.currency import Verdict
from ...projections.verdict.question import Question
from ..arguments import Document, File, Time
from ..questions import as_question, now_or_clock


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
    question = as_question(subject, policy, evaluator, profile)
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
    question = as_question(subject, policy, evaluator, profile, assessment)
    view = ledger.view(question.needs, head=head, pin=pin)
    at = now_or_clock(ledger, view, now)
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
    """As `currency`, for a gate: the subject must be exact, and unpinned is never reliable.

    Without `now` it asks about the present, so events after `head` can turn a yes into a no.
    """
    question = as_question(subject, policy, evaluator, profile, assessment)
    if question.subject.agent:
        raise RefusedError(
            f"{question.subject.agent} is no file and no digest. A gate needs the exact subject: "
            "an agent's name would follow whatever manifest came last. "
            "Give its manifest's file"
        )
    view = ledger.view(question.needs, head=head, pin=pin)
    verdict = _gate(ledger, view, question, now)
    if not head or now or not verdict.reliable:
        return verdict
    newest = ledger.view().seal
    if newest.digest == view.head:
        return verdict
    check_extension(ledger.source, view.seal, newest)
    later = _gate(ledger, ledger.view(question.needs, head=newest.digest), question, None)
    return verdict if later.reliable else later


def _gate(ledger: Ledger, view: View, question: Question, now: Time | None) -> Verdict:
    at = now_or_clock(ledger, view, now)
    return judging.gate(with_witnessed_proofs(ledger, view, question, at, live=True), question, at)


def with_witnessed_proofs(
    ledger: Ledger, view: View, question: Question, now: str, *, live: bool = False
) -> View:
    """Add the proofs under the witnessed head, if later commits have changed the index."""
    if not question.policy.witnesses:
        return view
    from ...projections.witnesses.earlier import with_nodes_of
    from ...projections.witnesses.vouching import Vouching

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
