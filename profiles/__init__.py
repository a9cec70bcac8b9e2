"""Bundled data: the core profile and the scenario suites. Each call returns a fresh copy."""

import json
from pathlib import Path
from typing import Any

__all__ = ["core_profile"]


def core_profile() -> dict[str, Any]:
    """Return the `kya.profile/v1` with KYA's 18 checks."""
    return _load("core.json")


def _load(name: str) -> dict[str, Any]:
    document: dict[str, Any] = json.loads(Path(__file__).with_name(name).read_bytes())
    return document
