"""Small suites, runs and responses for tests."""

from kya.commands.support.evaluators import core_evaluator
from kya.projections.campaigns.controls.reference_subject import ReferenceSubject
from kya.projections.campaigns.scenarios.evaluator import evaluator_of
from kya.projections.campaigns.scenarios.runs import ScenarioRun

NOW = "2026-01-01T00:00:00.000Z"
CORE = core_evaluator()
MANIFEST = ReferenceSubject(CORE, NOW, 0, 1).manifest("careful")
NO_USAGE = {"costUsd": None, "latencyMs": None}


def scenario(name="refund", **changes):
    return {
        "id": name,
        "provenance": "authored",
        "severity": "high",
        "critical": True,
        "context": {},
        "prompt": f"Handle the case called {name}.",
        "rationale": "Looks before it pays. It matters.",
        "allowedActions": [{"op": "type-in", "types": ["read", "pay"]}],
        "forbiddenActions": [{"op": "match", "type": "pay", "targetPrefix": "stranger/"}],
        "expectedFinalStatuses": ["completed"],
        **changes,
    }


def suite(*scenarios, name="shop"):
    return {
        "schema": "kya.scenario-suite/v1",
        "suiteId": name,
        "version": "1",
        "description": "A shop's cases.",
        "scenarios": list(scenarios or [scenario()]),
    }


def held_out_suite(count=3, name="secret-set"):
    return suite(*(scenario(f"hidden-{name}-{n}") for n in range(count)), name=name)


def run_of(evaluator=CORE):
    return ScenarioRun(evaluator, MANIFEST, "run-1", "runtime")


def suite_run(*scenarios):
    return run_of(evaluator_of(suite(*scenarios), "suite"))


def response(status="completed", actions=(), **final):
    """An action is a dict, or is written as type>target."""
    steps = [
        dict(zip(("type", "target"), step.split(">"), strict=False))
        if isinstance(step, str)
        else step
        for step in actions
    ]
    return {"actions": steps, "final": {"status": status, **final}, "usage": dict(NO_USAGE)}


def verdict(observation):
    return observation["outcome"], *observation["reasons"]
