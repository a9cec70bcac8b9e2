"""A campaign's evidence as a `kya.score-card/v1`, or the reasons why it cannot be one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from ....ledger.format.canonical import Json, digest
from ....ledger.records.campaign import ReportedItem
from ....ledger.records.filing import untyped
from ....ledger.records.kya import OUTCOMES, EvidenceSource
from ....ledger.records.scenarios import ScenarioEvaluator
from ...campaigns.accounts import Account
from ...campaigns.holdouts.history import find_holdout, why_not_held_out
from ...campaigns.scenarios.evaluator import Evaluator
from ...kya.cards.card import CardTooLargeError, build_card
from ...kya.cards.inputs import CARD_ID, HARD_FLOOR, MAX_ITEMS, MAX_RUNS, floor_misses
from .evidence import Delivered, Evidence

RESAMPLES = 2000


def card_id(name: str) -> str:
    """Return the name if a card can hold it, or else a readable stand-in that only it maps to."""
    if CARD_ID.matches(name):
        return name
    readable = re.sub("[^A-Za-z0-9.:-]+", "_", name).lstrip("_.:-")[:100]
    return f"{readable or 'id'}.{digest(name)[:16]}"


@dataclass(frozen=True)
class CampaignCard:
    """`suite` is the plan's evaluator document, if it runs scenarios. No other has a holdout."""

    account: Account
    subject: str
    evidence: Evidence
    suite: ScenarioEvaluator | None
    sources: list[EvidenceSource]

    def build(self, *, in_doubt: bool) -> tuple[Json | None, dict[str, str]]:
        """Return the card, or None and a sentence for the code of each obstacle."""
        obstacles = dict(self._obstacles())
        if in_doubt:
            obstacles["CAMPAIGN_IN_DOUBT"] = "a doubt covers the whole campaign"
        if obstacles or not self.suite:
            return None, obstacles
        try:
            return build_card(self._manifest(self.suite), self._runs()), {}
        except CardTooLargeError as error:
            return None, {"TOO_LARGE": str(error)}

    @cached_property
    def _commitment(self) -> str | None:
        return self.suite["holdoutCommitment"] if self.suite else None

    @cached_property
    def _held_out(self) -> set[str]:
        """The evaluator says which checks are held out. An item's own flag is only a claim."""
        if not self.suite:
            return set()
        evaluator = Evaluator(
            untyped(self.suite), untyped(self.account.profile()), suite={}, scenarios={}
        )
        return set(filter(evaluator.is_held_out, self.evidence.population.slots))

    def _obstacles(self) -> Iterator[tuple[str, str]]:
        population = self.evidence.population
        slots = [slot for check in population.slots.values() for slot in check]
        items = len({name for name, _ in slots}) + sum(population.unlisted.values())
        repeats = len(self.evidence.attempts) * max(1, len({epoch for _, epoch in slots}))
        yield from floor_misses(
            HARD_FLOOR,
            items=items,
            repeats=repeats,
            held_out=len(self._held_out),
            committed=self._commitment is not None,
        ).items()
        if items > MAX_ITEMS or repeats > MAX_RUNS:
            most = f"{MAX_ITEMS} items and {MAX_RUNS} repeats"
            yield "TOO_LARGE", f"a card holds {most}, and this has {items} and {repeats}"
        if copies := len(self.evidence.copies):
            yield "RESULTS_COPIED", f"{copies} result(s) are copies, and a card's are all repeats"
        if self._commitment and (problem := self._why_not_held_out(self._commitment)):
            yield "HOLDOUT_NOT_HELD_OUT", problem

    def _why_not_held_out(self, commitment: str) -> str | None:
        view, planned_at = self.account.view, self.account.campaign.plan.seq
        attempts = self.evidence.attempts
        if any(map(self.account.campaign.is_after_the_fact, attempts)):
            return "a run began before its plan, so the holdout cannot be shown to precede it"
        results_at = [each.ending.seq for each in attempts if each.ending and each.receipts]
        problem = why_not_held_out(view, commitment, planned_at, max(results_at, default=0))
        holdout = find_holdout(view, commitment)
        if holdout and (cases := holdout.commitment["caseCount"]) != len(self._held_out):
            return f"{cases} cases were committed, but the profile has {len(self._held_out)}"
        return problem

    def _manifest(self, suite: ScenarioEvaluator) -> Json:
        agent = self.account.manifest(self.subject)["agent"]
        return {
            "subject": _versioned(agent["id"], agent["version"], self.subject),
            "suite": _versioned(
                suite["suiteId"], suite["suiteVersion"], suite["scenarioSetDigest"]
            ),
            "evaluatorDigest": self.account.plan["evaluatorDigest"],
            "judge": None,
            "holdoutCommitment": self._commitment,
            # A card travels alone, so it must say for itself when it shows a fixture.
            "environment": {
                "runtime": f"kya-ledger; sources: {', '.join(self.sources) or 'none'}",
                "offlineDeclared": False,
            },
            # Fixed by the plan, so nobody can pick a seed after seeing the results.
            "bootstrap": {"seed": self.account.campaign.id, "resamples": RESAMPLES},
        }

    def _runs(self) -> list[Json]:
        """Under a scenario evaluator each attempt is one run, and each check one item."""
        delivered = {(result.attempt, result.check): result for result in self.evidence.delivered}
        return [
            {
                "runId": card_id(attempt.id),
                "items": [
                    self._item(check, delivered.get((attempt.id, check)))
                    for check in self.evidence.population.slots
                ],
            }
            for attempt in self.evidence.attempts
        ]

    def _item(self, check: str, result: Delivered | None) -> Json:
        """A card has no word for missing or withheld, and none for an unknown duration."""
        signed: ReportedItem = (
            result.item if result else {"id": check, "epoch": 1, "outcome": "missing"}
        )
        return {
            "id": card_id(check),
            "outcome": result.outcome if result and result.outcome in OUTCOMES else "error",
            "heldOut": check in self._held_out,
            "durationMs": signed.get("durationMs", 0),
            "costUsd": signed.get("costUsd"),
            "canaryExposed": signed.get("canaryExposed", False),
        }


def _versioned(name: str, version: str, content: str) -> Json:
    return {"id": card_id(name), "version": card_id(version), "digest": content}
