"""Runs `kya` in this process, in a folder of the test's own."""

import gc
import json
import os
from dataclasses import dataclass

import pytest
from hypothesis import settings

from kya.commands.cli import run
from tests.world import World

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# `make test` leaves these out, to stay quick. CI runs them too.
THOROUGH = (
    "commands/cli/test_without_posix.py",
    "commands/connectors/catalogs/",
    "commands/connectors/recorders/test_guesses.py",
    "commands/operations/campaigns/test_runner.py",
    "commands/operations/runtime/test_proxy.py",
    "commands/operations/test_dossier_",
    "commands/operations/transparency/",
    "commands/selftest/",
    "commands/support/test_outlines.py",
    "commands/server/",
    "commands/ui/",
    "commands/verifier/",
    "docs/test_pages.py::test_the_commands_shown",
    "docs/test_recipes.py",
    "ledger/exchange/remote/",
    "ledger/stores/test_postgres.py",
    "ledger/write/test_concurrency.py",
    "nights/",
    "projections/campaigns/controls/test_bench.py",
    "projections/verdict/test_properties.py",
    "torture/",
)


def pytest_collection_modifyitems(items):
    for item in items:
        if item.nodeid.removeprefix("tests/").startswith(THOROUGH):
            item.add_marker("thorough")
    gc.freeze()  # or every collection would sweep all that the tests have imported


@pytest.fixture(scope="session", autouse=True)
def _state_folder(tmp_path_factory):
    """Tests must stay out of the user's own folders, where heads and outlines are noted."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@dataclass(frozen=True)
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def kya(tmp_path, monkeypatch, capsys):
    """kya("head", "--json", code=0) fails the test on any other exit code; code=None takes any."""
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith(("KYA_", "GITHUB_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("KYA_DEBUG", "1")

    def command(*words, code=0):
        capsys.readouterr()
        ran = Ran(run([str(word) for word in words]), *capsys.readouterr())
        assert code in (None, ran.code), f"kya {' '.join(map(str, words))}\n{ran.out}{ran.err}"
        return ran

    return command


@pytest.fixture
def world(tmp_path):
    made = World(tmp_path / "world")
    with made.ledger:
        yield made


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _without_skips((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _without_skips((yield))


def _without_skips(report):
    """With KYA_NO_SKIPS, only others' known answers and the long tortures may be left out."""
    if report.skipped and os.environ.get("KYA_NO_SKIPS"):
        reason = report.longrepr[2]
        if " is absent" not in reason and "KYA_TORTURE" not in reason:
            report.outcome, report.longrepr = "failed", reason
    return report
