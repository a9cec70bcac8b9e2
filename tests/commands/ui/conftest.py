import pytest

from tests.commands.ui.support import saved, showing


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """On a busy machine, the list would otherwise come back before the search has ended."""
    monkeypatch.setattr("kya.commands.ui.directory._PATIENCE_SECONDS", 60)


@pytest.fixture
def policy(world, tmp_path):
    return saved(tmp_path / "policy.json", world.policy)


@pytest.fixture
def site(world, policy):
    with showing(world.ledger, [policy]) as running:
        yield running
