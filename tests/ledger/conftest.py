import pytest

from tests.ledger.support import grow, new_ledger
from tests.postgres import cluster, database  # noqa: F401 - fixtures


@pytest.fixture
def ledger(tmp_path):
    with new_ledger(tmp_path / "ledger") as opened:
        yield opened


@pytest.fixture
def heads(ledger):
    """Grow `ledger` to ten events, and close its writer so that its files can be copied."""
    with ledger:
        return grow(ledger)
