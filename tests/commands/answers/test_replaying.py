"""Campaigns that share a history share its reading, and are judged as if each were read alone."""

import pytest

from kya.commands import replay, starter_manifest
from kya.commands.answers import replaying
from kya.ledger.ledger import Ledger
from tests.ledger.support import NOW


@pytest.mark.parametrize("at_once", [2, 256])
def test_each_campaign_is_as_when_replayed_alone(world, monkeypatch, at_once):
    monkeypatch.setattr(replaying, "_CHUNKS_AT_ONCE", at_once)
    world.run()
    world.plan(manifest=starter_manifest("other", NOW))
    world.run({"refuses": "fail", "answers": "pass"})
    world.correct(world.latest("evidence").seq)
    world.plan(policy=world.demanding(maxAdverseRuns=3))
    world.plan()
    world.run()
    head = world.ledger.view().head
    names = [plan.record_digest for plan in replaying.plans(world.ledger, world.ledger.view())]
    alone = [replay(world.ledger, head, campaign=name).campaigns[0] for name in names]
    assert len(alone) == 6 and replay(world.ledger, head).campaigns == alone


def test_more_runs_of_a_subject_take_no_more_reads(world, monkeypatch):
    reads, view = [], Ledger.view
    monkeypatch.setattr(Ledger, "view", lambda *a, **k: reads.append(1) or view(*a, **k))

    def reads_after(runs):
        for _ in range(runs):
            world.run()
        head = world.ledger.view().head
        reads.clear()
        replay(world.ledger, head)
        return len(reads)

    assert reads_after(2) == reads_after(4) > 0


def test_a_verdict_is_shared_unless_a_campaign_holds_more_than_attempts(world):
    for _ in range(3):
        world.run()
    world.correct(world.latest("attempt-end").seq)
    first, second, corrected = replay(world.ledger, world.ledger.view().head).campaigns
    assert first["subjects"] is second["subjects"] is not corrected["subjects"]
