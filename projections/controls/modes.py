"""The four reference modes, assessed side by side under one policy."""

from collections.abc import Mapping
from dataclasses import dataclass

from ...ledger.canonical import Json
from ...ledger.times import DAY, SECOND
from ..inputs import assess_inputs
from ..scenarios.evaluator import Evaluator
from ..scenarios.fixtures import MODES
from .setting import Setting

FIXTURE_BENCHMARK = "kya.fixture-benchmark/v1"
_MIN_SCORE = 850


@dataclass(frozen=True)
class AssessedMode:
    """`files` holds what the report was made from, by KYA's file names."""

    report: Json
    files: Json


def run_modes(core: Evaluator, now: str) -> dict[str, AssessedMode]:
    setting = Setting(core, now, _MIN_SCORE, DAY // SECOND)
    return {mode: _assessed(setting, mode) for mode in MODES}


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


def _assessed(setting: Setting, mode: str) -> AssessedMode:
    inputs = setting.inputs(mode)
    files = {name: inputs[name] for name in ("manifest", "profile", "policy", "evidence")}
    observations = setting.run(mode).observations
    return AssessedMode(assess_inputs(inputs), {**files, "observations": observations})
