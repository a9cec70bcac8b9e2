"""The parts of a page that need only a `kya.assessment/v1`."""

from collections import Counter
from collections.abc import Iterator

from ...answers.dossier.forms import CheckFinding
from ...kya.reports import AssessmentReport, JudgedCheck, WeightedScore
from ..html import blocks as b
from ..text.verdicts import blockers
from .words import badge, bounded, count, in_words, moment


def assessment_alone(report: AssessmentReport) -> b.Page:
    copy = ("This page is a copy: ", b.Code("kya currency"), " tells whether it still holds.")
    lead: list[b.Block] = [*synthetic(report), *objections(report)]
    lead += [b.Figures(figures(report)), b.Paragraph(copy)]
    return b.Page("Assessment", report["agentName"], lead, sections_of(report), decision(report))


def sections_of(report: AssessmentReport, *, believed: bool = True) -> list[b.Section]:
    """Results that are not `believed` get no colour."""
    mark = badge if believed else b.Badge
    rows = [
        (check_name(check["id"], check), mark(check["status"]), check["independence"] or "nobody")
        for check in report["checks"]
    ]
    return [
        dimensions(report),
        b.Section("Checks", [b.Table(("Check", "Result", "Signed by"), rows), *rejections(report)]),
        b.Section("What this rests on", [b.Facts(basis(report))]),
        b.Section("Limits", [b.Items(report["limitations"])]),
    ]


def decision(report: AssessmentReport) -> b.Badge:
    return b.Badge(in_words(report["decision"]).capitalize(), badge(report["decision"]).tone)


def synthetic(report: AssessmentReport) -> Iterator[b.Notice]:
    if report["evidenceMode"] in ("fixture", "mixed"):
        share = "The" if report["evidenceMode"] == "fixture" else "Some of the"
        what = f" {share} evidence comes from a fixture, and measures no real agent."
        yield b.Notice("warn", (b.Badge("Synthetic.", "warn"), what))


def objections(report: AssessmentReport) -> Iterator[b.Notice]:
    tone = "bad" if report["decision"] == "qualified" else badge(report["decision"]).tone
    return (b.Notice(tone, line) for line in blockers(report))


def figures(report: AssessmentReport) -> list[tuple[str, str, str]]:
    score = report["score"]
    unproven = (
        f", and at most {score['upperBound']}" if score["upperBound"] > score["earned"] else ""
    )
    independent = f"{_percent(report['independentCoverage'])} by independent keys"
    return [
        ("Score", str(score["earned"]), f"of {score['possible']}{unproven}"),
        ("Coverage", _percent(report["coverage"]), independent),
    ]


def dimensions(report: AssessmentReport) -> b.Section:
    measured = [entry for entry in report["dimensions"] if entry["weight"]]
    rows = [(entry["id"].capitalize(), bounded(entry), _unproven(entry)) for entry in measured]
    key = ("earned", "unproven, up to the upper bound")
    blocks: list[b.Block] = [b.Chart("bounds", key, rows)]
    if absent := [entry["id"] for entry in report["dimensions"] if not entry["weight"]]:
        blocks.append(b.Paragraph(f"The profile has no check for {', '.join(absent)}."))
    return b.Section("Dimensions", blocks)


def check_name(name: str, check: JudgedCheck | CheckFinding) -> b.Inline:
    title = [] if check["title"] == name else [check["title"]]
    remarks = " · ".join([*(["Critical"] if check["critical"] else []), *title])
    return b.Code(name), b.Aside(remarks) if remarks else ""


def rejections(report: AssessmentReport) -> Iterator[b.Notice]:
    for reason, number in Counter(entry["reason"] for entry in report["rejectedEvidence"]).items():
        yield b.Notice("warn", f"{count(number, 'receipt')} rejected: {reason}")


def basis(report: AssessmentReport) -> list[tuple[str, b.Inline]]:
    return [
        ("Agent", f"{report['agentId']}, in the scope {report['scopeId']}"),
        ("Run", f"{report['selectedRunId'] or 'none'} (evidence: {report['evidenceMode']})"),
        ("Assessed", moment(report["assessedAt"])),
        ("Valid until", moment(report["validUntil"])),
        ("Subject", b.Code(report["subjectDigest"])),
        ("Profile", b.Code(report["profileDigest"])),
        ("Policy", b.Code(report["policyDigest"])),
        ("Evaluator", b.Code(report["evaluatorDigest"])),
        ("Report", b.Code(report["reportDigest"])),
    ]


def _unproven(score: WeightedScore) -> str:
    return f"at most {score['upperBound']}" if score["upperBound"] > score["earned"] else ""


def _percent(share: float) -> str:
    """Rounded down, so that only all is 100%."""
    return f"{round(share * 1_000_000) // 10_000}%"
