"""A universe's setting (subject, policy, evaluator and time), and its outcome at one head."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from ...ledger.canonical import Json, digest
from ...ledger.errors import ForkError, RefusedError
from ...ledger.records.kya import PROFILE
from ...ledger.records.policy import LEDGER_POLICY
from ...ledger.streams import campaign_stream
from ...ledger.views import View
from ..documents import document_events, find_document, find_manifest, manifest_events
from ..policy import Policy
from ..results import RULES
from ..verdict.assessment import Assessment
from ..verdict.currency import Verdict, currency
from ..verdict.history import History
from ..verdict.incidents import Incidents
from ..verdict.question import Question, Subject


@dataclass(frozen=True)
class Setting:
    question: Question
    now: str

    @classmethod
    def of(cls, universe: Json) -> "Setting":
        subject, policy = Subject(universe["subjectDigest"]), Policy(universe["policy"])
        return cls(Question(subject, policy, universe["evaluatorDigest"]), universe["now"])


def with_keys_revoked(policy: Policy, key_ids: Iterable[str]) -> Policy:
    """Return the policy as if it revoked these keys. One that changes nothing is a mistake."""
    revoked = list(policy.kya["revokedKeyIds"])
    for key_id in key_ids:
        if key_id not in policy.roles or key_id in revoked:
            raise RefusedError(f"revoking {key_id} changes nothing: the policy does not trust it")
        revoked.append(key_id)
    changed = {**policy.kya, "revokedKeyIds": revoked}
    wrapped = policy.document["schema"] == LEDGER_POLICY
    return Policy({**policy.document, "policy": changed} if wrapped else changed)


@dataclass(frozen=True)
class Outcome:
    """What `assess` and `currency` say in one setting at one head."""

    view: View
    policy: Policy
    assessment: Assessment
    verdict: Verdict

    @classmethod
    def of(cls, view: View, setting: Setting) -> "Outcome":
        asked, policy = setting.question, setting.question.policy
        manifest = asked.subject.resolve(view, policy)
        subject = digest(manifest)
        # Whoever replays it has only the ledger and the record.
        if not (find_manifest(view, subject) and find_document(view, policy.profile, PROFILE)):
            raise RefusedError(
                f"a universe needs the manifest {subject} and the profile {policy.profile} to be "
                "in the ledger at its head; add them with `kya append`, and use a later head"
            )
        question = Question(Subject(subject), policy, asked.choose_evaluator(view, subject))
        try:
            verdict = currency(view, question, setting.now)
        except ForkError as error:  # a what-if policy for another ledger says nothing about this
            raise RefusedError(str(error)) from None
        return cls(view, policy, Assessment.of(view, question, manifest, setting.now), verdict)

    @cached_property
    def result(self) -> Json:
        """What a universe commits to. The report's digest covers all of the report."""
        return {
            "reportDigest": self.assessment.report["reportDigest"],
            "reliable": self.verdict.reliable,
            "triggers": self.verdict.json["triggers"],
        }

    def members(self) -> Json:
        """Return the members of a universe record that say what was asked and answered."""
        terms = self.assessment.terms
        return {
            "head": self.view.head,
            "headSeq": self.view.seal.seq,
            "rules": RULES,
            "subjectDigest": terms.subject,
            "policy": self.policy.document,
            "evaluatorDigest": terms.evaluator,
            "now": terms.now,
            "resultDigest": digest(self.result),
        }

    def basis(self) -> dict[str, str]:
        """Return the digest of each record that this rests on, with a stream that holds it."""
        view, terms = self.view, self.assessment.terms
        incidents = Incidents.of(view, terms.subject, self.policy, terms.now).considered
        cited = set(self._cited())
        events = [
            *manifest_events(view, terms.subject),
            *document_events(view, self.policy.profile),
            *self.assessment.window.receipts,
            *incidents,
            *(event for event in view.all_events() if event.seq in cited),
        ]
        selected, chunks = self.assessment.selected, {}
        if selected:
            events += document_events(view, terms.evaluator)
        planned = History(view, terms.subject, self.policy, terms.now, selected).planned_as(
            selected
        )
        if planned and (ending := planned.attempt.ending):
            events += filter(None, (planned.campaign.plan, planned.attempt.start, ending))
            chunks = dict.fromkeys(ending.payload["items"], campaign_stream(planned.campaign.id))
        return {**chunks, **{event.record_digest: event.header.streams[0] for event in events}}

    def _cited(self) -> Iterator[int]:
        """The records behind the verdict's alarms, and the receipts that it went back to."""
        verdict = self.verdict.json
        yield from verdict["receiptSeqs"]
        for trigger in verdict["triggers"]:
            yield from (alarm["seq"] for alarm in trigger["records"])
        yield from (alarm["seq"] for alarm in (*verdict["waived"], *verdict["tolerated"]))
