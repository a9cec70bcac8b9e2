"""An assessment file from elsewhere. It is shown as a claim, whatever it says."""

from dataclasses import replace
from typing import Any, get_args

from ....ledger.format.errors import RefusedError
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
    ShapeError,
    Text,
    checked,
)
from ....ledger.records.kya import DIMENSIONS, OUTCOMES, ROLES
from ...answers.unverified import admits_contradiction, claims_a_yes, claims_all_met, scores_checks
from ...kya.assessment import ASSESSMENT, check_report
from ...kya.reports import DECISIONS, AssessmentReport
from ...verdict.forms import Status, VerdictJson
from ..dossier.assessment_page import figures, sections_of, synthetic
from ..dossier.words import in_words
from ..html import blocks as b
from ..text.requirements import requirement_name


class _Shown:
    """An object with at least these members, which are all that the page reads."""

    def __init__(self, members: dict[str, Shape]) -> None:
        self._object = Object(members)

    def check(self, value: object) -> None:
        if not isinstance(value, dict):
            raise ShapeError("expected an object")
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
_VERDICT = _Shown({"reliable": BOOLEAN, "triggers": Array(_Shown({"id": ID}), 0, 256)})
_REQUIREMENT: dict[str, Shape] = {
    "task": Text(512),
    "scorer": Nullable(Text(512)),
    "status": OneOf(*get_args(Status)),
    "passed": Integer(),
    "counted": Integer(),
}
_OF_A_BUILD = _Shown({"build": Text(1024), "requirements": Array(_Shown(_REQUIREMENT), 0, 1024)})
_UNVERIFIED = b.Badge("Claimed, not verified", "warn")
_NO = b.Badge("Not reliable, says the file", "bad")
_CAUTION = (
    "Anyone can write such a file, and nothing in it was checked against the ledger. ",
    b.Code("kya currency"),
    " gives the ledger's own answer.",
)
_CONTRADICTED = b.Notice("bad", "The file says that the run's own records contradict it.")
_NO_VERDICT = (
    "This is an assessment of one run, and no verdict. "
    "It leaves out incidents and the build's other runs."
)


def upload_page() -> b.Page:
    form = b.Form(
        "/claimed",
        "Show it",
        [("file", "A dossier, a verdict or an assessment, as JSON", "")],
        upload=True,
    )
    purpose = "Look at a file that someone sent you. It is not verified, and it is not stored."
    return b.Page("From elsewhere", "Open a file", [b.Paragraph(purpose), form])


def claimed_page(document: Any) -> b.Page:
    """Take KYA's report, or a result or a dossier that holds one."""
    is_verdict = isinstance(document, dict) and not {"reliable", "triggers"}.isdisjoint(document)
    verdict = checked(_VERDICT, document, "this is not a verdict") if is_verdict else None
    if verdict and "requirements" in document and not scores_checks(document):
        return _of_requirements(checked(_OF_A_BUILD, document, "this is not a verdict"))
    is_contradicted = admits_contradiction(document)
    for wrapper in ("dossier", "assessment"):
        document = document.get(wrapper, document) if isinstance(document, dict) else document
    report: AssessmentReport = checked(_REPORT, document, "this is not an assessment")
    lead: list[b.Block] = [b.Notice("warn", _CAUTION)]
    try:
        check_report(report)
    except RefusedError as error:
        lead.append(b.Notice("bad", str(error)))
    answer = _UNVERIFIED
    said = [(f"Claimed {name.lower()}", value, note) for name, value, note in figures(report)]
    if verdict is None:
        lead.append(b.Notice("warn", _NO_VERDICT))
        said.insert(0, ("Claimed decision", in_words(report["decision"]).capitalize(), "one run"))
    elif claims_a_yes(verdict):
        said.insert(0, ("Claimed verdict", "Reliable", "says the file"))
    else:  # its newest run may have scored well, which must not be what stands out
        answer = _NO
        said = [("Claimed verdict", "Not reliable", "says the file")]
        lead += _triggers(verdict)
    if is_contradicted:
        lead.append(_CONTRADICTED)
    lead += [*synthetic(report), *(b.Notice("plain", line) for line in report["blockers"][:10])]
    sections = [
        replace(section, title=f"{section.title}, as claimed")
        for section in sections_of(report, believed=False)
    ]
    return b.Page("From elsewhere", report["agentName"], [*lead, b.Figures(said)], sections, answer)


def _of_requirements(verdict: VerdictJson) -> b.Page:
    rows = [
        (requirement_name(each), f"{each['passed']:,} of {each['counted']:,}", each["status"])
        for each in verdict["requirements"]
    ]
    answer = _UNVERIFIED if claims_all_met(verdict) else _NO
    lead = [b.Notice("warn", _CAUTION), *_triggers(verdict)]
    lead += [_CONTRADICTED] if admits_contradiction(verdict) else []
    table = b.Section("Requirements, as claimed", [b.Table(("Task", "Passed", "Status"), rows)])
    return b.Page("From elsewhere", verdict["build"], lead, [table], answer)


def _triggers(verdict: VerdictJson) -> list[b.Notice]:
    return [b.Notice("bad", in_words(each["id"]).capitalize()) for each in verdict["triggers"]]
