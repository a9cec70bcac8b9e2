"""A dossier from a ledger: KYA's, inside a result that adds all that a history can show."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from ....ledger.format.canonical import Json, canon, parse
from ....ledger.format.errors import RefusedError, UpgradeNeededError
from ....ledger.log.views import View
from ....ledger.proofs.streams import document_stream, subject_stream
from ....ledger.records.amendments import ERASURE
from ....ledger.records.disclosure import assessor_stream
from ....ledger.records.filing import untyped
from ....ledger.records.scenarios import SCENARIO_EVALUATOR
from ...campaigns.accounts import Account
from ...campaigns.attempts import Attempt, Campaign
from ...campaigns.rereading import should_have_a_log
from ...campaigns.scenarios.evaluator import restored
from ...campaigns.scenarios.stored import decode_run
from ...evidence.documents import find_document, find_manifest
from ...evidence.results import Result, stamp
from ...evidence.subjects import Subject
from ...runtime.catalog import catalog_needs
from ...runtime.forms import DetectionJson
from ...verdict.answer import Verdict
from ...verdict.case import Case
from ...verdict.question import Question
from ..detection import detect
from ..scores.campaign import score_needs
from .conclusions import DOSSIER_RESULT
from .disclosures import disclosures
from .findings import Support, dossier_of_report
from .forms import (
    CampaignFindings,
    CitedProblem,
    ItemsOfCheck,
    KyaDossier,
    OriginalAtHand,
    RereadRun,
)
from .past import Past
from .scores import campaign_score, item_results
from .signers import signer_names
from .tasks import cut_to, tested_tasks

SCORED_CAMPAIGNS = 8
LISTED_ITEMS = 1000

FROM_THE_VERDICT = (
    *("at", "subject", "policyDigest", "evaluatorDigest", "trustedKeys", "receiptsSetAside"),
    *("reliable", "triggers", "waived", "tolerated", "changedFields", "openAttempts"),
)
# From rules 2 on.
ABOUT_THE_BUILD = (
    *("live", "build", "buildSubjects", "requirements", "runtime", "lesserIncidents"),
    *("editedPasses", "retiredKeys", "otherBuildsFellShort", "newerBuild", "otherTasks"),
    *("validUntil", "plannedInAdvance"),
)
_FROM_DETECTION = (
    "status",
    "rung",
    "claim",
    "findings",
    "gaps",
    "coverage",
    "runs",
    "runsSetAside",
)


@dataclass(frozen=True)
class AtHand:
    """What more could be had: views at the same head, which a slice may lack, and originals.

    `stored_run` is the first original of a scenario run. `incident_texts` are by record.
    """

    campaigns: View | None = None
    assessors: View | None = None
    originals: Sequence[str] = ()
    stored_run: bytes | None = None
    revealed: Mapping[int, Any] = field(default_factory=dict)
    controls: Sequence[Json] = ()
    incident_texts: Mapping[str, str] = field(default_factory=dict)
    logs: Sequence[RereadRun] = ()


def drift_of(view: View, question: Question, now: str) -> DetectionJson | None:
    """Return None where no key of the policy has declared or recorded anything."""
    is_watched = any(catalog_needs(view, question.policy.trusts))
    return detect(view, question, now).members if is_watched else None


def _in_order(document: object) -> object:
    """A dossier's bytes must not depend on how its maker's files list their members."""
    return parse(canon(document).decode())


class DossierDraft:
    """The verdict comes first. It tells which campaigns and originals the rest will need.

    With `is_brief` it has the attempts of this build alone, and all of its items. That is for
    a page of the dashboard, and not to be stored.
    """

    def __init__(
        self, view: View, question: Question, verdict: Verdict, *, is_brief: bool = False
    ) -> None:
        self._view, self._question, self._verdict = view, question, verdict
        self._manifest = question.manifest(view, verdict.json["at"])
        report = verdict.members.get("assessment")
        self._subject: str = report["subjectDigest"] if report else verdict.json["subject"]
        self._build = {self._subject, *verdict.json.get("buildSubjects", ())}
        self._is_brief = is_brief
        only = self._build if is_brief else None
        self._past = Past(view, self._manifest, question.policy, question.rules, only)
        accepted = set(report["acceptedEvidenceDigests"] if report else ())
        self._selected: tuple[Campaign, Attempt] | None = None
        for campaign, attempt in self._past.planned:
            if any(receipt.record_digest in accepted for receipt in attempt.receipts):
                self._selected = campaign, attempt

    @property
    def originals(self) -> list[str]:
        """The originals that the assessed run names."""
        ending = self._selected and self._selected[1].ending
        return ending.payload["originals"] if ending else []

    @property
    def imported(self) -> list[tuple[Account, Attempt]]:
        """The build's recent runs that a log could confirm. A dashboard's page reads no log."""
        runs = [] if self._is_brief else self._case.results
        return [each for each in runs if should_have_a_log(*each)]

    @cached_property
    def _case(self) -> Case:
        return Case(self._view, self._question, self._verdict.json["at"], live=False)

    @property
    def incident_originals(self) -> dict[str, str]:
        return self._past.incident_originals()

    @property
    def scenario_evaluator(self) -> Json | None:
        if not (named := self._verdict.json.get("evaluatorDigest")):
            return None
        read = document_stream(named) in self._view.streams
        found = find_document(self._view, named, SCENARIO_EVALUATOR) if read else None
        return untyped(found) if found else None

    def campaign_needs(self, view: View) -> Iterator[str]:
        """Ask for the campaigns that are scored."""
        for campaign, _ in self._scored():
            yield from score_needs(campaign)(view)

    def assessor_needs(self, _view: View) -> Iterator[str]:
        return map(assessor_stream, self._question.policy.roles)

    def dossier(self, at_hand: AtHand) -> Result:
        verdict, question = self._verdict.json, self._question
        exact = replace(question, subject=Subject.of_manifest(self._manifest))
        drift = drift_of(self._view, exact, verdict["at"])
        subjects = list(self._past.manifests)
        later = subjects[subjects.index(verdict["subject"]) + 1 :]
        later = [each for each in later if each not in verdict.get("buildSubjects", ())]
        of_a_build = question.rules.judges_builds
        kyas, unreadable = self._kyas(at_hand)
        return Result(
            {
                **stamp(DOSSIER_RESULT, self._view, question.rules),
                **{name: verdict[name] for name in FROM_THE_VERDICT if name in verdict},
                **{name: verdict[name] for name in ABOUT_THE_BUILD if of_a_build},
                "witnesses": verdict.get("witnesses"),
                "manifest": _in_order(self._manifest),
                "policy": _in_order(question.policy.document),
                "profile": _in_order(question.profile),
                "dossier": kyas,
                "originals": [self._original(name, at_hand) for name in self.originals],
                "unreadableOriginal": unreadable,
                "attempts": self._past.attempts(),
                "incidents": self._past.incidents(verdict["at"]),
                "setAside": self._set_aside(),
                "laterManifests": list(map(self._past.about, later)),
                "drift": drift and {name: dict(drift)[name] for name in _FROM_DETECTION},
                "campaigns": at_hand.campaigns and self._campaigns(at_hand.campaigns),
                "disclosures": at_hand.assessors
                and disclosures(at_hand.assessors, question.policy),
                **(self._in_detail(at_hand) if of_a_build else {}),
            }
        )

    def _in_detail(self, at_hand: AtHand) -> dict[str, object]:
        policy = self._question.policy
        names, tasks = signer_names(self._view, [policy]), tested_tasks(self._case)
        return {
            "tasks": tasks if self._is_brief else [cut_to(task, LISTED_ITEMS) for task in tasks],
            "logs": list(at_hand.logs),
            "signers": {key_id: name for key_id, name in names.items() if key_id in policy.roles},
            "incidentTexts": dict(at_hand.incident_texts),
        }

    def _kyas(self, at_hand: AtHand) -> tuple[KyaDossier | None, str | None]:
        """Return it with the reason, if any, that the stored run could not be used."""
        if not self._question.policy.has_profile:
            return None, None
        inputs = self._inputs()
        support, unreadable = self._support(inputs["profile"], at_hand)
        return dossier_of_report(inputs, self._verdict.members["assessment"], support), unreadable

    def _set_aside(self) -> dict[str, int]:
        """The past covers every build of the agent, and only the verdict counts recordings."""
        counts = dict(self._past.set_aside)
        if self._question.rules.judges_builds:
            counts["recordings"] = self._verdict.json["setAside"]["recordings"]
        return counts

    def _scored(self) -> list[tuple[str, str]]:
        """Return the newest campaigns with their subjects, and always that of the assessed run."""
        planned = sorted(self._past.planned, key=lambda pair: pair[0].plan.seq)
        pairs = list(dict.fromkeys((campaign.id, attempt.subject) for campaign, attempt in planned))
        if not self._question.policy.has_profile:
            pairs = [pair for pair in pairs if pair[1] in self._build]
        assessed = self._selected and (self._selected[0].id, self._subject)
        newest = pairs[-SCORED_CAMPAIGNS:]
        return [pair for pair in pairs if pair in newest or pair == assessed]

    def _campaigns(self, view: View) -> CampaignFindings:
        items: list[ItemsOfCheck] = []
        conflicts: list[CitedProblem] = []
        if self._selected:
            account = Account.of(view, self._selected[0].id)
            attempt = account.attempt(self._selected[1].id)
            items = list(item_results(account, attempt))
            conflicts = [
                {"seq": conflict.event.seq, "problem": conflict.problem}
                for conflict in account.contradictions(attempt)
            ]
        return {
            "scores": [
                campaign_score(view, *pair, self._question.rules) for pair in self._scored()
            ],
            "items": items,
            "contradictions": conflicts,
        }

    def _inputs(self) -> Json:
        view, verdict = self._view, self._verdict
        receipts = {event.seq: event for event in view.events(subject_stream(self._subject))}
        return {
            "manifest": find_manifest(view, self._subject) or self._manifest,
            "profile": self._question.find_profile(view),
            "policy": self._question.policy.kya,
            "evidence": [receipts[seq].envelope for seq in verdict.json["receiptSeqs"]],
            "evaluatorDigest": verdict.json["evaluatorDigest"],
            "now": verdict.report["assessedAt"],
        }

    def _support(self, profile: Json, at_hand: AtHand) -> tuple[Support, str | None]:
        document, bare = self.scenario_evaluator, Support(controls=at_hand.controls)
        if not document or at_hand.stored_run is None:
            return bare, None
        try:
            stored = decode_run(at_hand.stored_run)
            judge = restored(document, profile, stored.suite, at_hand.revealed)
        except UpgradeNeededError:
            raise
        except RefusedError as error:
            return bare, str(error)
        return Support(stored.observations, judge, at_hand.controls), None

    def _original(self, name: str, at_hand: AtHand) -> OriginalAtHand:
        erasures = self._view.events(subject_stream(self._subject), ERASURE)
        erased = [event.seq for event in erasures if event.payload["original"] == name]
        return {
            "digest": name,
            "held": name in at_hand.originals,
            "erasedAt": min(erased, default=None),
        }
