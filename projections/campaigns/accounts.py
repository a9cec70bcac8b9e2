"""One campaign as a view shows it: its attempts, their item results and its documents."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from ...ledger.canonical import Json
from ...ledger.errors import RefusedError
from ...ledger.events import Event
from ...ledger.records.campaign import ITEMS, PASS_RATE_EVALUATOR, PLAN, subjects_of
from ...ledger.records.kya import KYA_POLICY, PROFILE, RECEIPT
from ...ledger.records.policy import LEDGER_POLICY
from ...ledger.streams import campaign_stream, subject_stream
from ...ledger.views import Needs, View
from ..documents import documents_named_by, find_document, find_manifest
from ..policy import Policy
from .attempts import Attempt, Campaign, Conflict, fold
from .items import population_digest, rated_outcome, tally


def campaign_needs(campaign_id: str) -> Needs:
    """Ask for the campaign's stream, its subjects' and those of the plan's documents."""
    stream = campaign_stream(campaign_id)

    def needs(view: View) -> Iterator[str]:
        yield stream
        for plan in view.events(stream, PLAN) if stream in view.streams else ():
            yield from map(subject_stream, subjects_of(plan.claimed))
            yield from documents_named_by([plan])

    return needs


def require_plan(view: View, campaign_id: str) -> Event:
    for plan in view.events(campaign_stream(campaign_id), PLAN):
        return plan
    raise RefusedError(
        f"there is no campaign {campaign_id} at this head; `kya campaign list` shows all"
    )


@dataclass(frozen=True)
class Account:
    """`conflicts` holds the steps that broke a rule, whoever signed them."""

    view: View
    campaign: Campaign
    conflicts: list[Conflict]
    _chunks: dict[str, Event]

    @classmethod
    def of(cls, view: View, campaign_id: str) -> "Account":
        plan, events = require_plan(view, campaign_id), view.events(campaign_stream(campaign_id))
        receipts = (
            receipt
            for subject in subjects_of(plan.payload)
            for receipt in view.events(subject_stream(subject), RECEIPT)
        )
        campaigns, conflicts = fold(events, receipts)
        chunks = {event.record_digest: event for event in events if event.type == ITEMS}
        return cls(view, campaigns[campaign_id], conflicts, chunks)

    @property
    def plan(self) -> Json:
        return self.campaign.plan.payload

    def attempt(self, name: str) -> Attempt:
        attempts = self.campaign.attempts
        if name not in attempts:
            raise RefusedError(f"the plan has no attempt {name}; its first is {min(attempts)}")
        return attempts[name]

    def manifest(self, subject: str) -> Json:
        return _required(find_manifest(self.view, subject), "manifest", subject)

    def profile(self) -> Json:
        wanted = self.plan["profileDigest"]
        return _required(find_document(self.view, wanted, PROFILE), "profile", wanted)

    def policy(self) -> Policy:
        wanted = self.plan["policyDigest"]
        found = find_document(self.view, wanted, KYA_POLICY, LEDGER_POLICY)
        return Policy(_required(found, "policy", wanted))

    def chunks(self, attempt: Attempt) -> list[Event]:
        """Return the item results that the ending lists, as far as they are its own."""
        ending = attempt.ending
        if not ending:
            return []
        found = (self._chunks.get(name) for name in ending.payload["items"])
        return [
            chunk
            for chunk in found
            if chunk
            and chunk.seq < ending.seq
            and (chunk.key_id, chunk.payload["attemptId"]) == (ending.key_id, attempt.id)
        ]

    def items(self, attempt: Attempt) -> dict[str, list[Json]]:
        """Return an attempt's item results by the id of their check."""
        by_check: dict[str, list[Json]] = {}
        for chunk in self.chunks(attempt):
            for item in chunk.payload["items"]:
                by_check.setdefault(chunk.payload["checkId"] or item["id"], []).append(item)
        return by_check

    def contradictions(self, attempt: Attempt) -> Iterator[Conflict]:
        """Judge an ended attempt's item results again, and yield where its receipts disagree."""
        if not attempt.ending:
            return
        if len(self.chunks(attempt)) != len(attempt.ending.payload["items"]):
            yield Conflict(attempt.ending, "it lists item results that are absent or not its own")
            return
        evaluator = find_document(self.view, self.plan["evaluatorDigest"], PASS_RATE_EVALUATOR)
        if not evaluator:
            return
        items = self.items(attempt)
        for receipt in attempt.receipts:
            check = receipt.payload["checkId"]
            if receipt.payload["outcome"] != _rejudged(evaluator, check, items):
                yield Conflict(receipt, f"its item results do not give this outcome for {check}")


def _rejudged(evaluator: Json, check_id: str, items: dict[str, list[Json]]) -> str:
    planned = {check["id"]: check["itemsDigest"] for check in evaluator["checks"]}
    found = items.get(check_id, [])
    if population_digest(found) != planned.get(check_id):
        return "error"
    return rated_outcome(tally(found), Fraction(evaluator["passRate"]))


def _required(document: Json | None, kind: str, digest: str) -> Json:
    if document is None:
        raise RefusedError(f"the ledger lacks the plan's {kind} {digest}; add it with `kya append`")
    return document
