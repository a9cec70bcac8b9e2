"""Killed writers and failing disks lose nothing acknowledged, and keep nothing refused."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.ledger.support import ROOT, grow, new_ledger
from tests.torture.scale import SEED, sized

JOBS = ["Append", "AppendWhileOpen", "AppendAfterCrash", "Command", "Import"]


def drive(program, *arguments, **variables):
    """Run one of the programs beside this file, which do the asserting. Return its counts."""
    kept = {n: v for n, v in os.environ.items() if "KYA_" not in n or "KYA_TORTURE" in n}
    kept["LOKY_MAX_CPU_COUNT"] = "1"  # a writer that is stopped dead would orphan its workers
    command = [sys.executable, "-m", f"tests.torture.crashes.{program}", *map(str, arguments)]
    ran = subprocess.run(
        command, cwd=ROOT, env=kept | variables, capture_output=True, text=True, check=False
    )
    assert ran.returncode == 0, f"seed {SEED}\n{ran.stderr}"
    print(program, ran.stdout)
    return json.loads(ran.stdout)


@pytest.fixture(scope="module")
def shim(tmp_path_factory):
    if sys.platform != "linux" or not shutil.which("cc"):
        pytest.skip("failing the disk needs Linux's LD_PRELOAD, and cc to build the shim")
    built = tmp_path_factory.mktemp("shim") / "shim.so"
    source = Path(__file__).with_name("shim.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", built, source, "-ldl"], check=True)
    return str(built)


@pytest.fixture
def clean(tmp_path):
    with new_ledger(tmp_path / "clean") as ledger:
        grow(ledger)
    return ledger.path


def test_writers_killed_at_random_points(clean, tmp_path):
    rounds = sized(8, 1000)
    counts = drive("kills", clean, tmp_path, rounds)
    assert counts["kills"] >= counts["rounds"] == rounds
    assert counts["acknowledged"] > rounds


@pytest.mark.parametrize("jobs", sized([" ".join(JOBS)], [*JOBS, "LargeAppend"]))
def test_a_fault_at_each_write_and_sync(shim, clean, tmp_path, jobs):
    for counts in drive("faults", clean, tmp_path, *jobs.split(), LD_PRELOAD=shim).values():
        # The hard case: the commit's sync fails, and SQLite later finds the commit in its log.
        assert counts.get("unknown, landed"), counts


def test_a_fault_at_each_write_and_sync_of_a_new_ledger(shim, tmp_path):
    assert drive("new_ledgers", tmp_path, LD_PRELOAD=shim)["failed, absent"]
