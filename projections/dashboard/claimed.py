"""An assessment file from elsewhere. It is shown as a claim, whatever it says."""

from dataclasses import replace
from typing import Any

from ...ledger.canonical import Json
from ...ledger.errors import RefusedError
from ...ledger.records.kya import DIMENSIONS, OUTCOMES, ROLES
from ...ledger.shapes import (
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
from ..dossier.assessment_page import figures, sections_of, synthetic
from ..dossier.words import in_words
from ..html import blocks as b
from ..kya.assessment import ASSESSMENT, check_report
from ..kya.scoring import DECISIONS


class _Shown:
    """An object with at least these members, which are all that the page reads."""

    def __init__(self, members: dict[str, Shape]) -> None:
        self._object = Object(members)

    def check(self, value: Any) -> None:
        require(isinstance(value, dict), "expected an object")
        self._object.check({name: value[name] for name in self._object.members.keys() & value})


_SCORE: dict[str, Shape] = dict.fromkeys(("earned", "possible", "upperBound"), Integer(0, 1000))
_CHECK: dict[str, Shape] = {
    "id": ID,
    "title": Text(512),
    "critical": BOOLEAN,
    "status": OneOf(*OUTCOMES, "unknown"),
    "independence": Nullable(OneOf(*ROLES)),
}
_REPORT = _Shown(
    {
        "schema": OneOf(ASSESSMENT),
        **{
            f"{name}Digest": HASH
            for name in ("subject", "profile", "policy", "evaluator", "report")
        },
        **dict.fromkeys(("agentId", "scopeId", "evidenceMode"), ID),
        **dict.fromkeys(("assessedAt", "validUntil"), TIME),
        **dict.fromkeys(("coverage", "independentCoverage"), Number(0, 1)),
        **dict.fromkeys(("blockers", "limitations"), Array(Text(2048), 0, 1024)),
        "agentName": Text(512),
        "selectedRunId": Nullable(ID),
        "decision": OneOf(*DECISIONS),
        "score": _Shown(_SCORE),
        "dimensions": Array(
            _Shown({**_SCORE, "id": OneOf(*DIMENSIONS), "weight": Integer()}), 0, 6
        ),
        "checks": Array(_Shown(_CHECK), 0, 256),
        "rejectedEvidence": Array(_Shown({"reason": Text(2048)}), 0, 4096),
    }
)


def upload_page() -> b.Page:
    form = b.Form("/claimed", "Show it", [("file", "An assessment.json", "")], upload=True)
    purpose = (
        "Look at an assessment that someone sent you. It is not verified, and it is not stored."
    )
    return b.Page("From elsewhere", "Open a file", [b.Text(purpose), form])


def claimed_page(document: Any) -> b.Page:
    """Take KYA's report, or a result or a dossier that holds one."""
    for wrapper in ("dossier", "assessment"):
        document = document.get(wrapper, document) if isinstance(document, dict) else document
    report: Json = checked(_REPORT, document, "this is not an assessment")
    caution = (
        "Anyone can write such a file, and nothing in it was checked against the ledger. ",
        b.Code("kya currency --assessment"),
        " does that.",
    )
    lead: list[b.Block] = [b.Notice("warn", caution)]
    try:
        check_report(report)
    except RefusedError as error:
        lead.append(b.Notice("bad", str(error)))
    said = [("Claimed decision", in_words(report["decision"]).capitalize(), "says the file")]
    said += [(f"Claimed {name.lower()}", value, note) for name, value, note in figures(report)]
    lead += [*synthetic(report), *(b.Notice("plain", line) for line in report["blockers"][:10])]
    sections = [
        replace(section, title=f"{section.title}, as claimed")
        for section in sections_of(report, believed=False)
    ]
    answer = b.Badge("Claimed, not verified", "warn")
    return b.Page("From elsewhere", report["agentName"], [*lead, b.Figures(said)], sections, answer)
