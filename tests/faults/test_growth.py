"""A whole currency check, and not only its view, must not read more as the ledger grows."""

from kya import commands
from kya.ledger import Ledger
from tests.ledger.support import receipt
from tests.ledger.test_scale import LARGE, SMALL, steps  # noqa: F401 - a fixture


def test_other_subjects_records_cost_a_gate_next_to_nothing(world, tmp_path, steps):  # noqa: F811
    world.run()
    world.ledger.pin(pin := tmp_path / "pin")
    counts = []
    for numbers in (range(SMALL), range(SMALL, LARGE)):
        world.ledger.append(receipt(number, number % 2 or number) for number in numbers)
        steps.clear()
        with Ledger(world.folder, clock=world.clock) as ledger:
            assert commands.check(ledger, world.subject, world.policy, pin=pin).reliable
        counts.append(len(steps))
    assert counts[1] < 1.5 * counts[0]
