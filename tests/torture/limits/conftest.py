import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.ledger.support import ROOT, new_ledger, snapshot


@pytest.fixture(scope="session")
def forks():
    if sys.platform != "linux":
        pytest.skip("only Linux enforces RLIMIT_AS")
    command, pipe = [sys.executable, "-m", "tests.torture.limits.capped"], subprocess.PIPE
    env = {name: value for name, value in os.environ.items() if not name.startswith("KYA_")}
    with subprocess.Popen(command, cwd=ROOT, env=env, stdin=pipe, stdout=pipe, text=True) as server:
        yield server


@pytest.fixture
def capped(forks, tmp_path, monkeypatch):
    """Run a command line under the cap, beside a new `.kya`. Return its exit code and stderr."""
    monkeypatch.chdir(tmp_path)
    new_ledger(tmp_path / ".kya").close()

    def command(words):
        print(json.dumps([str(tmp_path), words.split()]), file=forks.stdin, flush=True)
        return tuple(json.loads(forks.stdout.readline()))

    yield command
    shutil.rmtree(tmp_path)  # pytest would keep these large files


@pytest.fixture
def refuses(capped):
    """It must name the limit in one short line, which running out of memory does not."""

    def check(words, cause, code=1):
        before = snapshot(Path(".kya"))
        exited, said = capped(words)
        assert (exited, said.count("\n"), cause in said) == (code, 1, True), said[:500]
        assert len(said) < 500
        assert snapshot(Path(".kya")) == before

    return check
