"""A universe's question (subject, policy, evaluator and time), and its outcome at one head."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from ....ledger.format.canonical import Digest, Json, digest
from ....ledger.format.errors import ForkError, RefusedError
from ....ledger.log.events import Event
from ....ledger.log.views import View
from ....ledger.proofs.streams import campaign_stream, subject_stream
from ....ledger.records.kya import PROFILE
from ....ledger.records.policy import LEDGER_POLICY
from ....ledger.records.runtime import TRACES
from ....ledger.records.universe import UNIVERSE, UNIVERSE_V2, Universe, UniverseV2
from ...evidence.documents import document_events, find_document, find_manifest, manifest_events
from ...evidence.policy import Policy
from ...evidence.rules import rules_numbered
from ...evidence.subjects import Subject
from ...verdict.answer import Verdict
from ...verdict.assessment import Assessment
from ...verdict.case import Case
from ...verdict.currency import decide
from ...verdict.history import History
from ...verdict.incidents import Incidents
from ...verdict.question import Question
from ..facts import verdict_facts

UniverseEvent = Event[Universe | UniverseV2]


@dataclass(frozen=True)
class PosedQuestion:
    question: Question
    now: str

    @classmethod
    def of(cls, universe: Universe | UniverseV2) -> "PosedQuestion":
        subject, policy = Subject(universe["subjectDigest"]), Policy(universe["policy"])
        rules = rules_numbered(universe["rules"])
        return cls(
            Question(subject, policy, universe["evaluatorDigest"], rules=rules), universe["now"]
        )


def with_keys_revoked(policy: Policy, key_ids: Iterable[str]) -> Policy:
    """Return the policy as if it revoked these keys. One that changes nothing is a mistake."""
    revoked = list[str](policy.anchors["revokedKeyIds"])
    for key_id in key_ids:
        if key_id not in policy.roles or key_id in revoked:
            raise RefusedError(f"revoking {key_id} changes nothing: the policy does not trust it")
        revoked.append(key_id)
    if policy.document["schema"] == LEDGER_POLICY:
        return Policy({**policy.document, "policy": {**policy.kya, "revokedKeyIds": revoked}})
    return Policy({**policy.document, "revokedKeyIds": revoked})


@dataclass(frozen=True)
class UniverseOutcome:
    """What `currency` says to one question at one head, and `assess` if there is a KYA profile."""

    case: Case
    assessment: Assessment | None
    verdict: Verdict

    @classmethod
    def of(cls, view: View, posed: PosedQuestion) -> "UniverseOutcome":
        asked, policy, now = posed.question, posed.question.policy, posed.now
        manifest = asked.manifest(view, now)
        subject = digest(manifest)
        _require_in_ledger(view, subject, policy)
        evaluator = asked.choose_evaluator(view, subject) if policy.has_profile else None
        question = Question(Subject(subject), policy, evaluator, rules=asked.rules)
        try:
            verdict = decide(view, question, now)
        except ForkError as error:  # a what-if policy for another ledger says nothing about this
            raise RefusedError(str(error)) from None
        assessment = Assessment.of(view, question, manifest, now) if policy.has_profile else None
        return cls(Case(view, question, now, live=False), assessment, verdict)

    @cached_property
    def result_digest(self) -> Digest:
        """What a universe commits to. The report's digest covers all of the report."""
        verdict, assessment = self.verdict.members, self.assessment
        assessed = {"reportDigest": assessment.report["reportDigest"]} if assessment else {}
        if self.case.rules.commits_to_words:
            answer = {"reliable": verdict["reliable"], "triggers": verdict["triggers"]}
            return digest({**assessed, **answer})
        return digest({**assessed, **verdict_facts(verdict)})

    def members(self) -> Json:
        """Return the members of a universe record that say what was asked and answered."""
        case = self.case
        return {
            "schema": UNIVERSE if case.policy.is_json else UNIVERSE_V2,
            "head": case.view.head,
            "headSeq": case.view.seal.seq,
            "rules": case.rules.number,
            "subjectDigest": case.question.subject.digest,
            "policy": case.policy.document,
            "evaluatorDigest": case.question.evaluator,
            "now": case.now,
            "resultDigest": self.result_digest,
        }

    def basis(self) -> dict[str, str]:
        """Return the digest of each record that this rests on, with a stream that holds it."""
        cited = set(self._cited())
        events, chunks = self._under_assessment(self.assessment) if self.assessment else ([], {})
        if not self.case.policy.is_json:
            events += self._under_requirements()
        events += (event for event in self.case.view.all_events() if event.seq in cited)
        return {**chunks, **{event.record_digest: event.header.streams[0] for event in events}}

    def _under_assessment(self, assessment: Assessment) -> tuple[list[Event], dict[str, str]]:
        view, policy, context = self.case.view, self.case.policy, assessment.context
        events: list[Event] = [
            *manifest_events(view, context.subject),
            *document_events(view, policy.profile),
            *assessment.window.receipts,
            *Incidents.of(view, context.subject, policy, context.now, self.case.rules).considered,
        ]
        selected, chunks = assessment.selected, {}
        if selected:
            events += document_events(view, context.evaluator)
        planned = History(view, context.subject, policy, context.now, selected).planned_as(selected)
        if planned and (ending := planned.attempt.ending):
            events += filter(None, (planned.campaign.plan, planned.attempt.start, ending))
            chunks = dict.fromkeys(ending.payload["items"], campaign_stream(planned.campaign.id))
        return events, chunks

    def _under_requirements(self) -> Iterator[Event]:
        """Every run that counts, and not only the newest ones that the verdict lists."""
        case = self.case
        runs = {each.run.event: each.run for pool in case.pools for each in pool.counted}
        for subject in case.build:
            yield from manifest_events(case.view, subject)
            if case.policy.requires_verified_runtime:
                recordings = case.view.events(subject_stream(subject), *TRACES)
                yield from filter(case.policy.trusts, recordings)
        for incidents in case.own_incidents:
            yield from incidents.considered
        for run in runs.values():
            yield from (run.event, *run.receipts)
        for account, attempt in case.results:
            if attempt.ending in runs:
                yield from filter(None, (account.campaign.plan, attempt.start))
                yield from account.chunks(attempt)

    def _cited(self) -> Iterator[int]:
        """The records behind the verdict's alarms, and the receipts that it went back to."""
        verdict = self.verdict.json
        yield from verdict.get("receiptSeqs", ())
        for trigger in verdict["triggers"]:
            yield from (alarm["seq"] for alarm in trigger["records"])
        yield from (alarm["seq"] for alarm in (*verdict["waived"], *verdict["tolerated"]))


def _require_in_ledger(view: View, subject: str, policy: Policy) -> None:
    """Whoever replays a universe has only the ledger and the record."""
    lacking = [] if find_manifest(view, subject) else [f"the manifest {subject}"]
    if policy.has_profile and not find_document(view, policy.profile, PROFILE):
        lacking.append(f"the profile {policy.profile}")
    if lacking:
        raise RefusedError(
            f"a universe needs {' and '.join(lacking)} to be in the ledger at its head; "
            "add what is missing with `kya append`, and use a later head"
        )
