"""Choose an evaluator: the core one, the bundled incidents or a suite file, with any holdout."""

import uuid
from pathlib import Path

from ..ledger.canonical import Json
from ..ledger.errors import RefusedError
from ..ledger.files import read_json
from ..profiles import core_profile, core_suite, incident_suite
from ..projections.scenarios.evaluator import Evaluator, evaluator_of
from ..projections.scenarios.fixtures import FixtureRun, run_fixture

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


def fixture_run(manifest: Json, at: str, mode: str = "careful") -> FixtureRun:
    """Run a reference mode on the core scenarios. The receipts are unsigned, and last an hour."""
    return run_fixture(mode, core_evaluator(), manifest, str(uuid.uuid4()), at)
