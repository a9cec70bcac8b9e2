from pathlib import Path

import pytest

from tests.commands.ui.support import saved, showing
from tests.samples import recent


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


@pytest.fixture
def imported(kya):
    """Import a sample as version 1 of an agent, and return the policy drafted for it."""
    kya("init")

    def run(agent, sample="inspect-mixed.json", *flags):
        Path(sample).write_text(recent(sample))
        about = "--agent", agent, "--agent-version", "1"
        kya("import", sample, *about, *(flags or ("--pass-rate", "0.5")), code=None)
        return Path(f".kya/agents/{agent}/policy.json")

    return run
