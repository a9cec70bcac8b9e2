"""An auditor's second opinion: judge a campaign's stored observations again."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from ...ledger.canonical import Json
from ...ledger.errors import RefusedError, UpgradeNeededError
from ...ledger.ledger import Ledger
from ...projections.campaigns.accounts import Account
from ...projections.campaigns.attempts import Attempt
from ...projections.cards.campaign import score_needs
from ...projections.holdouts.history import find_holdout
from ...projections.results import Result, stamp
from ...projections.scenarios import replay
from ...projections.scenarios.evaluator import restored
from ...projections.scenarios.replay import CONTRADICTED, FINDINGS, NO_ORIGINAL, REPLAYED, Rejudged
from ...projections.scenarios.stored import MAX_STORED_BYTES, decode_run
from ..arguments import File, as_digest
from ..evaluations.holdouts import Shown, shown_cases
from ..evaluations.suites import evaluator_document

REJUDGE_RESULT = "kya-ledger.rejudge-result/v1"


def rejudge(
    ledger: Ledger, campaign: str, *, head: str | None = None, pin: File | None = None
) -> Result:
    """Hold every receipt and item result of a campaign to the observation that it names."""
    campaign = as_digest(campaign, "campaign")
    view = ledger.view(score_needs(campaign), head=head, pin=pin)
    account = Account.of(view, campaign)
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
            **stamp(REJUDGE_RESULT, view),
            "campaign": campaign,
            "allReplayed": counts.keys() == {REPLAYED} and not shown.false,
            "counts": {finding: counts[finding] for finding in FINDINGS},
            "falseReveals": shown.false,
            "receipts": receipts,
        }
    )


def _of_attempt(
    ledger: Ledger, account: Account, attempt: Attempt, document: Json, revealed: Mapping[int, Any]
) -> Iterator[Rejudged]:
    receipts = [receipt.payload for receipt in attempt.receipts]
    originals = attempt.ending.payload["originals"] if attempt.ending else []
    if not originals or originals[0] not in ledger.originals:
        yield from (Rejudged(receipt, NO_ORIGINAL) for receipt in receipts)
        return
    manifest, profile = account.manifest(attempt.subject), account.profile()
    try:
        with ledger.originals.open(originals[0]) as file:
            stored = decode_run(file.read(MAX_STORED_BYTES + 1))
        evaluator = restored(document, profile, stored.suite, revealed)
    except UpgradeNeededError:
        raise
    except RefusedError as error:
        yield from (Rejudged(receipt, CONTRADICTED, str(error)) for receipt in receipts)
        return
    items = account.items(attempt)
    for found in replay.rejudge(evaluator, manifest, receipts, stored.observations):
        signed = items.get(found.receipt["checkId"], [])
        yield replay.held_to_items(evaluator, manifest, found, signed)
