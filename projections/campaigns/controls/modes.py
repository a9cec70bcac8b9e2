"""The four reference modes, assessed side by side under one policy."""

from collections.abc import Mapping
from dataclasses import dataclass

from ....ledger.format.canonical import Json
from ....ledger.format.times import DAY, SECOND
from ...kya.inputs import assess_inputs
from ...kya.reports import AssessmentReport
from ..scenarios.evaluator import Evaluator
from ..scenarios.fixtures import MODES
from .reference_subject import ReferenceSubject

FIXTURE_BENCHMARK = "kya.fixture-benchmark/v1"
_MIN_SCORE = 850


@dataclass(frozen=True)
class AssessedMode:
    """`files` holds what the report was made from, by KYA's file names."""

    report: AssessmentReport
    files: Json


def run_modes(core: Evaluator, now: str) -> dict[str, AssessedMode]:
    subject = ReferenceSubject(core, now, _MIN_SCORE, DAY // SECOND)
    return {mode: _assessed(subject, mode) for mode in MODES}


def benchmark_of(core: Evaluator, now: str, modes: Mapping[str, AssessedMode]) -> Json:
    return {
        "schema": FIXTURE_BENCHMARK,
        "at": now,
        "fixtureOnly": True,
        "commercialRuntimesMeasured": False,
        "evaluatorDigest": core.digest,
        "profileDigest": core.profile_digest,
        "reports": [assessed.report for assessed in modes.values()],
    }


def _assessed(subject: ReferenceSubject, mode: str) -> AssessedMode:
    inputs = subject.inputs(mode)
    files = {name: inputs.get(name) for name in ("manifest", "profile", "policy", "evidence")}
    observations = subject.run(mode).observations
    return AssessedMode(assess_inputs(inputs), {**files, "observations": observations})
