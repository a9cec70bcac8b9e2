import os
import signal
import sys
from pathlib import Path

import pytest

from kya.ledger import Ledger
from tests.commands.operations.runs.harness import (
    BUILD,
    KYA_RUN,
    check,
    finish,
    outcomes,
    payloads,
    rereadings,
    run,
    standing,
    start,
    when_waiting,
)
from tests.postgres import cluster, database  # noqa: F401 - fixtures
from tests.serving import serving

pytestmark = pytest.mark.thorough

# The other plugins of this environment take seconds to load.
OTHERS = ("schemathesis", "hypothesispytest", "anyio", "cacheprovider")
PYTEST = [sys.executable, "-m", "pytest", "-q", *(f"-pno:{name}" for name in OTHERS)]
TEN = """
import os, pathlib, signal, time, pytest

@pytest.mark.parametrize("n", range(10))
def test_it(n):
    pathlib.Path("ran").touch()
    if n == 4 and os.environ.get("AT_FOUR") == "crash":
        os._exit(7)
    if n == 4 and os.environ.get("AT_FOUR") == "wait":
        pathlib.Path("waiting").touch()
        time.sleep(200)
    assert n < int(os.environ.get("GOOD", 10))
"""
EVERY_KIND = """
import pathlib, subprocess, sys, pytest

@pytest.fixture
def broken(): raise OSError
@pytest.fixture
def messy():
    yield
    raise OSError

class TestGroup:
    @pytest.mark.parametrize("text", ["a::b", "é/x.py"])
    def test_names(self, text): pass
def test_fails(): assert False
def test_setup(broken): pass
def test_teardown(messy): pass
def test_skip(): pytest.skip()
@pytest.mark.xfail
def test_xfail(): assert False
def test_subtests(subtests):
    with subtests.test(): assert False
@pytest.mark.flaky(reruns=1)
def test_flaky(tries=[]):
    tries.append(1)
    assert len(tries) == 2
"""


@pytest.fixture(autouse=True)
def _project(kya):
    kya("init")
    Path("pytest.ini").write_text("[pytest]\n")
    Path("test_ten.py").write_text(TEN)


def test_what_x_never_ran_is_missing_and_a_later_pass_does_not_hide_it(kya):
    output = run(*KYA_RUN, "--", *PYTEST, "-x", "--junitxml=r.xml", code=1, GOOD="2")
    assert "1 failed, 2 passed" in output and "7 missing" in output
    assert outcomes() == ["PPFMMMMMMM"]
    imported = kya("import", "r.xml", "--agent=bot", "--agent-version=1", "--json")
    assert imported.json["status"] == "repeated"
    run(*PYTEST, **BUILD)
    assert standing(kya, "pytest", code=2) == ("unmet", 12, 13, 2)
    assert "all 2 runs were planned in advance" in check(kya, "pytest", code=2).out
    assert rereadings(kya) == ["replayed"] * 2


@pytest.mark.parametrize("workers", ["0", "2"])
def test_it_records_what_an_import_of_its_report_would(kya, workers):
    Path("test_ten.py").write_text(EVERY_KIND)
    Path("test_absent.py").write_text("import pytest\npytest.importorskip('absent')")
    run(*PYTEST, "-n", workers, "--junitxml=r.xml", code=1, **BUILD)
    assert (
        kya("import", "r.xml", "--agent=bot", "--agent-version=1", "--json").json["status"]
        == "repeated"
    )
    assert rereadings(kya) == ["replayed"]
    [ending] = payloads("attempt-end")
    with Ledger(".kya") as ledger, ledger.originals.open(ending["originals"][0]) as original:
        Path("kept.xml").write_bytes(original.read())
    kya("import", "r.xml", "--agent=other")
    kya("import", "kept.xml", "--agent=third")
    planned, imported, kept = payloads("result-table")
    for column in ("ids", "outcomes", "earlierErrors"):
        assert planned[column] == imported[column] == kept[column]
    assert len({plan["evaluatorDigest"] for plan in payloads("plan")}) == 1


def test_a_deselected_run_is_a_smaller_run(kya):
    assert "1 test(s), with 9 deselected" in run(*PYTEST, "-k", "3", **BUILD)
    assert standing(kya, "pytest", code=2, bar="min_items = 10")[0] == "absent"
    assert "the one run was planned in advance" in check(kya, "pytest", code=0).out
    assert not Path(".kya/agents").exists()


@pytest.mark.parametrize(
    ("number", "send", "code"),
    [(signal.SIGINT, os.killpg, 2), (signal.SIGINT, os.kill, 2), (signal.SIGTERM, os.kill, 143)],
)
def test_a_signal_ends_it_with_what_was_scored(kya, number, send, code):
    process = when_waiting(start(*KYA_RUN, "--", *PYTEST, GOOD="2", AT_FOUR="wait"))
    send(process.pid, number)
    finish(process, code)
    assert outcomes() == ["PPFFMMMMMM"]
    assert standing(kya, "pytest", code=2) == ("absent", 2, 4, 1)


def test_a_crash_ends_it_with_what_was_scored_even_without_kya_run(kya):
    run(*PYTEST, code=7, GOOD="2", AT_FOUR="crash", **BUILD)
    assert outcomes() == ["PPFFMMMMMM"]


def test_sigkill_leaves_it_open_until_its_deadline_stops_the_gate(kya):
    process = when_waiting(start(*KYA_RUN, "--due-in=1s", "--", *PYTEST, AT_FOUR="wait"))
    os.killpg(process.pid, signal.SIGKILL)
    finish(process, -signal.SIGKILL)
    run(*PYTEST, **BUILD)
    while not (verdict := standing(kya, "pytest", code=None))[4:]:
        kya("seal")
    assert verdict == ("met", 10, 10, 1, "attempts-unaccounted")


def test_a_file_that_does_not_load_is_an_error_and_the_rest_are_missing(kya):
    Path("test_bad.py").write_text("import absent")
    run(*KYA_RUN, "--", *PYTEST, code=2)
    assert outcomes() == ["E" + "M" * 10]


def test_a_broken_conftest_is_an_outage_that_clears_itself(kya):
    Path("conftest.py").write_text("import absent")
    assert "it began no run" in run(*KYA_RUN, "--", *PYTEST, code=4)
    Path("conftest.py").unlink()
    run(*KYA_RUN, "--log=r.xml", "--", *PYTEST, "--junitxml=r.xml")
    assert standing(kya, "pytest", code=0) == ("met", 10, 10, 1)


@pytest.mark.parametrize("workers", ["0", "1"])
def test_no_test_runs_if_the_plan_cannot_be_committed(workers):
    output = run(*PYTEST, "-n", workers, code=3, KYA_LEDGER="absent", **BUILD)
    assert "the plan was not committed" in output
    assert not Path("ran").exists()


def test_a_pytest_that_a_test_starts_is_no_run_of_its_own(kya):
    nested = f"import subprocess\ndef test_outer(): subprocess.run({[*PYTEST, 'test_ten.py']})"
    Path("test_outer.py").write_text(nested)
    run(*PYTEST, "test_outer.py", **BUILD)
    assert Path("ran").exists() and outcomes() == ["P"]


def test_unasked_it_imports_nothing_that_works(kya):
    listing = "print('loaded', *sorted(m for m in sys.modules if m.startswith('kya.')))"
    Path("test_ten.py").write_text(f"import sys\ndef test_it(): {listing}")
    loaded = run(*PYTEST, "-s").partition("loaded")[2].partition("\n")[0].split()
    assert "kya.commands.connectors.harnesses.pytest_plugin" in loaded
    assert len(loaded) <= 7, loaded
    assert payloads("plan") == []


def test_on_a_server(kya):
    kya("key", "grant", "assessor", "--name=CI")
    with Ledger(".kya") as ledger, serving(ledger) as url:
        run(*KYA_RUN, "--", *PYTEST, KYA_LEDGER=url)
    assert standing(kya, "pytest", code=0) == ("met", 10, 10, 1)


def test_on_postgresql(kya, database, monkeypatch):  # noqa: F811
    Path(".kya").rename("unused")
    monkeypatch.setenv("KYA_LEDGER", database)
    kya("init")
    run(*PYTEST, **BUILD)
    assert standing(kya, "pytest", code=0) == ("met", 10, 10, 1)
