from contextlib import ExitStack

import pytest

from tests.ledger.exchange.remote.liar import in_front_of
from tests.serving import grant, serving


@pytest.fixture
def stack():
    with ExitStack() as opened:
        yield opened


@pytest.fixture
def server(world, stack, monkeypatch):
    """A liar in front of `world`, in which the assessor may write."""
    monkeypatch.setattr("kya.ledger.exchange.remote.connection.PAUSES", (0, 0))
    grant(world.ledger, "assessor")
    return stack.enter_context(in_front_of(stack.enter_context(serving(world.ledger))))
