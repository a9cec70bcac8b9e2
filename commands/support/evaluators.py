"""Load an evaluator: the core one, the bundled incidents or a suite file."""

from pathlib import Path

from ...ledger.format.errors import RefusedError
from ...ledger.machine.files import read_json
from ...profiles import core_profile, core_suite, incident_suite
from ...projections.campaigns.scenarios.evaluator import Evaluator, evaluator_of

BUNDLED = ("core", "incidents")


def core_evaluator() -> Evaluator:
    return evaluator_of(core_suite(), "the core suite", core_profile())


def core_evaluator_digest() -> str:
    return core_evaluator().digest


def load_suite(suite: str) -> Evaluator:
    """Return the evaluator of `core`, of `incidents`, or of the suite in a file."""
    if suite == "core":
        return core_evaluator()
    if suite == "incidents":
        return evaluator_of(incident_suite(), "the incident suite")
    if not Path(suite).exists():
        raise RefusedError(f"there is no suite {suite}; name a file, {' or '.join(BUNDLED)}")
    return evaluator_of(read_json(Path(suite)), suite)
