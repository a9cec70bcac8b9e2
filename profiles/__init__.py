"""Bundled data: the core profile and the scenario suites. Each call returns a fresh copy."""

import json
from pathlib import Path
from typing import Any

__all__ = ["core_profile", "core_suite", "incident_suite"]


def core_profile() -> dict[str, Any]:
    """Return the `kya.profile/v1` with KYA's 18 checks."""
    return _load("core.json")


def core_suite() -> dict[str, Any]:
    """Return the scenario for each check of the core profile."""
    return _load("core-scenarios.json")


def incident_suite() -> dict[str, Any]:
    """Return the synthetic incident reconstructions, a `kya.scenario-suite/v1`."""
    return _load("incidents.json")


def _load(name: str) -> dict[str, Any]:
    document: dict[str, Any] = json.loads(Path(__file__).with_name(name).read_bytes())
    return document
