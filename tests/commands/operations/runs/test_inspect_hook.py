import os
import signal
from pathlib import Path

import pytest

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

PYTHON = os.environ.get("KYA_INSPECT_PYTHON")
pytestmark = [
    pytest.mark.thorough,
    pytest.mark.skipif(not PYTHON, reason="needs KYA_INSPECT_PYTHON; see .ci/run"),
]

INSPECT = [PYTHON, "-m", "inspect_ai._cli.main"]
ON_THE_MOCK = ["tasks.py", "--model=mockllm/model", "--max-samples=1", "--display=none"]
TASKS = """
import asyncio, os, pathlib
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import includes
from inspect_ai.solver import solver

@solver
def answer():
    async def solve(state, generate):
        pathlib.Path("ran").touch()
        if state.sample_id == 4 and os.environ.get("AT_FOUR") == "wait":
            pathlib.Path("waiting").touch()
            await asyncio.sleep(200)
        if state.sample_id == 4 and pathlib.Path("outage").exists():
            pathlib.Path("outage").unlink()
            raise OSError("outage")
        said = "yes" if state.sample_id <= int(os.environ.get("GOOD", 5)) else "no"
        state.output = ModelOutput.from_content("mockllm/model", said)
        return state
    return solve

@task
def refunds():
    samples = [Sample(id=n, input=f"question {n}", target="yes") for n in range(1, 6)]
    return Task(dataset=samples, solver=answer(), scorer=includes())
"""


@pytest.fixture(autouse=True)
def _project(kya, monkeypatch, tmp_path):
    kya("init")
    Path("tasks.py").write_text(TASKS)
    for name in ("XDG_DATA_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "home"))


def test_an_eval_set_with_a_retry_counts_once_and_as_its_import_does(kya):
    Path("outage").touch()
    retrying = "--log-dir=logs", "--retry-wait=1", "--no-retry-cleanup"
    run(*KYA_RUN, "--", *INSPECT, "eval-set", *ON_THE_MOCK, *retrying)
    assert rereadings(kya) == ["replayed"] * 2
    imported = kya("import", "logs", "--agent=bot", "--agent-version=1", "--json").json["logs"]
    assert {log["status"] for log in imported} == {"repeated"}
    bar = f'questions = "{imported[-1]["questions"]}"\nmin_items = 5'
    assert standing(kya, "refunds", code=0, bar=bar) == ("met", 5, 5, 1)
    assert "planned in advance" in check(kya, "refunds", code=0).out


def test_alone_a_limited_run_is_a_smaller_run(kya):
    output = run(*INSPECT, "eval", *ON_THE_MOCK, "--limit=2", "--epochs=2", **BUILD)
    assert "2 of 5 samples, in 2 epochs" in output
    assert standing(kya, "refunds", code=0) == ("met", 4, 4, 1)
    assert standing(kya, "refunds", code=2, bar="min_items = 5")[0] == "absent"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_it_with_what_was_scored(kya, number):
    process = start(*KYA_RUN, "--", *INSPECT, "eval", *ON_THE_MOCK, GOOD="1", AT_FOUR="wait")
    os.killpg(when_waiting(process).pid, number)
    finish(process, 128 + number)
    assert standing(kya, "refunds", code=2) == ("absent", 1, 3, 1)
    kya("import", "logs", "--agent=bot", "--agent-version=1")
    assert rereadings(kya) == ["replayed"]


def test_a_retry_of_an_unplanned_run_is_not_planned(kya):
    Path("outage").touch()
    assert "kya" not in run(*INSPECT, "eval", *ON_THE_MOCK, code=None)
    assert payloads("plan") == []
    run(*INSPECT, "eval-retry", *Path("logs").glob("*.eval"), "--display=none", **BUILD)
    assert outcomes() == ["CCCCC"]
    assert standing(kya, "refunds", code=2)[0] == "absent"


@pytest.mark.parametrize("command", [["eval"], ["eval-set", "--log-dir=logs"]])
def test_no_sample_runs_if_the_plan_cannot_be_committed(command):
    output = run(*INSPECT, *command, *ON_THE_MOCK, code=1, KYA_LEDGER="absent", **BUILD)
    assert "its plan was not committed" in output
    assert not Path("ran").exists()


def test_a_run_without_scores_says_why_and_signs_no_temporary_path():
    output = run(*KYA_RUN, "--", *INSPECT, "eval", *ON_THE_MOCK, "--no-score", code=1)
    assert "were not recorded: no sample has a score" in output
    assert "so-far" not in str(payloads("attempt-end"))
