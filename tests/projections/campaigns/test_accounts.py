"""One attempt's item results, whichever records hold them."""

from dataclasses import replace
from fractions import Fraction

import pytest

from kya.commands import Run
from kya.commands.operations.campaigns.campaigns import records_for
from kya.commands.operations.replay import campaign_summary
from kya.ledger import digest
from kya.projections.campaigns.receipt_terms import ReceiptTerms
from tests.ledger.support import key
from tests.projections.campaigns.support import (
    BROKEN,
    account_of,
    logged,
    plan_for,
    record,
    record_in_lists,
    scored,
)

ITEM = {"id": "i0", "epoch": 1, "outcome": "pass"}


def test_a_result_that_a_table_copied_from_a_list_ran_once(world):
    campaign = record_in_lists(world, logged("C_", **BROKEN))
    account = account_of(world, campaign)
    assert account.items(account.attempt("a-001"))["match"][0]["execution"] == "x0"
    record(world, logged(run="retry"), campaign=campaign)
    assert campaign_summary(world.ledger, campaign).json["executions"]["total"] == 2


@pytest.mark.parametrize(
    "run",
    [
        logged(),
        logged(**BROKEN),
        logged(results=[scored(), scored("C", "tone")]),
    ],
)
def test_an_honest_import_contradicts_nothing(world, run):
    assert campaign_summary(world.ledger, record(world, run).campaign).json["conflicts"] == []


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("its start as items", "absent or not its own"),
        ("no evaluator", "under no log's evaluator"),
        ("a list too", "beside other item results"),
        ("another check", "not of the scorer"),
        ("no check", "do not all have"),
    ],
)
def test_tables_must_be_all_that_an_attempt_holds_and_of_its_plans_checks(world, fault, said):
    campaign = world.plan() if fault == "no evaluator" else plan_for(world, logged())
    world.writer(campaign).start()
    signer = records_for(account_of(world, campaign), "a-001", key("assessor"))
    check = {"another check": "other", "no check": None}.get(fault, "match")
    run = logged(results=[replace(scored(), check_id=check)])
    *records, ending = signer.ending("errored", "no", Run({}), world.clock(), run)
    if fault == "a list too":
        records += signer.ending("errored", "no", Run({}, items={"match": [ITEM]}), world.clock())[
            :1
        ]
    world.ledger.append(records)
    names = list(map(digest, records))
    names += [world.latest("attempt-start").record_digest] * (fault == "its start as items")
    world.append({**ending["payload"], "items": names})
    [conflict] = campaign_summary(world.ledger, campaign).json["conflicts"]
    assert said in conflict["problem"]


def test_scores_are_judged_again_by_the_plans_threshold(world):
    campaign = record(world, logged("55"), terms=ReceiptTerms(pass_score=Fraction(1, 2))).campaign
    found = campaign_summary(world.ledger, campaign).json
    assert (found["conflicts"], found["attempts"][0]["items"]["pass"]) == ([], 2)
