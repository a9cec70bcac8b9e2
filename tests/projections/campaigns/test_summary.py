"""What a campaign's summary counts."""

from dataclasses import replace

import pytest

from kya.commands.operations.replay import campaign_summary
from kya.projections.campaigns.items import ItemResult
from kya.projections.campaigns.receipt_terms import ReceiptTerms
from tests.projections.campaigns.support import BROKEN, logged, record, record_in_lists, scored

ITEM = ItemResult("i", "pass")


def summary(world, campaign):
    return campaign_summary(world.ledger, campaign).json


@pytest.mark.parametrize(
    ("items", "is_listed", "total", "after_errors"),
    [
        ([ITEM, ITEM], False, 1, 0),
        ([ITEM._replace(earlier_errors=2)], False, 1, 1),
        ([ITEM._replace(earlier_errors=2)], True, 1, 1),
    ],
)
def test_an_execution_counts_once_with_its_errors(world, items, is_listed, total, after_errors):
    run = logged(results=[replace(scored(), items=items)])
    campaign = record_in_lists(world, run) if is_listed else record(world, run).campaign
    found = summary(world, campaign)["executions"]
    assert (found["total"], found["afterEarlierErrors"]) == (total, after_errors)


def test_a_retry_completes_a_campaign_and_only_judged_edits_are_counted(world):
    terms = ReceiptTerms(scorers=["match"])
    record(world, logged(results=[scored("c_"), scored("c_", "tone")], **BROKEN), terms=terms)
    retry = logged(run="retry", results=[scored("cC"), scored("cc", "tone")])
    found = summary(world, record(world, retry, terms=terms).campaign)
    assert (found["counts"]["retried"], found["allCompleted"]) == (1, True)
    assert [each["editedItems"] for each in found["attempts"]] == [1, 1]
