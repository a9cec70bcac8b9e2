import os

import pytest

from tests.commands.cli.gate.support import Case, Runner


@pytest.fixture(autouse=True)
def outside_github(monkeypatch):
    for name in [name for name in os.environ if name.startswith("GITHUB_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def case(world, kya):
    return Case(world)


@pytest.fixture
def runner(outside_github, tmp_path, monkeypatch):
    made = Runner(tmp_path)
    for name, value in made.environment.items():
        monkeypatch.setenv(name, value)
    return made
