"""KYA's assessment of one subject at one head."""

from typing import NamedTuple

from ...ledger.canonical import Json, digest
from ...ledger.errors import RefusedError
from ...ledger.events import Event
from ...ledger.records.kya import RECEIPT
from ...ledger.streams import subject_stream
from ...ledger.views import View
from ..kya import assessment as kya
from ..kya.screening import Terms
from ..results import Result, stamp
from .question import Question
from .window import Window

ASSESSMENT_RESULT = "kya-ledger.assessment-result/v1"


class Assessed(Result):
    """KYA's assessment at one head. Whether it still holds is a Verdict's to say."""

    @property
    def report(self) -> Json:
        """KYA's own `kya.assessment/v1`."""
        report: Json = self.json["assessment"]
        return report

    @property
    def qualified(self) -> bool:
        return bool(self.report["decision"] == "qualified")


class Assessment(NamedTuple):
    """A report, with the terms and the events that it was computed from."""

    terms: Terms
    window: Window
    report: Json

    @classmethod
    def of(cls, view: View, question: Question, manifest: Json, now: str) -> "Assessment":
        subject = digest(manifest)
        evaluator = question.choose_evaluator(view, subject)
        terms = Terms(manifest, question.find_profile(view), question.policy.kya, evaluator, now)
        window = Window.over(view.events(subject_stream(subject), RECEIPT), terms)
        return cls(terms, window, kya.assess(terms, [event.envelope for event in window.receipts]))

    @property
    def selected(self) -> list[Event]:
        """The receipts of the selected run."""
        run_id = self.report["selectedRunId"]
        return [event for event in self.window.receipts if event.payload["runId"] == run_id]

    def inputs(self, question: Question) -> Json:
        return {
            "at": self.terms.now,
            "subject": self.terms.subject,
            "policyDigest": question.policy.digest,
            "profileDigest": question.policy.profile,
            "evaluatorDigest": self.terms.evaluator,
            "trustedKeys": question.policy.trusted_keys(),
            "receiptSeqs": [event.seq for event in self.window.receipts],
            "receiptsSetAside": dict(sorted(self.window.set_aside.items())),
        }


def assess(view: View, question: Question, now: str) -> Assessed:
    manifest = question.subject.resolve(view, question.policy)
    subject = digest(manifest)
    events = view.events(subject_stream(subject))
    question.policy.check_readable(view, events)
    if not events:
        raise unknown_manifest(manifest)
    assessment = Assessment.of(view, question, manifest, now)
    inputs = assessment.inputs(question)
    return Assessed({**stamp(ASSESSMENT_RESULT, view), **inputs, "assessment": assessment.report})


def unknown_manifest(manifest: Json) -> RefusedError:
    return RefusedError(
        f"unknown subject: this head has no record about the manifest {digest(manifest)} "
        f"of {manifest['agent']['id']}"
    )
