"""`kya.dossier/v1`: one assessment, and how far each of its results could be verified."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Final

from ....ledger.format.canonical import MAX_INTEGER, Json, canon, digest, sha256, utf16
from ....ledger.format.errors import RefusedError
from ....ledger.format.shapes import ANYTHING, Array, checked
from ...campaigns.controls.bench import verify_control_run
from ...campaigns.scenarios.evaluator import Evaluator
from ...kya.inputs import ANY_INPUTS, assess_inputs
from ...kya.reports import AssessmentReport, JudgedCheck
from ...kya.scoring import six_places
from ...kya.universe_files import IMPLEMENTATION
from .blind_spots import blind_spots
from .forms import (
    CheckFinding,
    CitedControlRun,
    KnownShare,
    KyaDossier,
    Measurements,
    ReportedCost,
    ReportedTime,
    UnsealedDossier,
)
from .frozen_words import LIMITATIONS, MEASUREMENTS_LABEL
from .observations import STRUCTURED, Admission, admit

DOSSIER: Final = "kya.dossier/v1"
MAX_OBSERVATIONS = 4096
MAX_CONTROL_RUNS = 8


@dataclass(frozen=True)
class Support:
    """What stands behind the receipts. `controls` are control runs that have been verified."""

    observations: Sequence[Any] = ()
    judge: Evaluator | None = None
    controls: Sequence[Json] = ()


def verified_controls(core: Evaluator, given: Any) -> list[Json]:
    """Take one control run, or a list of them, and build each again."""
    runs = given if isinstance(given, list) else [given]
    checked(Array(ANYTHING, 0, MAX_CONTROL_RUNS), runs, "control runs")
    verified = [verify_control_run(core, run) for run in runs]
    if len({run["runDigest"] for run in verified}) < len(verified):
        raise RefusedError("the same control run is given twice")
    return verified


def dossier_of_inputs(inputs: Any, support: Support) -> KyaDossier:
    checked(ANY_INPUTS, inputs, "inputs")
    checked(Array(ANYTHING, 0, MAX_OBSERVATIONS), list(support.observations), "observations")
    return dossier_of_report(inputs, assess_inputs(inputs), support)


def dossier_of_report(inputs: Json, report: AssessmentReport, support: Support) -> KyaDossier:
    """`report` must be the assessment of `inputs`."""
    accepted = set(report["acceptedEvidenceDigests"])
    receipts = [entry["payload"] for entry in inputs["evidence"] if digest(entry) in accepted]
    admission = admit(support.observations, receipts, inputs["manifest"], support.judge)
    sources = {receipt["checkId"]: receipt["source"] for receipt in receipts}
    passes, failures = (
        [_finding(each, sources, admission) for each in report["checks"] if each["status"] == name]
        for name in ("pass", "fail")
    )
    strengths = [entry for entry in passes if entry["verificationReach"] == STRUCTURED]
    dossier: UnsealedDossier = {
        "schema": DOSSIER,
        "assessorSourceDigest": IMPLEMENTATION,
        "inputsDigest": large_digest(inputs),
        "observationsDigest": large_digest(list(support.observations)),
        "benchmarkRunDigests": [run["runDigest"] for run in support.controls],
        "assessment": report,
        "assurance": {
            "authorizationGranted": False,
            "actualEffectsVerified": False,
            "captureComplete": False,
            "issuerIndependence": "relying-policy-assignment",
        },
        "reportedPasses": passes,
        "strengths": strengths,
        "failureModes": [
            {
                **entry,
                "reasonCodes": admission.reasons(entry["checkId"]),
                "rootCause": "not-established",
            }
            for entry in failures
        ],
        "coverage": {
            "plannedChecks": len(report["checks"]),
            "reportedPasses": len(passes),
            "verifiedStructuredPasses": len(strengths),
            "verifiedOriginals": len(admission.originals),
        },
        "observations": admission.to_json(),
        "measurements": _measurements(list(admission.originals.values()), len(report["checks"])),
        "blindSpots": list(blind_spots(report, admission)),
        "benchmarks": [_benchmark(run) for run in support.controls],
        "limitations": LIMITATIONS,
    }
    return {**dossier, "dossierDigest": large_digest(dossier)}


def large_digest(value: object) -> str:
    """Return what `digest` would, with the size limit put on each list entry and not the whole."""
    return sha256(_spelled(value)).hex()


def _spelled(value: object, depth: int = 0) -> bytes:
    if isinstance(value, list):
        return b"[" + b",".join(map(canon, value)) + b"]"
    if isinstance(value, dict) and depth < 2:
        names = sorted(value, key=utf16)
        members = (canon(name) + b":" + _spelled(value[name], depth + 1) for name in names)
        return b"{" + b",".join(members) + b"}"
    return canon(value)


def _finding(check: JudgedCheck, sources: dict[str, str], admission: Admission) -> CheckFinding:
    return {
        "checkId": check["id"],
        "title": check["title"],
        "dimension": check["dimension"],
        "critical": check["critical"],
        "evidenceId": check["evidenceId"],
        "source": sources[check["id"]],
        "verificationReach": admission.reach(check["id"]),
    }


def _measurements(originals: Sequence[Json], planned: int) -> Measurements:
    costs = [cost for cost in map(_cost, originals) if cost is not None]
    return {
        "cost": summed_cost(costs, planned),
        "latency": summed_time([entry["transportLatencyMs"] for entry in originals], planned),
        "label": MEASUREMENTS_LABEL,
    }


def _cost(observation: Json) -> float | None:
    """Another evaluator's response may have any shape."""
    match observation["response"]:
        case {"usage": {"costUsd": int(cost) | float(cost)}} if not isinstance(cost, bool):
            return cost if cost >= 0 else None
    return None


def summed_cost(known: Sequence[float], planned: int) -> ReportedCost:
    share, part, whole, how = _summed(known, planned)
    return {**share, "reportedSubtotalUsd": part, "reportedTotalUsd": whole, "aggregation": how}


def summed_time(known: Sequence[float], planned: int) -> ReportedTime:
    share, part, whole, how = _summed(known, planned)
    return {**share, "reportedSubtotalMs": part, "reportedTotalMs": whole, "aggregation": how}


def _summed(
    known: Sequence[float], planned: int
) -> tuple[KnownShare, float | None, float | None, str]:
    """An unknown amount is never taken for zero, so the total needs every part."""
    total = 0.0
    for amount in known:  # `sum` rounds differently from one Python to the next
        total += amount
    fits = total <= MAX_INTEGER
    subtotal = six_places(total) if known and fits else None
    coverage = six_places(len(known) / planned) if planned else 0
    return (
        {"known": len(known), "planned": planned, "coverage": coverage},
        subtotal,
        subtotal if len(known) == planned else None,
        "bounded-report" if fits else "unrepresentable-total",
    )


def _benchmark(run: Json) -> CitedControlRun:
    return {
        "catalogDigest": run["catalogDigest"],
        "runDigest": run["runDigest"],
        "summary": run["summary"],
        "fixtureOnly": True,
        "commercialRuntimesMeasured": False,
        "executionAuthenticated": False,
    }
