import os

import pytest

from tests.runtime import watched  # noqa: F401


@pytest.fixture
def hub(monkeypatch):
    for name in [name for name in os.environ if name.startswith("DATAHUB_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("DATAHUB_TELEMETRY_ENABLED", "false")
    monkeypatch.setenv("DATAHUB_GMS_TOKEN", "secret-token")
    from tests.commands.connectors.catalogs.stand_in import serving

    with serving() as server:
        yield server
