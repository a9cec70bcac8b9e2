"""Each thing that an import signed, at the edge of what its log bears out."""

from dataclasses import replace

import pytest

from kya.commands import Run
from kya.commands.operations.amendments import erase
from kya.commands.operations.campaigns.campaigns import records_for
from kya.commands.support.starters import starter_profile
from kya.ledger import Event
from kya.ledger.format.times import CLOCK_SKEW, HOUR, SECOND, later
from kya.projections.campaigns.evaluators import PassRateEvaluator
from kya.projections.campaigns.items import ItemResult
from kya.projections.campaigns.logged_runs import OWN_LOOP
from kya.projections.campaigns.receipt_terms import ReceiptTerms
from kya.projections.campaigns.rereading import (
    ListedReading,
    RunFacts,
    SignedImport,
    should_have_a_log,
)
from tests.ledger.support import hashed, key
from tests.projections.campaigns.support import (
    BEGAN,
    BROKEN,
    account_of,
    as_v1,
    logged,
    origin_of,
    plan_for,
    record,
    record_in_lists,
    scored,
)

ENDED, EARLIER = later(BEGAN, SECOND), later(BEGAN, -HOUR)
TIES = 10 * SECOND
MAPPED = {
    "profile": starter_profile("own", "1", {"all": "all", "other": "other"}),
    "item_checks": {"*": "all"},
    "terms": ReceiptTerms(scorers=["match"]),
}
TWO_SCORERS = logged(results=[scored(), scored(scorer="tone")])


def signed(world, campaign):
    account = account_of(world, campaign)
    return SignedImport.of(account, account.attempt("a-001"), str)


def differing(world, campaign, log):
    return [each.split(": ")[0] for each in signed(world, campaign).held_to(log)["differences"]]


@pytest.mark.parametrize(
    ("members", "expected"),
    [
        ({"started_at": None, "first_item_at": BEGAN}, []),
        ({"ended_at": None}, []),
        ({"ended_at": later(ENDED, -TIES)}, []),
        ({"ended_at": later(ENDED, -TIES - 1)}, ["its end"]),
        ({"started_at": later(BEGAN, -CLOCK_SKEW)}, []),
        ({"started_at": later(BEGAN, -CLOCK_SKEW - 1)}, ["its start"]),
        ({"started_at": EARLIER, "first_item_at": BEGAN}, []),
        ({"task_digest": hashed("other")}, ["the task"]),
        ({"size_is_own_word": True}, ["the size"]),
        ({"series": "other"}, ["the series"]),
    ],
)
def test_a_whole_run(world, members, expected):
    assert differing(world, record(world, logged()).campaign, logged(**members)) == expected


def test_a_given_time_stands_for_both_the_start_and_the_end(world):
    campaign = record(world, logged(ended_at=BEGAN)).campaign
    for ended in (BEGAN, later(BEGAN, -TIES)):
        assert differing(world, campaign, logged(at=EARLIER, ended_at=ended)) == []


@pytest.mark.parametrize(
    ("run", "choices", "members", "expected"),
    [
        (logged(**BROKEN), {}, {"questions": None, "task_digest": hashed("other")}, []),
        (logged(format="junit"), {}, {}, []),
        (logged("!_", **BROKEN), {"terms": ReceiptTerms(scorers=["match.key"])}, {}, []),
        (TWO_SCORERS, {}, {"labels": {"i0": "tone"}}, []),
        (TWO_SCORERS, MAPPED, {"labels": {"i0": "all"}}, []),
        (TWO_SCORERS, MAPPED, {"labels": {"i0": "other"}}, ["i0"]),
    ],
)
def test_terms_that_a_log_may_or_may_not_show(world, run, choices, members, expected):
    campaign = record(world, run, **choices).campaign
    assert differing(world, campaign, replace(run, **members)) == expected


def of_another_format(evaluator):
    return PassRateEvaluator({**as_v1(evaluator).document, "format": "other"})


NAMELESS = replace(scored("C"), scorer=None, rule="it passes")


@pytest.mark.parametrize(
    ("run", "kind", "log", "said"),
    [
        (logged("C"), as_v1, logged("C"), None),
        (logged("C"), lambda evaluator: evaluator, logged("C"), "not signed"),
        (logged("C"), of_another_format, logged("C"), "under another's evaluator"),
        (logged("5"), as_v1, logged("C"), "signed as scored"),
        (logged(results=[NAMELESS]), as_v1, logged("C"), "has no such item"),
        (logged(results=[scored("!", "match.key")]), as_v1, logged("!"), None),
        (logged(results=[scored("!", "match.key")]), as_v1, logged("C"), "has no such item"),
    ],
)
def test_results_in_lists(world, run, kind, log, said):
    found = signed(world, record_in_lists(world, run, kind)).held_to(log)
    assert [said in each for each in found["differences"]] == ([True] if said else [])


@pytest.mark.parametrize(("receipt", "finding"), [("fail", "replayed"), ("pass", None)])
def test_the_first_releases_reading_excuses_no_false_receipt(world, receipt, finding):
    run, item = logged("I"), ItemResult("i0", "fail", execution="x0")
    campaign = record_in_lists(world, run, claiming={"match": receipt})
    first = ListedReading(RunFacts.of(run), [("match", item)])
    found = signed(world, campaign).as_first_read(first, run)
    assert (found and found["finding"]) == finding


def test_without_its_log_it_says_why_and_compares_no_item(world):
    found = signed(world, record_in_lists(world, logged())).without_its_log()
    assert (found["detail"], found["items"]) == ("it names no log", 0)
    campaign = plan_for(world, logged(), attempts=2)
    for name in ("first", "second"):
        record(world, logged(run=name, series=name), campaign=campaign)
    [original] = world.latest("attempt-end").payload["originals"]
    erase(world.ledger, original, "asked", key("assessor"))
    found = signed(world, campaign)
    assert (found.run, found.without_its_log()["detail"]) == ("first", "its log is not here")


def test_only_a_verified_correction_by_the_plans_own_keys_counts(world, monkeypatch):
    campaign, ending = record(world, logged()).campaign, world.latest("attempt-end")
    world.correct(ending.seq, by="stranger")
    found = signed(world, campaign).held_to(logged("II"))
    assert (found["corrected"], found["items"]) == (False, 2)
    world.correct(ending.seq)
    found, checked = signed(world, campaign), []
    monkeypatch.setattr(Event, "verify", lambda event: checked.append(event.seq))
    assert found.held_to(logged("II"))["corrected"]
    assert world.latest("correction").seq in checked


@pytest.mark.parametrize(
    ("log_format", "ran", "expected"),
    [
        ("inspect", Run({}), False),
        ("inspect", Run({}, imported=origin_of(logged())), True),
        ("inspect", Run({"match": "error"}), True),
        ("inspect", Run({}, items={"match": [{"id": "i", "epoch": 1, "outcome": "fail"}]}), True),
        (OWN_LOOP, Run({"match": "error"}), False),
    ],
)
def test_any_result_under_an_evaluator_for_logs_wants_a_log(world, log_format, ran, expected):
    world.writer(campaign := plan_for(world, logged(format=log_format))).start()
    signer = records_for(account_of(world, campaign), "a-001", key("assessor"))
    world.ledger.append(signer.ending("errored", "no", ran, world.clock()))
    account = account_of(world, campaign)
    assert should_have_a_log(account, account.attempt("a-001")) == expected
