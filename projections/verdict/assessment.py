"""KYA's assessment of one subject at one head."""

from typing import NamedTuple, cast

from ...ledger.format.canonical import Json, digest
from ...ledger.log.events import Event
from ...ledger.log.views import View
from ...ledger.proofs.streams import subject_stream
from ...ledger.records.kya import RECEIPT, Manifest
from ..campaigns.evaluators import PassRateEvaluator
from ..evidence.builds import build_name
from ..evidence.results import Result, stamp
from ..evidence.subjects import unknown_manifest
from ..kya import assessment as kya
from ..kya.reports import AssessmentReport
from ..kya.screening import AssessmentContext
from .forms import VerdictJson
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
        return self.members["assessment"]["decision"] == "qualified"

    @property
    def members(self) -> VerdictJson:
        """`json` with its types. An assessment has those that concern KYA's report."""
        return cast(VerdictJson, self.json)


class Assessment(NamedTuple):
    """A report, with the context and the events that it was computed from."""

    context: AssessmentContext
    window: Window
    report: AssessmentReport

    @classmethod
    def of(cls, view: View, question: Question, manifest: Manifest, now: str) -> "Assessment":
        subject = digest(manifest)
        evaluator = question.choose_evaluator(view, subject)
        context = AssessmentContext(
            manifest, question.find_profile(view), question.policy.kya, evaluator, now
        )
        window = Window.over(view.events(subject_stream(subject), RECEIPT), context)
        return cls(
            context, window, kya.assess(context, [event.envelope for event in window.receipts])
        )

    @property
    def selected(self) -> list[Event]:
        """The receipts of the selected run."""
        run_id = self.report["selectedRunId"]
        return [event for event in self.window.receipts if event.payload["runId"] == run_id]

    def inputs(self, question: Question) -> Json:
        return {
            "at": self.context.now,
            "subject": self.context.subject,
            "policyDigest": question.policy.digest,
            "profileDigest": question.policy.profile,
            "evaluatorDigest": self.context.evaluator,
            "trustedKeys": question.policy.trusted_keys(),
            "receiptSeqs": [event.seq for event in self.window.receipts],
            "receiptsSetAside": dict(sorted(self.window.set_aside.items())),
        }


def assess_at_head(view: View, question: Question, now: str) -> Assessed:
    manifest = question.manifest(view, now)
    subject = digest(manifest)
    events = view.events(subject_stream(subject))
    question.policy.check_readable(view, events)
    if not events:
        raise unknown_manifest(manifest)
    assessment = Assessment.of(view, question, manifest, now)
    inputs = assessment.inputs(question)
    if question.rules.judges_builds:
        rated = assessment.selected and PassRateEvaluator.find(view, assessment.context.evaluator)
        inputs |= {
            "build": build_name(manifest),
            "passRate": str(rated.pass_rate) if rated else None,
        }
    stamped = stamp(ASSESSMENT_RESULT, view, question.rules)
    return Assessed({**stamped, **inputs, "assessment": assessment.report})
