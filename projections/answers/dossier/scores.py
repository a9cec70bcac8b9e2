"""What only a campaign's own stream holds: item results, and the scores and costs they give."""

from collections.abc import Iterator
from itertools import chain

from ....ledger.format.errors import RefusedError, UpgradeNeededError
from ....ledger.log.views import View
from ...campaigns.accounts import Account
from ...campaigns.attempts import Attempt
from ...campaigns.items import tally
from ...campaigns.pass_rate import PassRateJson
from ...evidence.rules import NEWEST, Rules
from ..scores.campaign import score_campaign
from .findings import summed_cost, summed_time
from .forms import CampaignOfSubject, ItemsOfCheck, ScoredCampaign, UnscoredCampaign

_UNPASSED_LISTED = 10


def campaign_score(
    view: View, campaign_id: str, subject: str, rules: Rules = NEWEST
) -> ScoredCampaign | UnscoredCampaign:
    """One campaign that cannot be scored must not hide the rest, so its problem is listed."""
    account = Account.of(view, campaign_id)
    about: CampaignOfSubject = {
        "campaign": campaign_id,
        "name": account.plan["name"],
        "subject": subject,
    }
    try:
        scored = score_campaign(view, campaign_id, subject, rules)
    except UpgradeNeededError:
        raise
    except RefusedError as error:
        return {**about, "problem": str(error)}
    result, card = scored.members, scored.card
    rate: PassRateJson = card["results"]["headline"] if card else result["passRate"]
    attempts = [entry for entry in account.campaign.attempts.values() if entry.subject == subject]
    items = [item for entry in attempts for item in chain(*account.items(entry).values())]
    planned = max(result["counts"]["planned"], len(items))
    return {
        **about,
        "problem": None,
        "at": account.plan["createdAt"],
        "version": result["agent"]["version"],
        "closed": scored.closed,
        "sources": result["sources"],
        "counts": result["counts"],
        "doubts": result["doubts"],
        "score": rate["score"],
        "ci95": rate["ci95"],
        "items": rate["items"],
        "method": "card-bootstrap" if card else rate["method"],
        "cost": summed_cost([item["costUsd"] for item in items if "costUsd" in item], planned),
        "duration": summed_time([i["durationMs"] for i in items if "durationMs" in i], planned),
    }


def item_results(account: Account, attempt: Attempt) -> Iterator[ItemsOfCheck]:
    """Yield the counts behind each check that is made of items, with the first that fell short."""
    for check, items in account.items(attempt).items():
        if [item["id"] for item in items] != [check]:
            unpassed = dict.fromkeys(item["id"] for item in items if item["outcome"] != "pass")
            yield {
                "checkId": check,
                "counts": tally(items),
                "firstUnpassed": list(unpassed)[:_UNPASSED_LISTED],
            }
