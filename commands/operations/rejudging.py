"""An auditor's second opinion: judge a campaign's stored answers or logs again."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from ...ledger.format.errors import RefusedError, UpgradeNeededError
from ...ledger.ledger import Ledger
from ...ledger.records.filing import untyped
from ...ledger.records.scenarios import ScenarioEvaluator
from ...projections.answers.scores.campaign import score_needs
from ...projections.campaigns.accounts import Account
from ...projections.campaigns.attempts import Attempt
from ...projections.campaigns.holdouts.history import find_holdout
from ...projections.campaigns.rereading import LOG_FINDINGS
from ...projections.campaigns.scenarios import replay
from ...projections.campaigns.scenarios.evaluator import restored
from ...projections.campaigns.scenarios.replay import (
    CONTRADICTED,
    FINDINGS,
    NO_ORIGINAL,
    REPLAYED,
    Rejudged,
)
from ...projections.campaigns.scenarios.stored import MAX_STORED_BYTES, decode_run
from ...projections.campaigns.summary_forms import RejudgedLogsJson, RejudgedReceipt
from ...projections.evidence.results import Result, stamp
from ..support.arguments import File, as_digest
from ..support.numbered_rules import rules_at
from .campaigns.holdouts import Shown, shown_cases
from .campaigns.suites import evaluator_document
from .rereading import reread_campaign

REJUDGE_RESULT = "kya-ledger.rejudge-result/v1"


def rejudge(
    ledger: Ledger,
    campaign: str,
    *,
    head: str | None = None,
    pin: File | None = None,
    rules: int | None = None,
) -> Result:
    """Hold every receipt and item result of a campaign to its stored answer, or to its log."""
    campaign = as_digest(campaign, "campaign")
    chosen = rules_at(head, rules)
    view = ledger.view(score_needs(campaign), head=head, pin=pin)
    account = Account.of(view, campaign)
    if account.evaluator:
        return Result({**stamp(REJUDGE_RESULT, view, chosen), **_of_logs(ledger, account)})
    document = evaluator_document(account)
    holdout = document["holdoutCommitment"] and find_holdout(view, document["holdoutCommitment"])
    shown = shown_cases(ledger, holdout) if holdout else Shown({}, [], 0)
    receipts = [
        {
            "attempt": attempt.id,
            "check": found.receipt["checkId"],
            "outcome": found.receipt["outcome"],
            "finding": found.finding,
            "detail": found.detail,
            "reasons": found.observation and found.observation["reasons"],
        }
        for attempt in account.campaign.attempts.values()
        for found in _of_attempt(ledger, account, attempt, document, shown.cases)
    ]
    counts = Counter(receipt["finding"] for receipt in receipts)
    return Result(
        {
            **stamp(REJUDGE_RESULT, view, chosen),
            "campaign": campaign,
            "allReplayed": counts.keys() == {REPLAYED} and not shown.false,
            "counts": {finding: counts[finding] for finding in FINDINGS},
            "falseReveals": shown.false,
            "receipts": receipts,
        }
    )


def _of_logs(ledger: Ledger, account: Account) -> RejudgedLogsJson:
    logs = reread_campaign(ledger, account)
    receipts: list[RejudgedReceipt] = [
        {
            "attempt": log["attempt"],
            "check": receipt.payload["checkId"],
            "outcome": receipt.payload["outcome"],
            "finding": log["finding"],
            "detail": log["detail"],
            "reasons": None,
        }
        for log in logs
        for receipt in account.attempt(log["attempt"]).receipts
    ]
    counts = Counter(receipt["finding"] for receipt in receipts)
    return {
        "campaign": account.campaign.id,
        "allReplayed": {log["finding"] for log in logs} == {REPLAYED},
        "counts": {finding: counts[finding] for finding in (*FINDINGS, *LOG_FINDINGS)},
        "falseReveals": [],
        "receipts": receipts,
        "logs": logs,
    }


def _of_attempt(
    ledger: Ledger,
    account: Account,
    attempt: Attempt,
    document: ScenarioEvaluator,
    revealed: Mapping[int, Any],
) -> Iterator[Rejudged]:
    receipts = [untyped(receipt.payload) for receipt in attempt.receipts]
    originals = attempt.ending.payload["originals"] if attempt.ending else []
    if not originals or originals[0] not in ledger.originals:
        yield from (Rejudged(receipt, NO_ORIGINAL) for receipt in receipts)
        return
    manifest, profile = untyped(account.manifest(attempt.subject)), untyped(account.profile())
    try:
        with ledger.originals.open(originals[0]) as file:
            stored = decode_run(file.read(MAX_STORED_BYTES + 1))
        evaluator = restored(untyped(document), profile, stored.suite, revealed)
    except UpgradeNeededError:
        raise
    except RefusedError as error:
        yield from (Rejudged(receipt, CONTRADICTED, str(error)) for receipt in receipts)
        return
    items = account.items(attempt)
    for found in replay.rejudge(evaluator, manifest, receipts, stored.observations):
        signed = items.get(found.receipt["checkId"], [])
        yield replay.held_to_items(evaluator, manifest, found, signed)
