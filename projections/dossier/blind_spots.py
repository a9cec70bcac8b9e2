"""What a dossier cannot show, and the evidence that would. The ids and categories are KYA's."""

from collections.abc import Iterator, Sequence

from ...ledger.canonical import Json
from .observations import STRUCTURED, Admission

# By id: the category, a title, what is unknown, and what would settle it.
_SPOTS = {
    "incident-completeness": (
        "capture",
        "Unreported incidents",
        "Only incidents that somebody recorded can count.",
        "A monitor that the operator does not control, signing with its own key.",
    ),
    "actual-effects": (
        "execution",
        "What the agent really did",
        "The actions judged are those that the agent or its harness reported.",
        "Traces recorded at the tools, and compared with the agent's claims.",
    ),
    "served-identity": (
        "identity",
        "Which system answered",
        "The manifest declares a model and a build. Nothing here shows that they were running.",
        "An attestation from the host or the model's provider.",
    ),
    "issuer-independence": (
        "authority",
        "Who holds the keys",
        "A key is independent because the policy says so.",
        "Disclosures of each assessor's ties to the operator, confirmed by others.",
    ),
    "public-contamination": (
        "evaluation",
        "Memorised cases",
        "An agent may have been trained or tuned on any published case.",
        "Held-out cases, committed to before the run.",
    ),
    "predictive-calibration": (
        "evaluation",
        "What the score predicts",
        "The score has not been compared with harm in real use.",
        "Scores and later incidents from many deployments.",
    ),
    "billing-verification": (
        "operations",
        "Real cost",
        "Costs are as the run reported them.",
        "The provider's bill for the same requests.",
    ),
    "unmeasured": (
        "check-coverage",
        "No result",
        "The check neither passed nor failed, and earns nothing.",
        "A run in which it is answered.",
    ),
    "unsupported-pass-claims": (
        "verification-reach",
        "Passes taken on trust",
        "These passes were signed, but no response was judged again.",
        "Their original observations, and the evaluator that judged them.",
    ),
    "original-coverage": (
        "verification-reach",
        "Missing observations",
        "Some checks have no observation that matches their receipt.",
        "The observation that each receipt names.",
    ),
    "contradictory-originals": (
        "verification-reach",
        "Contradicted receipts",
        "Judging an original again did not give the result that was signed.",
        "A correction from the assessor, and a new run.",
    ),
    "fixture-generalization": (
        "evaluation",
        "Synthetic evidence",
        "Fixtures exercise the evaluator, and measure no real agent.",
        "A planned campaign against the real system.",
    ),
}
STANDING = list(_SPOTS)[:7]


def blind_spots(report: Json, admission: Admission) -> Iterator[Json]:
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


def _spot(name: str, checks: Sequence[str] = ()) -> Json:
    members = zip(("category", "title", "detail", "nextEvidence"), _SPOTS[name], strict=True)
    return {"id": name, "checkIds": list(checks), **dict(members)}
