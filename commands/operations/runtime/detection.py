"""Ask whether a version behaves as it declared, and put a review of a run on record."""

from ....ledger.format.envelopes import sign
from ....ledger.format.errors import RefusedError
from ....ledger.format.keys import SigningKey
from ....ledger.ledger import Ledger
from ....ledger.records.runtime import REVIEW, TRACES
from ....ledger.write.intake import Offered
from ....projections.answers import detection
from ....projections.evidence.builds import name_of
from ....projections.evidence.results import Result
from ....projections.runtime.report import Detected
from ...support.arguments import Document, File, Time
from ...support.lookup import find_event
from ...support.numbered_rules import rules_at
from ...support.questions import as_question, now_or_clock
from .outbox import deliver_waiting


def detect(
    ledger: Ledger,
    subject: Document,
    policy: Document,
    *,
    evaluator: str | None = None,
    head: str | None = None,
    pin: File | None = None,
    rules: int | None = None,
    now: Time | None = None,
) -> Detected:
    """Hold a subject's recorded runs against its claim, by default as of the clock."""
    question = as_question(subject, policy, evaluator, rules=rules_at(head, rules))
    waiting = [] if head or now else deliver_waiting(ledger)
    view = ledger.view(question.needs, head=head, pin=pin)
    found = detection.detect(view, question, now_or_clock(ledger, view, now))
    build = name_of(found.json["agent"], found.json["version"])
    gaps = [str(run) for run in waiting if run.is_of(build)]
    return found.with_gaps(gaps) if gaps else found


def review(
    ledger: Ledger, event: str, opinion: str, source_class: str, reason: str, key: SigningKey
) -> Result:
    ledger.require_writable()
    target = find_event(ledger, ledger.view(), event)
    if target.type not in (*TRACES, REVIEW):
        raise RefusedError(f"event {target.seq} is a {target.type}; name a trace or a review")
    about = {"subjectDigest": target.payload["subjectDigest"], "target": target.record_digest}
    said = {"class": source_class, "opinion": opinion, "reason": reason}
    payload = {"schema": REVIEW, **about, **said, "reviewedAt": ledger.clock()}
    appended = ledger.append([Offered(sign(payload, key), "the review")])
    return Result({"head": appended.head, "seq": appended.seqs[0], "target": target.record_digest})
