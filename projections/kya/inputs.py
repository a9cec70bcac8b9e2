"""All the inputs of one KYA assessment, as the one object that files and universes hold."""

from collections.abc import Mapping
from typing import Any

from ...ledger.format.shapes import ANYTHING, Object
from .assessment import assess
from .reports import AssessmentReport
from .screening import AssessmentContext

INPUT_NAMES = ("manifest", "profile", "policy", "evidence", "evaluatorDigest", "now")
# The assessment checks each member itself.
ANY_INPUTS = Object(dict.fromkeys(INPUT_NAMES, ANYTHING))


def assess_inputs(inputs: Mapping[str, Any]) -> AssessmentReport:
    manifest, profile, policy, evidence, evaluator, now = (inputs[name] for name in INPUT_NAMES)
    return assess(AssessmentContext(manifest, profile, policy, evaluator, now), evidence)
