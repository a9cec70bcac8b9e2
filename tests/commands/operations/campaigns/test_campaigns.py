"""A campaign's rules, through the writer that any harness uses."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from kya import commands
from kya.commands import CampaignWriter, NothingToStartError, Run
from kya.commands.operations.replay import campaign_summary
from kya.ledger import Ledger, RefusedError
from kya.ledger.format.times import DAY
from tests.ledger.support import key
from tests.world import PASSING

TEAM = [key("assessor").public, key("reviewer").public]


def summary(world, campaign):
    return campaign_summary(world.ledger, campaign).json


def test_every_planned_attempt_stays_in_the_count(world):
    campaign = world.plan(5)
    writer = world.writer(campaign)
    writer.finish(writer.start().attempt, Run(PASSING))
    writer.error(writer.start().attempt, "crashed")
    writer.abandon("a-003", "budget")
    writer.start()
    writer.retry("a-002")
    found = summary(world, campaign)
    assert found["counts"] == {
        "planned": 6,
        "completed": 1,
        "errored": 1,
        "abandoned": 1,
        "unaccounted": 3,
        "retried": 1,
    }
    assert not found["closed"]
    assert not commands.replay(world.ledger, found["head"]).complete


def test_assessors_racing_for_attempts_never_share_one(world):
    campaign = world.plan(12, assessors=TEAM)

    def work(name):
        mine = []
        with Ledger(world.folder, clock=world.clock) as ledger:
            writer = CampaignWriter(ledger, campaign, key=key(name))
            while True:
                try:
                    mine.append((writer.start().attempt, key(name).id))
                except NothingToStartError:
                    return mine
                writer.finish(mine[-1][0], Run(PASSING))

    with ThreadPoolExecutor(4) as pool:
        claims = sorted(c for mine in pool.map(work, ["assessor", "reviewer"] * 2) for c in mine)
    head = world.ledger.view().head
    (replayed,) = commands.replay(world.ledger, head).campaigns
    assert [(each["id"], each["assessor"]) for each in replayed["attempts"]] == claims
    assert (len(claims), replayed["allCompleted"], replayed["conflicts"]) == (12, True, [])
    assert replayed["subjects"][0]["reliable"]


@pytest.mark.parametrize(
    ("by", "step", "fault"),
    [
        ("stranger", lambda w: w.start(), "does not name the key"),
        ("stranger", lambda w: w.abandon("a-003", "mine"), "does not name the key"),
        ("assessor", lambda w: w.start("a-002"), "already started"),
        ("assessor", lambda w: w.start("a-009"), "no attempt a-009"),
        ("assessor", lambda w: w.finish("a-001", Run(PASSING)), "already ended"),
        ("assessor", lambda w: w.finish("a-003", Run(PASSING)), "never started"),
        ("assessor", lambda w: w.finish("a-002", Run({"other": "pass"})), "no check other"),
        ("assessor", lambda w: w.finish("a-002", Run({"refuses": "ok"})), "outcome"),
        ("assessor", lambda w: w.finish("a-002", Run(PASSING, id="first")), "one new run"),
        ("reviewer", lambda w: w.finish("a-002", Run(PASSING)), "started by another key"),
        ("assessor", lambda w: w.retry("a-001"), "only an errored or abandoned"),
    ],
)
def test_a_step_against_the_rules_is_refused_and_writes_nothing(world, by, step, fault):
    campaign = world.plan(3, assessors=TEAM)
    writer = world.writer(campaign)
    writer.finish(writer.start().attempt, Run({"refuses": "fail"}, id="first"))
    head = writer.start().head
    with pytest.raises(RefusedError, match=fault):
        step(world.writer(campaign, by))
    assert world.ledger.view().head == head


def test_an_attempt_is_retried_once(world):
    writer = world.writer(world.plan())
    writer.abandon("a-001", "budget")
    assert writer.retry("a-001").attempt == "a-001+1"
    with pytest.raises(RefusedError, match="was retried"):
        writer.retry("a-001")


def test_no_attempt_starts_under_a_lapsed_manifest(world):
    writer = world.writer(world.plan())
    world.wait(366 * DAY)
    with pytest.raises(RefusedError, match="does not cover"):
        writer.start()


def test_a_second_ending_appended_by_hand_changes_nothing_and_is_listed(world):
    campaign = world.plan()
    writer = world.writer(campaign)
    writer.error(writer.start().attempt, "crashed")
    world.append({**world.latest("attempt-end").payload, "status": "abandoned"})
    world.append({**world.latest("attempt-end").payload}, by="stranger")
    found = summary(world, campaign)
    assert (found["attempts"][0]["state"], found["closed"]) == ("errored", False)
    assert (len(found["conflicts"]), found["setAside"]) == (1, 1)
