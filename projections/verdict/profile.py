"""KYA's side of a verdict: the assessment of one run under a profile, and its currency."""

from typing import NamedTuple

from ...ledger.format.canonical import digest
from ...ledger.format.times import later
from ...ledger.log.views import View
from ...ledger.proofs.streams import subject_stream
from ...ledger.records.kya import Manifest, Profile
from ..evidence.builds import manifests_of
from ..evidence.documents import find_manifest
from ..evidence.subjects import is_measured, unknown_manifest
from ..kya import currency as kya
from ..kya.reports import AssessmentReport, CurrencyReport
from .assessment import Assessment
from .incidents import Incidents
from .question import Question


class ProfileCheck(NamedTuple):
    """`today` assesses the records now, and `latest` when they last held.

    `report` is the one whose `currency` was checked: that in hand, or else the latest.
    """

    today: Assessment
    latest: Assessment
    report: AssessmentReport
    incidents: Incidents
    currency: CurrencyReport

    @classmethod
    def of(cls, view: View, question: Question, manifest: Manifest, now: str) -> "ProfileCheck":
        policy = question.policy
        today = Assessment.of(view, question, _assessed_manifest(view, question, manifest), now)
        latest = _last_that_held(view, question, today)
        report = question.in_hand or latest.report
        incidents = Incidents.of(view, report["subjectDigest"], policy, now, question.rules)
        envelopes = [event.envelope for event in incidents.considered]
        currency = kya.currency(report, manifest, policy.kya, envelopes, now)
        return cls(today, latest, report, incidents, currency)

    @property
    def profile(self) -> Profile:
        return self.latest.context.profile

    @property
    def is_qualified(self) -> bool:
        return self.report["decision"] == self.today.report["decision"] == "qualified"

    def why(self, trigger: str) -> str | None:
        """Return KYA's own words for one of its triggers, if that fired."""
        fired: dict[str, str] = {
            entry["id"]: entry["detail"] for entry in self.currency["triggers"]
        }
        return fired.get(trigger)


def _assessed_manifest(view: View, question: Question, manifest: Manifest) -> Manifest:
    """Return the manifest whose assessment is at stake: for a changed one, its forerunner."""
    if question.in_hand:
        return find_manifest(view, question.in_hand["subjectDigest"]) or manifest
    subject, policy = digest(manifest), question.policy
    # A name never falls back to an older build, whose pass would be shown under the new one's.
    if is_measured(view, subject, policy) or (
        question.rules.judges_builds and question.subject.agent
    ):
        return manifest
    for other, event in reversed(manifests_of(view, manifest["agent"]["id"]).items()):
        if (
            is_measured(view, other, policy)
            and event.payload["scope"]["id"] == policy.kya["scopeId"]
        ):
            return event.payload
    if not view.events(subject_stream(subject)):
        raise unknown_manifest(manifest)
    return manifest


def _last_that_held(view: View, question: Question, today: Assessment) -> Assessment:
    """Once evidence or manifest has lapsed, assess just before that, so that expiry is named."""
    context = today.context
    ends = [context.manifest["expiresAt"]]
    for receipt in (event.payload for event in today.selected):
        ends += [receipt["expiresAt"], later(receipt["observedAt"], context.max_age)]
    if context.now < min(ends):
        return today
    earlier = Assessment.of(view, question, context.manifest, later(min(ends), -1))
    if context.subject_expired:
        return _last_that_held(view, question, earlier)
    return earlier if earlier.report["validUntil"] <= context.now else today
