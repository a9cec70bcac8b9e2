"""The members that claims have, and how they must agree with each other."""

from typing import cast, get_args

from ....ledger.format import kya_strings as kya
from ....ledger.format.canonical import Json
from ....ledger.format.shapes import (
    BOOLEAN,
    HASH,
    ID,
    TIME,
    Array,
    Integer,
    Nullable,
    Number,
    Object,
    OneOf,
    Shape,
    Text,
    checked,
    require,
)
from ....ledger.records.policy import MAX_REQUIREMENTS, TASK_TERMS_SHAPE
from ...evidence.rules import rules_numbered
from ...kya.reports import DECISIONS
from ...verdict.forms import Status
from .forms import VerdictClaims

NOT_ASSERTED = ("human identity", "authorization grant", "truthful execution")
SYNTHETIC = ("fixture", "mixed")

INPUT_DIGESTS = (
    "subjectDigest",
    "profileDigest",
    "policyDigest",
    "evaluatorDigest",
    "evidenceBundleDigest",
    "reportDigest",
)
FROM_REPORT: dict[str, Shape] = {
    **dict.fromkeys((*INPUT_DIGESTS, "scopeDigest"), HASH),
    **dict.fromkeys(("agentId", "scopeId", "profileId"), ID),
    "assessedAt": TIME,
    "selectedRunId": Nullable(ID),
    "decision": OneOf(*DECISIONS),
    "score": Object(dict.fromkeys(("earned", "possible", "upperBound"), Number(0, 1000))),
    "coverage": Number(0, 1),
    "independentCoverage": Number(0, 1),
    "evidenceMode": OneOf("runtime", *SYNTHETIC, "none"),
    "acceptedEvidenceDigests": Array(HASH, 0, 256),
    "blockerCodes": Array(ID, 0, 1024),
    "limitations": Array(Text(512), 1, 16),
}
PLACE: dict[str, Shape] = {
    "ledger": HASH,
    "head": HASH,
    "headSeq": Integer(),
    "headAt": TIME,
    "rules": Integer(1),
    "relyingPolicyDigest": HASH,
    "termsDigest": HASH,
}


_TERMS = TASK_TERMS_SHAPE.members
_REQUIREMENT = Object(
    {
        **{name: _TERMS[name] for name in ("task", "scorer", "passScore", "confidence", "by")},
        **dict.fromkeys(("passed", "counted", "runs"), Integer()),
        "status": OneOf(*get_args(Status)),
        "interval": Nullable(Object(dict.fromkeys(("low", "high"), Integer(0, 1000)))),
        "passRate": Nullable(_TERMS["passRate"]),
        "minScore": Nullable(Integer(0, 1000)),
    }
)
_OF_EVERY_VERDICT: dict[str, Shape] = {
    **{name: FROM_REPORT[name] for name in ("agentId", "subjectDigest", "assessedAt")},
    **PLACE,
    "expiresAt": TIME,
    "reliable": BOOLEAN,
    "triggers": Array(ID, 0, 64),
    "waived": Integer(),
    "tolerated": Integer(),
    "evidenceMode": FROM_REPORT["evidenceMode"],
    "measured": BOOLEAN,
    "plannedInAdvance": BOOLEAN,
    "notAsserted": Array(OneOf(*NOT_ASSERTED), 3, 3, distinct=True),
}
_OF_A_BUILD: dict[str, Shape] = {
    "build": Text(512),
    "live": BOOLEAN,
    "requirements": Array(_REQUIREMENT, 0, MAX_REQUIREMENTS + 1),
    "runtime": Nullable(ID),
    "editedPasses": Integer(),
    "lesserIncidents": Integer(),
    "setAside": Object(dict.fromkeys(("runs", "incidents", "recordings"), Integer())),
}


def checked_claims(stated: Json) -> VerdictClaims:
    """Claims have exactly the members of their rules. Rules that are too new are refused."""
    rules = rules_numbered(checked(Integer(1), stated.get("rules"), "rules"))
    is_assessed = "reportDigest" in stated or not rules.judges_builds
    members = _OF_EVERY_VERDICT | (FROM_REPORT if is_assessed else {})
    Object(members | (_OF_A_BUILD if rules.judges_builds else {})).check(stated)
    claims = cast(VerdictClaims, stated)
    mode = claims["evidenceMode"]
    require(claims["measured"] == (mode == "runtime"), f"`measured` contradicts {mode} evidence")
    if is_assessed:
        require(
            (kya.FIXTURE_LIMITATION in stated["limitations"]) == (mode in SYNTHETIC),
            f"`limitations` contradicts {mode} evidence",
        )
        require(
            (mode == "none") == (not claims["acceptedEvidenceDigests"]),
            f"`acceptedEvidenceDigests` contradicts {mode} evidence",
        )
    require(
        _is_sound(claims) or not claims["reliable"],
        "`reliable` contradicts the decision, a requirement or the triggers",
    )
    return claims


def _is_sound(claims: VerdictClaims) -> bool:
    requirements = claims.get("requirements", [])
    if "decision" in claims:
        has_grounds = claims["decision"] == "qualified" and not claims["blockerCodes"]
    else:
        has_grounds = bool(requirements or claims["runtime"])
    are_met = all(each["status"] == "met" for each in requirements)
    return has_grounds and are_met and not claims["triggers"]
