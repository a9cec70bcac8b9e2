"""What a dossier cannot show, and the evidence that would. The ids and categories are KYA's."""

from collections.abc import Iterator, Sequence

from ...kya.reports import AssessmentReport
from .forms import BlindSpot
from .frozen_words import BLIND_SPOTS
from .observations import STRUCTURED, Admission

STANDING = list(BLIND_SPOTS)[:7]


def blind_spots(report: AssessmentReport, admission: Admission) -> Iterator[BlindSpot]:
    yield from map(_spot, STANDING)
    checks = report["checks"]
    for check in checks:
        if check["status"] not in ("pass", "fail"):
            yield {**_spot("unmeasured", [check["id"]]), "id": f"unmeasured:{check['id']}"}
    passed = [check["id"] for check in checks if check["status"] == "pass"]
    if asserted := [name for name in passed if admission.reach(name) != STRUCTURED]:
        yield _spot("unsupported-pass-claims", asserted)
    if lacking := [check["id"] for check in checks if check["id"] not in admission.originals]:
        yield _spot("original-coverage", lacking)
    if admission.contradicted:
        yield _spot("contradictory-originals", admission.contradicted)
    if report["evidenceMode"] in ("fixture", "mixed"):
        yield _spot("fixture-generalization")


def _spot(name: str, checks: Sequence[str] = ()) -> BlindSpot:
    category, title, detail, next_evidence = BLIND_SPOTS[name]
    return {
        "id": name,
        "checkIds": list(checks),
        "category": category,
        "title": title,
        "detail": detail,
        "nextEvidence": next_evidence,
    }
