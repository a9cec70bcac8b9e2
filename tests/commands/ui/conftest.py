import pytest

from tests.commands.ui.support import saved, showing


@pytest.fixture
def policy(world, tmp_path):
    return saved(tmp_path / "policy.json", world.policy)


@pytest.fixture
def site(world, policy):
    with showing(world.ledger, [policy]) as running:
        yield running
