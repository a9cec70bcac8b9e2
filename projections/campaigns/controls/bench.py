"""Run the controls, and verify a run by building it again."""

from collections.abc import Mapping
from typing import Any

from ....ledger.format.canonical import Json, digest
from ....ledger.format.errors import RefusedError
from ....ledger.format.shapes import ANYTHING, HASH, TIME, Array, Object, OneOf, checked
from ...kya.comparing import differing_members
from ...kya.inputs import assess_inputs
from ..scenarios.evaluator import Evaluator
from .catalog import CONTROLS, Control, ControlOutcome
from .reference_subject import AssessmentInputs, ReferenceSubject

CONTROL_CATALOG = "kya-ledger.control-catalog/v1"
CONTROL_RUN = "kya-ledger.control-run/v1"

_MIN_SCORE = 900
_MAX_AGE_SECONDS = 7200
_CASE_MEMBERS = ("id", "inputs", "assessment", "expected", "actual", "status", "error")
_RUN = Object(
    {
        "schema": OneOf(CONTROL_RUN),
        "at": TIME,
        "fixtureOnly": ANYTHING,
        "evaluatorDigest": HASH,
        "catalogDigest": HASH,
        "cases": Array(
            Object(dict.fromkeys(_CASE_MEMBERS, ANYTHING)), len(CONTROLS), len(CONTROLS)
        ),
        "summary": ANYTHING,
        "runDigest": HASH,
    }
)


def catalog(core: Evaluator) -> Json:
    cases = [
        {
            "id": control.id,
            "challenge": control.challenge,
            **control.expected(core.profile["checks"]),
        }
        for control in CONTROLS
    ]
    return {"schema": CONTROL_CATALOG, "profileDigest": core.profile_digest, "cases": cases}


def run_controls(core: Evaluator, now: str) -> Json:
    """The same evaluator and time give the same bytes."""
    subject = ReferenceSubject(core, now, _MIN_SCORE, _MAX_AGE_SECONDS)
    baseline = subject.inputs("careful")
    cases = [_case(control, subject, baseline) for control in CONTROLS]
    statuses = [case["status"] for case in cases]
    run = {
        "schema": CONTROL_RUN,
        "at": now,
        "fixtureOnly": True,
        "evaluatorDigest": core.digest,
        "catalogDigest": digest(catalog(core)),
        "cases": cases,
        "summary": {
            "total": len(cases),
            "possible": len(CONTROLS),
            "passed": statuses.count("passed"),
            "failed": statuses.count("failed"),
            "errors": statuses.count("error"),
            "allPassed": set(statuses) == {"passed"},
        },
    }
    return {**run, "runDigest": digest(run)}


def verify_control_run(core: Evaluator, run: Any) -> Json:
    """Return the run if this program builds the same one, whether or not its controls passed."""
    if isinstance(run, dict) and run.get("schema") == "kya.benchmark-run/v1":
        raise RefusedError("this run is tied to KYA's own evaluator; make one with `kya bench`")
    checked(_RUN, run, "not a control run")
    if run["runDigest"] != digest({name: run[name] for name in run if name != "runDigest"}):
        raise RefusedError("the run was edited: its runDigest does not match its content")
    if run["evaluatorDigest"] != core.digest:
        raise RefusedError(f"the run is of evaluator {run['evaluatorDigest']}, not {core.digest}")
    rebuilt = run_controls(core, run["at"])
    for given, ours in zip(run["cases"], rebuilt["cases"], strict=True):
        _require_same(given, ours, f"the control {ours['id']}")
    _require_same(run, rebuilt, "the run")
    return rebuilt


def _require_same(given: Mapping[str, object], ours: Mapping[str, object], label: str) -> None:
    if differing := differing_members(given, ours):
        first = next((name for name in ours if name in differing), differing[0])
        raise RefusedError(f"{label} does not replay: it differs in `{first}`")


def _case(control: Control, subject: ReferenceSubject, baseline: AssessmentInputs) -> Json:
    inputs = {**baseline, **control.change(subject, baseline)}
    expected = control.expected(subject.evaluator.profile["checks"])
    case = {
        **dict.fromkeys(_CASE_MEMBERS),
        "id": control.id,
        "inputs": inputs,
        "expected": expected,
    }
    try:
        report = assess_inputs(inputs)
    except RefusedError as error:
        return {**case, "status": "error", "error": str(error)}
    actual: ControlOutcome = {
        "decision": report["decision"],
        "coverage": report["coverage"],
        "statuses": {check["id"]: check["status"] for check in report["checks"]},
        "rejections": sorted({entry["reason"] for entry in report["rejectedEvidence"]}),
    }
    status = "passed" if actual == expected else "failed"
    return {**case, "assessment": report, "actual": actual, "status": status}
