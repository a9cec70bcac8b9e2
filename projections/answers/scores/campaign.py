"""One subject's score in a campaign at a head: always a pass rate, and a card if it can be one."""

from collections import Counter
from collections.abc import Iterator
from typing import cast

from ....ledger.format.canonical import Json
from ....ledger.format.errors import RefusedError
from ....ledger.log.views import Needs, View
from ....ledger.proofs.streams import document_stream
from ....ledger.records.campaign import PASS_RATE_EVALUATORS, subjects_of
from ....ledger.records.filing import untyped
from ....ledger.records.scenarios import SCENARIO_EVALUATOR
from ...campaigns.accounts import Account
from ...campaigns.pass_rate import pass_rate
from ...campaigns.summary import WasAnnounced, announced_in, is_late, summary_needs
from ...evidence.documents import find_document
from ...evidence.results import Result, stamp
from ...evidence.rules import Rules
from ...kya.cards.card import compare_valid_cards, difference, incomparable
from .campaign_card import CampaignCard
from .doubts import ScoreDoubts
from .evidence import Evidence
from .forms import (
    AttemptCounts,
    CheckCounts,
    MeasuredJson,
    ResultCounts,
    ScoreBody,
    ScoreDifference,
    ScoreJson,
)
from .population import Population

SCORE_RESULT = "kya-ledger.score-result/v1"


class Scored(Result):
    """The score of one subject in one campaign."""

    @property
    def members(self) -> ScoreJson:
        """`json` with its types."""
        return cast(ScoreJson, self.json)

    @property
    def card(self) -> Json | None:
        """KYA's own `kya.score-card/v1`. Where there is none, `json["noCard"]` says why."""
        return self.members["card"]

    @property
    def closed(self) -> bool:
        """Whether every attempt has ended. Until then the score can still rise."""
        return not self.members["attempts"]["unaccounted"]


def score_needs(campaign_id: str) -> Needs:
    """Ask for the campaign, and for the stream of its holdout's commitment and reveals."""
    of_campaign = summary_needs(campaign_id)

    def needs(view: View) -> Iterator[str]:
        yield from of_campaign(view)
        for event in view.all_events():
            if event.type == SCENARIO_EVALUATOR and event.claimed["holdoutCommitment"]:
                yield document_stream(event.claimed["holdoutCommitment"])

    return needs


def score_campaign(view: View, campaign_id: str, subject: str, rules: Rules) -> Scored:
    account = Account.of(view, campaign_id)
    plan = account.plan
    if subject not in subjects_of(plan):
        raise RefusedError(f"the campaign {campaign_id} has no attempt for the subject {subject}")
    attempts = {
        key: each for key, each in account.campaign.attempts.items() if each.subject == subject
    }
    suite = find_document(view, plan["evaluatorDigest"], SCENARIO_EVALUATOR)
    evaluator = suite or find_document(view, plan["evaluatorDigest"], *PASS_RATE_EVALUATORS)
    doubter = ScoreDoubts(account)
    doubter.check_readable()
    doubts = doubter.about(subject, attempts, suite["holdoutCommitment"] if suite else None)
    reports = {name: account.items(attempt) for name, attempt in attempts.items()}
    population = Population.of(account.profile(), evaluator, list(reports.values()))
    evidence = Evidence(population, list(attempts.values()), reports, doubts)
    receipts = [receipt for attempt in attempts.values() for receipt in attempt.receipts]
    sources = sorted({receipt.payload["source"] for receipt in receipts})
    card, obstacles = CampaignCard(account, subject, evidence, suite, sources).build(
        in_doubt=any(doubt.attempt is None for doubt in doubts)
    )
    body: ScoreBody = {
        "campaign": campaign_id,
        "name": plan["name"],
        "subject": subject,
        "agent": account.manifest(subject)["agent"],
        "profileDigest": plan["profileDigest"],
        "evaluatorDigest": plan["evaluatorDigest"],
        "policyDigest": plan["policyDigest"],
        "signers": sorted({receipt.key_id for receipt in receipts}),
        "sources": sources,
        "attempts": _attempts(account, evidence, announced_in(view, rules)),
        **_measured(evidence),
        "doubts": [doubt.to_json() for doubt in doubts],
        "noCard": [{"code": code, "detail": detail} for code, detail in obstacles.items()],
        "card": card,
    }
    return Scored({**stamp(SCORE_RESULT, view, rules), **body})


def _attempts(account: Account, evidence: Evidence, was_announced: WasAnnounced) -> AttemptCounts:
    attempts = evidence.attempts
    states = Counter(attempt.state for attempt in attempts)
    return {
        "planned": len(attempts),
        "completed": states["completed"],
        "errored": states["errored"],
        "abandoned": states["abandoned"],
        "unaccounted": states["planned"] + states["started"],
        "retries": sum(attempt.retry_of is not None for attempt in attempts),
        "afterTheFact": sum(is_late(account, each, was_announced) for each in attempts),
    }


def _measured(evidence: Evidence) -> MeasuredJson:
    by_check = evidence.counts()
    counts: ResultCounts = {}
    for each in by_check.values():
        counts |= {name: counts.get(name, 0) + number for name, number in each.items()}
    items = [result.item for result in evidence.delivered]
    every = [*items, *(copy.item for copy in evidence.copies)]
    return {
        "counts": counts,
        "passRate": pass_rate(counts["pass"], evidence.results_per_item()),
        "checks": [cast(CheckCounts, {"id": check} | each) for check, each in by_check.items()],
        "itemSetDigest": evidence.population.digest(),
        "notes": {
            "copied": len(evidence.copies),
            "edited": sum(item.get("edited", False) for item in every),
            "afterEarlierErrors": sum("earlierErrors" in item for item in items),
            "canaryExposures": sum(item.get("canaryExposed", False) for item in items),
            "unknownDurations": counts["planned"] - sum("durationMs" in item for item in items),
        },
    }


def compare_scores(left: Scored, right: Scored) -> ScoreDifference:
    """Compare two recomputed scores: by their cards if both have one, else by their pass rates."""
    ours, theirs = left.members, right.members
    applies = {
        "evaluator-digest-differs": ours["evaluatorDigest"] != theirs["evaluatorDigest"],
        "profile-digest-differs": ours["profileDigest"] != theirs["profileDigest"],
        "item-set-differs": ours["itemSetDigest"] != theirs["itemSetDigest"],
        "evidence-source-differs": ours["sources"] != theirs["sources"],
        "population-incomplete": any(
            side["counts"]["missing"] or side["counts"]["withheld"] for side in (ours, theirs)
        ),
    }
    if reasons := [reason for reason in applies if applies[reason]]:
        return {**incomparable(reasons), "method": None}
    if left.card and right.card:
        return {**compare_valid_cards(left.card, right.card), "method": "card-bootstrap"}
    return {
        **difference(untyped(ours["passRate"]), untyped(theirs["passRate"])),
        "method": ours["passRate"]["method"],
    }
