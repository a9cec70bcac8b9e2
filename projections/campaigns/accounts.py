"""One campaign as a view shows it: its attempts, their item results and its documents."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import chain
from typing import TypeVar

from ...ledger.format.errors import RefusedError
from ...ledger.log.events import Event
from ...ledger.log.views import Needs, View
from ...ledger.proofs.streams import campaign_stream, subject_stream
from ...ledger.records.campaign import ITEMS, PLAN, ItemResults, Plan, ReportedItem, subjects_of
from ...ledger.records.kya import KYA_POLICY, PROFILE, RECEIPT, CheckOutcome, Manifest, Profile
from ...ledger.records.policy import LEDGER_POLICY
from ...ledger.records.result_tables import RESULT_TABLE, ResultTable
from ..evidence.documents import documents_named_by, find_document, find_manifest
from ..evidence.policy import Policy
from .attempts import Attempt, Campaign, Conflict, fold
from .evaluators import PassRateEvaluator
from .items import ItemSlot, execution_mark, population_digest, slots_digest, tally, tally_outcomes
from .tables import items_in, judged_counts, slots_in

RESULT_RECORDS = (ITEMS, RESULT_TABLE)

_Document = TypeVar("_Document")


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
    # Each ending's contradictions, once they are known. Accounts at one head may share it.
    judged: dict[Event, list[Conflict]] = field(default_factory=dict)

    @classmethod
    def of(cls, view: View, campaign_id: str) -> "Account":
        plan, events = require_plan(view, campaign_id), view.events(campaign_stream(campaign_id))
        receipts = (
            receipt
            for subject in subjects_of(plan.payload)
            for receipt in view.events(subject_stream(subject), RECEIPT)
        )
        campaigns, conflicts = fold(events, receipts)
        chunks: dict[str, Event] = {
            event.record_digest: event for event in events if event.type in RESULT_RECORDS
        }
        return cls(view, campaigns[campaign_id], conflicts, chunks)

    @classmethod
    def within(cls, view: View, campaign: Campaign) -> "Account":
        """For a campaign that was followed through one subject's stream, and not its own."""
        chunks = view.events(campaign_stream(campaign.id), *RESULT_RECORDS)
        return cls(view, campaign, [], {chunk.record_digest: chunk for chunk in chunks})

    @property
    def plan(self) -> Plan:
        return self.campaign.plan.payload

    @cached_property
    def evaluator(self) -> PassRateEvaluator | None:
        """None unless the campaign is for logs."""
        return PassRateEvaluator.find(self.view, self.campaign.plan.payload["evaluatorDigest"])

    def attempt(self, name: str) -> Attempt:
        attempts = self.campaign.attempts
        if name not in attempts:
            raise RefusedError(f"the plan has no attempt {name}; its first is {min(attempts)}")
        return attempts[name]

    def manifest(self, subject: str) -> Manifest:
        return _required(find_manifest(self.view, subject), "manifest", subject)

    def profile(self) -> Profile:
        wanted = self.plan["profileDigest"]
        return _required(find_document(self.view, wanted, PROFILE), "profile", wanted)

    def policy(self) -> Policy:
        wanted = self.plan["policyDigest"]
        found = find_document(self.view, wanted, KYA_POLICY, LEDGER_POLICY)
        return Policy(_required(found, "policy", wanted))

    def chunks(self, attempt: Attempt) -> list[Event]:
        """Return the records of item results that the ending lists, as far as they are its own."""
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

    def tables(self, attempt: Attempt) -> list[ResultTable]:
        return [chunk.payload for chunk in self.chunks(attempt) if chunk.type == RESULT_TABLE]

    def item_lists(self, attempt: Attempt) -> list[ItemResults]:
        return [chunk.payload for chunk in self.chunks(attempt) if chunk.type == ITEMS]

    def items(self, attempt: Attempt) -> dict[str, list[ReportedItem]]:
        """Return the item results that an attempt's receipts judge, by the id of their check."""
        by_check = self.listed_items(attempt)
        if any(chunk.type == RESULT_TABLE for chunk in self._chunks.values()):
            # A table holds only marks, and its retry may have copied from a list.
            by_check = {check: list(map(_marked, items)) for check, items in by_check.items()}
        for table in self.tables(attempt):
            if check := table["checkId"]:
                least = self._pass_score(check)
                by_check.setdefault(check, []).extend(i.reported(least) for i in items_in(table))
        return by_check

    def item_counts(self, attempt: Attempt) -> Counter[str]:
        """Count what `items` returns by outcome, without building it."""
        listed = (
            item["outcome"] for items in self.listed_items(attempt).values() for item in items
        )
        counts = Counter[str](listed)
        for table in self.tables(attempt):
            if check := table["checkId"]:
                counts += judged_counts(table, self._pass_score(check))
        return counts

    def listed_items(self, attempt: Attempt) -> dict[str, list[ReportedItem]]:
        """Return those that are not in tables, exactly as they were signed."""
        by_check: dict[str, list[ReportedItem]] = {}
        for listing in self.item_lists(attempt):
            for item in listing["items"]:
                by_check.setdefault(listing["checkId"] or item["id"], []).append(item)
        return by_check

    def contradictions(self, attempt: Attempt) -> Iterator[Conflict]:
        """Judge an ended attempt's item results again, and yield where its receipts disagree."""
        if not attempt.ending:
            return iter(())
        if attempt.ending not in self.judged:
            self.judged[attempt.ending] = list(self._contradictions(attempt, attempt.ending))
        return iter(self.judged[attempt.ending])

    def _contradictions(self, attempt: Attempt, ending: Event) -> Iterator[Conflict]:
        if len(self.chunks(attempt)) != len(ending.payload["items"]):
            yield Conflict(ending, "it lists item results that are absent or not its own")
            return
        tables, evaluator = self.tables(attempt), self.evaluator
        if tables and (problem := self._why_not_one_run(attempt, tables)):
            yield Conflict(ending, problem)
            return
        if not evaluator:
            return
        listed, completed = self.listed_items(attempt), attempt.state == "completed"
        for receipt in attempt.receipts:
            check = receipt.payload["checkId"]
            if tables:
                judged = self._outcome_of(evaluator, check, tables, completed=completed)
            else:
                items = listed.get(check, [])
                population = population_digest(items)
                judged = evaluator.outcome(check, population, tally(items), completed=completed)
            if receipt.payload["outcome"] != judged:
                yield Conflict(receipt, f"its item results do not give this outcome for {check}")

    def _pass_score(self, check: str) -> Fraction | None:
        rule = self.evaluator.score_rules.get(check) if self.evaluator else None
        return rule.pass_score if rule else None

    def _outcome_of(
        self,
        evaluator: PassRateEvaluator,
        check: str,
        tables: Sequence[ResultTable],
        *,
        completed: bool,
    ) -> CheckOutcome:
        own, least = [each for each in tables if each["checkId"] == check], self._pass_score(check)
        counts = tally_outcomes(sum((judged_counts(each, least) for each in own), Counter[str]()))
        population = slots_digest(chain.from_iterable(map(slots_in, own)))
        return evaluator.outcome_of_scores(check, population, counts, completed=completed)

    def _why_not_one_run(self, attempt: Attempt, tables: Sequence[ResultTable]) -> str | None:
        """A plan fixes only the items of its checks, so every other scorer must have the same."""
        if not self.evaluator or self.item_lists(attempt):
            return "its result tables stand beside other item results, or under no log's evaluator"
        rules = self.evaluator.score_rules
        for table in tables:
            check = table["checkId"]
            if check and (check not in rules or rules[check].scorer != table["scorer"]):
                return f"its results for {check} are not of the scorer that the plan names"
        if all(table["checkId"] for table in tables):
            return None
        slots: dict[str | None, list[ItemSlot]] = {}
        for table in tables:
            slots.setdefault(table["scorer"], []).extend(slots_in(table))
        first, *others = map(sorted, slots.values())
        is_tied = any(table["checkId"] for table in tables) and all(o == first for o in others)
        return None if is_tied else "its scorers do not all have the items that its checks have"


def _marked(item: ReportedItem) -> ReportedItem:
    return {**item, "execution": execution_mark(item["execution"])} if "execution" in item else item


def _required(document: _Document | None, kind: str, digest: str) -> _Document:
    if document is None:
        raise RefusedError(f"the ledger lacks the plan's {kind} {digest}; add it with `kya append`")
    return document
