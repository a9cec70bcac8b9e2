import pytest

from tests.commands.operations.credentials.support import Issuer


@pytest.fixture
def issuer(world, tmp_path):
    """The world has one passing run."""
    world.run()
    return Issuer(world, tmp_path / "status")
