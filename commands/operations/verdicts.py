"""A relying party's questions: assess a subject, and ask whether that still holds."""

from ...ledger.format.errors import NotInSliceError, RefusedError
from ...ledger.format.times import to_time
from ...ledger.ledger import Ledger
from ...ledger.log.views import View, check_extension
from ...projections.verdict.answer import Verdict
from ...projections.verdict.assessment import Assessed, assess_at_head
from ...projections.verdict.case import Case
from ...projections.verdict.currency import case_for_gate, decide_case, decide_for_gate
from ...projections.verdict.needs import verdict_needs
from ...projections.verdict.question import Question
from ..support.arguments import Document, File, Time
from ..support.numbered_rules import rules_at
from ..support.questions import VerdictReading, as_question
from .runtime.outbox import WaitingRun, deliver_waiting, require_delivered


def assess(
    ledger: Ledger,
    subject: Document,
    policy: Document,
    *,
    evaluator: str | None = None,
    profile: Document | None = None,
    head: str | None = None,
    pin: File | None = None,
    rules: int | None = None,
    now: Time | None = None,
) -> Assessed:
    """Compute KYA's assessment from the records, by default as of the head's time.

    `subject` is a digest, a manifest or its file, or an agent's name.
    """
    question = as_question(subject, policy, evaluator, profile, rules=rules_at(head, rules))
    view = ledger.view(question.needs, head=head, pin=pin)
    return assess_at_head(view, question, to_time(now) if now else view.at)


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
    rules: int | None = None,
    now: Time | None = None,
) -> Verdict:
    """Ask whether an assessment, by default the latest, holds now. A pin is advanced."""
    question = as_question(
        subject, policy, evaluator, profile, assessment, rules=rules_at(head, rules)
    )
    waiting = [] if head or now else deliver_waiting(ledger)
    reading = VerdictReading(ledger, question, now)
    view, at = reading.narrowed(head, pin)
    view = with_witnessed_proofs(ledger, view, question, at, live=not now)
    verdict = decide_case(case := Case(view, question, at, live=not now))
    reading.remember(case)
    return _unless_waiting(verdict, waiting)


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
    rules: int | None = None,
    now: Time | None = None,
) -> Verdict:
    """As `currency`, for a gate: the subject must mean one build, and unpinned is never reliable.

    Without `now` it asks about the present, so events after `head` can turn a yes into a no.
    """
    question = as_question(
        subject, policy, evaluator, profile, assessment, rules=rules_at(head, rules)
    )
    if rules is not None and not now:
        raise RefusedError(
            "a gate asks about the present, which only the newest rules judge; "
            "to reproduce an earlier answer, give its --now as well as --head and --rules"
        )
    waiting = [] if now else deliver_waiting(ledger)
    verdict = _unless_waiting(_gate(ledger, question, now, head, pin), waiting)
    if not head or now or not verdict.reliable:
        return verdict
    newest = ledger.view().seal
    if newest.digest == verdict.head:
        return verdict
    check_extension(ledger.source, ledger.view(head=verdict.head).seal, newest)
    later = _gate(ledger, question, None, newest.digest, None)
    return verdict if later.reliable else later


def _unless_waiting(verdict: Verdict, waiting: list[WaitingRun]) -> Verdict:
    if waiting and verdict.reliable:
        require_delivered(waiting, verdict.json["build"])
    return verdict


def _gate(
    ledger: Ledger, question: Question, now: Time | None, head: str | None, pin: File | None
) -> Verdict:
    reading = VerdictReading(ledger, question, now)
    view, at = reading.narrowed(head, pin)
    view = with_witnessed_proofs(ledger, view, question, at, live=True)
    verdict = decide_for_gate(case := case_for_gate(view, question, at))
    reading.remember(case)
    return verdict


def with_witnessed_proofs(
    ledger: Ledger, view: View, question: Question, now: str, *, live: bool = False
) -> View:
    """Add the proofs under the witnessed head, if later commits have changed the index."""
    if not question.policy.witnesses:
        return view
    from ...projections.witnesses.vouching import Vouching
    from ...projections.witnesses.witnessed_view import with_nodes_of

    needs = verdict_needs(question, now)
    vouching = Vouching.of(view, question.policy.witnesses, needs, now, live=live)
    if vouching.witnessed_view or not vouching.witnessed or not vouching.tally.at:
        return view
    seal = vouching.witnessed.seal
    if not ledger.is_whole:
        raise NotInSliceError(
            f"this slice cannot prove its streams at event {seal.seq}, which witnesses cosigned. "
            "Ask for one made after `kya witness gather` with --subject or --campaign, "
            "or for the whole ledger"
        )
    return with_nodes_of(view, ledger.view(lambda _view: vouching.names, head=seal.digest))
