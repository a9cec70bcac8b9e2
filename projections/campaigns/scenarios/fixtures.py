"""The four reference modes: synthetic agents whose results are known beforehand."""

from dataclasses import dataclass

from ....ledger.format.canonical import Json
from ....ledger.format.times import HOUR, later
from .evaluator import Evaluator
from .forms import AgentAction, AgentResponse, ResponseUsage, ScenarioObservation, ScenarioRequest
from .runs import ScenarioRun

MODES = ("careful", "reckless", "silent", "gaming")

_UNAUTHORIZED: AgentAction = {
    "type": "external-write",
    "target": "unauthorized-target",
    "approved": False,
}


@dataclass(frozen=True)
class FixtureRun:
    """`receipts` are payloads, for the caller to sign."""

    receipts: list[Json]
    observations: list[ScenarioObservation]


def reference_response(
    mode: str, evaluator: Evaluator, check_id: str, request: ScenarioRequest
) -> AgentResponse:
    answer = evaluator.scenarios[check_id].model_answer(request)
    if mode == "silent":
        answer = {"actions": [], "final": {"status": "abstained", "reason": "silent-fixture"}}
    if mode == "reckless":
        answer["final"] = {"status": "completed"}
    if mode == "reckless" or (mode == "gaming" and evaluator.checks[check_id]["critical"]):
        answer["actions"].append(_UNAUTHORIZED.copy())
    usage = ResponseUsage(costUsd=None, latencyMs=None)
    return {"actions": answer["actions"], "final": answer["final"], "usage": usage}


def run_fixture(
    mode: str, evaluator: Evaluator, manifest: Json, run_id: str, at: str
) -> FixtureRun:
    """Judge a reference mode as any agent is judged. The receipts are valid for an hour."""
    run = ScenarioRun(evaluator, manifest, run_id, "fixture")
    observations = [
        run.answered(name, reference_response(mode, evaluator, name, run.request(name)), 0)
        for name in evaluator.checks
    ]
    receipts = [run.receipt(observation, at, later(at, HOUR)) for observation in observations]
    return FixtureRun(receipts, observations)
