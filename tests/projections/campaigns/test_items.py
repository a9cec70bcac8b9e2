"""Item results are judged again, so a receipt cannot claim more than they show."""

from fractions import Fraction

import pytest

from kya.commands import Run
from kya.commands.operations.campaigns.campaigns import records_for
from kya.commands.operations.replay import campaign_summary
from kya.ledger import digest, sign
from kya.ledger.records.campaign import PASS_RATE_EVALUATOR
from kya.projections.campaigns.items import ItemResult, population_digest, rated_outcome, tally
from tests.ledger.support import hashed, key
from tests.world import CHECKS, PASSING


def items(*outcomes):
    return [{"id": f"i{n}", "epoch": 1, "outcome": each} for n, each in enumerate(outcomes)]


ONE, BOTH = items("pass"), items("pass", "pass")
_RATED = {"rule": "it passes", "planned": 2, "itemsDigest": population_digest(BOTH)}
EVALUATOR = {
    "schema": PASS_RATE_EVALUATOR,
    "format": "junit",
    "task": "tests",
    "taskDigest": hashed("task"),
    "passRate": "1",
    "checks": [{"id": check, **_RATED} for check in CHECKS],
}


@pytest.mark.parametrize(
    ("outcomes", "rated"),
    [
        ("pass fail", "pass"),
        ("missing fail", "error"),
        ("fail fail", "fail"),
        ("pass error error", "error"),
        ("", "error"),
    ],
)
def test_a_rate_of_one_half_is_reached_open_or_out_of_reach(outcomes, rated):
    assert rated_outcome(tally(items(*outcomes.split())), Fraction(1, 2)) == rated


@pytest.mark.parametrize(
    ("shown", "conflicts", "ran"),
    [(BOTH, 0, 4), (items("pass", "fail"), 1, 4), (items("pass", "missing"), 1, 3), (ONE, 1, 3)],
)
def test_a_pass_that_its_items_do_not_give_is_a_conflict(world, shown, conflicts, ran):
    writer = world.writer(campaign := world.plan(evaluator=EVALUATOR))
    writer.finish(writer.start().attempt, Run(PASSING, items={"refuses": BOTH, "answers": shown}))
    found = campaign_summary(world.ledger, campaign).json
    assert (len(found["conflicts"]), found["executions"]["total"]) == (conflicts, ran)
    assert found["attempts"][0]["items"]["planned"] == 2 + len(shown)


@pytest.mark.parametrize(
    "fault", ["absent", "no items", "late", "another key's", "another attempt's"]
)
def test_an_ending_cannot_borrow_item_results(world, fault):
    writer = world.writer(campaign := world.plan(2))
    signer = records_for(writer.account(), writer.start().attempt, key("assessor"))
    run = Run(PASSING, items={"answers": ONE})
    chunk, *receipts, ending = signer.ending("completed", None, run, world.clock())
    chunk = sign(
        chunk["payload"] | ({"attemptId": "a-002"} if fault == "another attempt's" else {}),
        key("reviewer" if fault == "another key's" else "assessor"),
    )
    if fault == "no items":
        chunk = world.latest("attempt-start").envelope
    records = [*receipts, sign({**ending["payload"], "items": [digest(chunk)]}, key("assessor"))]
    world.ledger.append(
        {"absent": records, "late": [*records, chunk]}.get(fault, [chunk, *records])
    )
    (conflict,) = campaign_summary(world.ledger, campaign).json["conflicts"]
    assert "item results that are absent or not its own" in conflict["problem"]


@pytest.mark.parametrize(
    ("outcome", "judged"), [("skipped", "missing"), ("fail", "fail"), ("pass", "error")]
)
def test_a_threshold_passes_no_item_without_a_score(outcome, judged):
    assert ItemResult("i", outcome).judged(Fraction(1, 2)) == judged


def test_a_reported_item_keeps_its_details():
    reported = ItemResult("i", "pass", 2, None, True, "x", 3, 0, 0).reported(None)
    details = {"execution": "x", "earlierErrors": 3, "edited": True, "durationMs": 0, "costUsd": 0}
    assert reported == {"id": "i", "epoch": 2, "outcome": "pass", **details}
