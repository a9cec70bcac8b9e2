"""A dossier from a ledger: KYA's, inside a result that adds all that a history can show."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ...ledger.canonical import Json, canon, parse
from ...ledger.errors import RefusedError, UpgradeNeededError
from ...ledger.records.amendments import ERASURE
from ...ledger.records.disclosure import assessor_stream
from ...ledger.records.scenarios import SCENARIO_EVALUATOR
from ...ledger.streams import document_stream, subject_stream
from ...ledger.views import View
from ..campaigns.accounts import Account
from ..campaigns.attempts import Attempt, Campaign
from ..cards.campaign import score_needs
from ..documents import find_document, find_manifest
from ..results import Result, stamp
from ..runtime.catalog import catalog_needs
from ..runtime.detection import detect
from ..scenarios.evaluator import restored
from ..scenarios.stored import decode_run
from ..verdict.currency import Verdict
from ..verdict.question import Question, Subject
from .disclosures import disclosures
from .findings import Support, dossier_of_report
from .past import Past
from .scores import campaign_score, item_results

DOSSIER_RESULT = "kya-ledger.dossier-result/v1"
SCORED_CAMPAIGNS = 8

_FROM_THE_VERDICT = (
    *("at", "subject", "policyDigest", "evaluatorDigest", "trustedKeys", "receiptsSetAside"),
    *("reliable", "triggers", "waived", "tolerated", "changedFields", "openAttempts"),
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

    `stored_run` is the first original of a scenario run.
    """

    campaigns: View | None = None
    assessors: View | None = None
    originals: Sequence[str] = ()
    stored_run: bytes | None = None
    revealed: Mapping[int, Any] = field(default_factory=dict)
    controls: Sequence[Json] = ()


def drift_of(view: View, question: Question, now: str) -> Json | None:
    """Return None where no key of the policy has declared or recorded anything."""
    is_watched = any(catalog_needs(view, question.policy.trusts))
    return detect(view, question, now).json if is_watched else None


def _in_order(document: Json | None) -> Any:
    """A dossier's bytes must not depend on how its maker's files list their members."""
    return parse(canon(document).decode())


class Study:
    """The verdict comes first. It tells which campaigns and originals the rest will need."""

    def __init__(self, view: View, question: Question, verdict: Verdict) -> None:
        self._view, self._question, self._verdict = view, question, verdict
        self._manifest = question.subject.resolve(view, question.policy)
        self._past = Past(view, self._manifest, question.policy)
        self._subject = verdict.report["subjectDigest"]
        accepted = set(verdict.report["acceptedEvidenceDigests"])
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
    def scenario_evaluator(self) -> Json | None:
        named = self._verdict.json["evaluatorDigest"]
        read = document_stream(named) in self._view.streams
        return find_document(self._view, named, SCENARIO_EVALUATOR) if read else None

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
        inputs = self._inputs()
        support, unreadable = self._support(inputs["profile"], at_hand)
        return Result(
            {
                **stamp(DOSSIER_RESULT, self._view),
                **{name: verdict[name] for name in _FROM_THE_VERDICT},
                "witnesses": verdict.get("witnesses"),
                "manifest": _in_order(self._manifest),
                "policy": _in_order(question.policy.document),
                "profile": _in_order(question.profile),
                "dossier": dossier_of_report(inputs, self._verdict.report, support),
                "originals": [self._original(name, at_hand) for name in self.originals],
                "unreadableOriginal": unreadable,
                "attempts": self._past.attempts(),
                "incidents": self._past.incidents(verdict["at"]),
                "setAside": dict(self._past.set_aside),
                "laterManifests": list(map(self._past.about, later)),
                "drift": drift and {name: drift[name] for name in _FROM_DETECTION},
                "campaigns": at_hand.campaigns and self._campaigns(at_hand.campaigns),
                "disclosures": at_hand.assessors
                and disclosures(at_hand.assessors, question.policy),
            }
        )

    def _scored(self) -> list[tuple[str, str]]:
        """Return the newest campaigns with their subjects, and always that of the assessed run."""
        planned = sorted(self._past.planned, key=lambda pair: pair[0].plan.seq)
        pairs = list(dict.fromkeys((campaign.id, attempt.subject) for campaign, attempt in planned))
        assessed = self._selected and (self._selected[0].id, self._subject)
        newest = pairs[-SCORED_CAMPAIGNS:]
        return [pair for pair in pairs if pair in newest or pair == assessed]

    def _campaigns(self, view: View) -> Json:
        items, conflicts = [], []
        if self._selected:
            account = Account.of(view, self._selected[0].id)
            attempt = account.attempt(self._selected[1].id)
            items = list(item_results(account, attempt))
            conflicts = [
                {"seq": conflict.event.seq, "problem": conflict.problem}
                for conflict in account.contradictions(attempt)
            ]
        return {
            "scores": [campaign_score(view, *pair) for pair in self._scored()],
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
        """Return it with the reason, if any, that the stored run could not be used."""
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

    def _original(self, name: str, at_hand: AtHand) -> Json:
        erasures = self._view.events(subject_stream(self._subject), ERASURE)
        erased = [event.seq for event in erasures if event.payload["original"] == name]
        return {
            "digest": name,
            "held": name in at_hand.originals,
            "erasedAt": min(erased, default=None),
        }
