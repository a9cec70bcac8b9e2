"""A commit that was made while the clock was years ahead blocks nothing that comes after it."""

from kya.commands.operations.transparency.gathering import gather
from kya.ledger import Ledger
from kya.ledger.format.times import DAY, later
from tests.ledger.support import NOW
from tests.witnessing import new_witness, witness_serving


def test_the_head_comes_back_with_the_clock(world, tmp_path):
    ledger, pin = world.ledger, tmp_path / "my.pin"
    world.run()
    world.clock.advance(3000 * DAY)
    ahead = world.report().head
    ledger.pin(pin)
    ledger.audit(since=pin)
    world.clock.now = later(NOW, DAY)

    ledger.append([], pin=pin)
    assert ledger.view(pin=pin).at == world.clock()
    world.run()
    audited = ledger.audit(since=pin)
    assert audited.view.at == world.clock()
    assert audited.findings.clock_reversals == [ledger.view(head=ahead).seal.seq + 1]
    ledger.export(tmp_path / "all.jsonl")
    with Ledger(tmp_path / "all.jsonl") as bundle:
        assert bundle.mirror(tmp_path / "copy", pin=pin).head == audited.head


def test_an_attempt_that_was_started_in_the_future_can_be_ended(world):
    world.clock.advance(300 * DAY)
    writer = world.writer(world.plan())
    attempt = writer.start().attempt
    world.clock.now = later(NOW, DAY)
    writer.abandon(attempt, "the clock was wrong")
    assert writer.account().attempt(attempt).state == "abandoned"


def test_a_witness_that_saw_the_wrong_head_cosigns_the_next(world, tmp_path):
    witness, today = new_witness(tmp_path / "witness", world.ledger, world.folder), later(NOW, DAY)
    world.run()
    with witness_serving(witness, lambda: today) as entry:
        policy = world.demanding(witnesses={"keys": [entry], "quorum": 1, "auditing": 1})
        for world.clock.now in later(NOW, 3000 * DAY), today:
            world.ledger.append([])
            gather(world.ledger, policy)
    assert world.currency(policy).reliable
