"""Ask whether a version behaves as it declared, and put a review of a run on record."""

from ...ledger.envelopes import sign
from ...ledger.errors import RefusedError
from ...ledger.intake import Offered
from ...ledger.keys import SigningKey
from ...ledger.ledger import Ledger
from ...ledger.records.runtime import REVIEW, TRACE
from ...projections.results import Result
from ...projections.runtime import detection
from ...projections.runtime.detection import Detected
from ..arguments import Document, File, Time
from ..lookup import find_event
from ..questions import as_question, now_or_clock


def detect(
    ledger: Ledger,
    subject: Document,
    policy: Document,
    *,
    evaluator: str | None = None,
    head: str | None = None,
    pin: File | None = None,
    now: Time | None = None,
) -> Detected:
    """Hold a subject's recorded runs against its claim, by default as of the clock."""
    question = as_question(subject, policy, evaluator)
    view = ledger.view(question.needs, head=head, pin=pin)
    return detection.detect(view, question, now_or_clock(ledger, view, now))


def review(
    ledger: Ledger, event: str, opinion: str, source_class: str, reason: str, key: SigningKey
) -> Result:
    ledger.require_writable()
    target = find_event(ledger, ledger.view(), event)
    if target.type not in (TRACE, REVIEW):
        raise RefusedError(f"event {target.seq} is a {target.type}; name a trace or a review")
    about = {"subjectDigest": target.payload["subjectDigest"], "target": target.record_digest}
    said = {"class": source_class, "opinion": opinion, "reason": reason}
    payload = {"schema": REVIEW, **about, **said, "reviewedAt": ledger.clock()}
    appended = ledger.append([Offered(sign(payload, key), "the review")])
    return Result({"head": appended.head, "seq": appended.seqs[0], "target": target.record_digest})
