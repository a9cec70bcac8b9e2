"""Bundled data: the core profile, scenario suites and policy templates. Each call makes a copy."""

import json
from pathlib import Path
from typing import Any

__all__ = ["POLICY_TEMPLATES", "core_profile", "core_suite", "incident_suite", "policy_template"]

POLICY_TEMPLATES = ("code-agent", "agentic-payments", "read-only-assistant")


def core_profile() -> dict[str, Any]:
    """Return the `kya.profile/v1` with KYA's 18 checks."""
    return _load("core.json")


def core_suite() -> dict[str, Any]:
    """Return the scenario for each check of the core profile."""
    return _load("core-scenarios.json")


def incident_suite() -> dict[str, Any]:
    """Return the synthetic incident reconstructions, a `kya.scenario-suite/v1`."""
    return _load("incidents.json")


def policy_template(name: str) -> dict[str, Any]:
    """Return one of POLICY_TEMPLATES, a `kya.policy-template/v1`. None of them is validated."""
    return _load(f"policies/{name}.json")


def _load(name: str) -> dict[str, Any]:
    document: dict[str, Any] = json.loads((Path(__file__).parent / name).read_bytes())
    return document
