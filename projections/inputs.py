"""All the inputs of one KYA assessment, as the one object that files and universes hold."""

from ..ledger.canonical import Json
from ..ledger.shapes import ANYTHING, Object
from .kya.assessment import assess
from .kya.screening import Terms

INPUT_NAMES = ("manifest", "profile", "policy", "evidence", "evaluatorDigest", "now")
# The assessment checks each member itself.
ANY_INPUTS = Object(dict.fromkeys(INPUT_NAMES, ANYTHING))


def assess_inputs(inputs: Json) -> Json:
    manifest, profile, policy, evidence, evaluator, now = (inputs[name] for name in INPUT_NAMES)
    return assess(Terms(manifest, profile, policy, evaluator, now), evidence)
