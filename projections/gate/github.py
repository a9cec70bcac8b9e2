"""A gate's outcome for GitHub Actions: annotations, a step summary and outputs.

Names, reasons and details are others' text, and reach all three only through the escapes here.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ..text.verdicts import score_words
from .outcome import REASONS, Outcome

_MAX_ANNOTATIONS = 10  # of each level, in one step; GitHub drops the rest in silence
_MAX_LISTED = 20
_MAX_SUMMARY_JSON = 3800
_SHORT, _LONG = 200, 400

_GRANTS_NOTHING = "This applies a policy to evidence. It grants nothing, and certifies nothing."
_MARKDOWN = str.maketrans(
    {
        **{mark: f"\\{mark}" for mark in "\\`*_[]()#!|~$/"},
        "&": "&amp;",
        "<": "&lt;",
        ">": "&gt;",
        # No escape stops a mail link or a mention, but a zero-width space does.
        "@": "@&#8203;",
    }
)


@dataclass(frozen=True)
class StepReport:
    annotations: list[str]
    markdown: str
    outputs: dict[str, str]


def report_outcome(outcome: Outcome) -> StepReport:
    annotations = [
        *_annotations("error", list(_errors(outcome))),
        *_annotations("warning", outcome.warnings),
    ]
    return StepReport(annotations, "\n".join(_summary(outcome)), _outputs(outcome))


def report_failure(message: str, exit_code: int) -> StepReport:
    """Say that there is no verdict, so that no later step can take silence for one."""
    title = "The ledger failed verification" if exit_code == 3 else "No verdict"
    markdown = f"## KYA check: {title.lower()}\n\nCause: {_markdown(message, _LONG)}\n\n"
    outputs = {"reliable": "false", "exit-code": str(exit_code)}
    return StepReport(_annotations("error", [(title, message)]), markdown, outputs)


def inert(line: str) -> str:
    """Defuse a log line. The runner obeys `::` at its start, and `##[` anywhere in it.

    The escapes are JSON's, so a line of JSON keeps its value.
    """
    return re.sub(r"^(\s*:):", r"\1\\u003a", line.replace("##[", "##\\u005b"))


def _errors(outcome: Outcome) -> Iterator[tuple[str, str]]:
    report = outcome.report
    if not outcome.reliable:
        yield "Not reliable", f"{report['agentId']}: {score_words(report)}"
    yield from ((code, REASONS[code]) for code in outcome.reason_codes)
    yield from (("Blocker", text) for text in report["blockers"])
    yield from ((trigger["code"], trigger["detail"]) for trigger in outcome.triggers)


def _annotations(level: str, entries: Sequence[tuple[str, str]]) -> list[str]:
    if len(entries) > _MAX_ANNOTATIONS:
        kept = _MAX_ANNOTATIONS - 1
        entries = [*entries[:kept], ("More", f"{len(entries) - kept} more; see the step summary")]
    return [
        f"::{level} title={_encoded(f'KYA: {title}', _SHORT, '%:,')}::{_encoded(text, _LONG, '%')}"
        for title, text in entries
    ]


def _encoded(text: str, longest: int, reserved: str) -> str:
    plain = _one_line(text, longest)
    return "".join(f"%{ord(char):02X}" if char in reserved else char for char in plain)


def _one_line(text: str, longest: int) -> str:
    cut = text if len(text) <= longest else text[: longest - 3] + "..."
    return "".join(char if char.isprintable() else " " for char in cut)


def _markdown(text: str, longest: int = _SHORT) -> str:
    """Return text that renders as itself, anywhere but at the start of a line."""
    return re.sub(r"(?i)(www)\.", r"\1\\.", _one_line(text, longest).translate(_MARKDOWN))


def _summary(outcome: Outcome) -> Iterator[str]:
    report = outcome.report
    verdict = "reliable" if outcome.reliable else "not reliable"
    lenient = ", but set not to fail" if outcome.passes and not outcome.reliable else ""
    rows = {
        "Agent": " / ".join(dict.fromkeys([report["agentId"], report["agentName"]])),
        "Scope": report["scopeId"],
        "Decision": report["decision"],
        "Score": "{earned} of {possible}, at most {upperBound}".format_map(report["score"]),
        "Coverage": "{coverage:g}, independent {independentCoverage:g}".format_map(report),
        "Evidence": report["evidenceMode"],
        "Currency": "reassess" if outcome.triggers else "current",
        "Clock": f"{outcome.now}, from {outcome.clock_source}",
        "Head": outcome.head,
        "Exit code": str(outcome.exit_code),
    }
    yield from (f"## KYA check: {verdict}{lenient}", "", "| Item | Value |", "|---|---|")
    yield from (f"| {name} | {_markdown(value)} |" for name, value in rows.items() if value)
    yield from _section("Reasons", ((code, REASONS[code]) for code in outcome.reason_codes))
    codes = report.get("blockerCodes") or ["BLOCKER"] * len(report["blockers"])
    yield from _section("Blockers", zip(codes, report["blockers"], strict=True))
    yield from _section("Triggers", ((t["code"], t["detail"]) for t in outcome.triggers))
    yield from _section("Warnings", outcome.warnings)
    yield from ("", _GRANTS_NOTHING, "", "")


def _section(heading: str, entries: Iterable[tuple[str, str]]) -> Iterator[str]:
    if listed := list(entries):
        yield from ("", f"### {heading}", "")
        for title, text in listed[:_MAX_LISTED]:
            yield f"- **{_markdown(title)}**: {_markdown(text, _LONG)}"
        if len(listed) > _MAX_LISTED:
            yield f"- and {len(listed) - _MAX_LISTED} more"


def _outputs(outcome: Outcome) -> dict[str, str]:
    """Every value is one line: a word of ours, a number, a digest, or JSON in ASCII."""
    report = outcome.report
    values = {
        "decision": report["decision"],
        "reliable": outcome.reliable,
        "current": not outcome.triggers,
        "evidence-mode": report["evidenceMode"],
        "allow-fixture": outcome.summary.get("allowFixture", ""),
        "score": report["score"]["earned"],
        "coverage": f"{report['coverage']:g}",
        "independent-coverage": f"{report['independentCoverage']:g}",
        "reason-codes": ",".join(outcome.reason_codes),
        "blocker-codes": ",".join(dict.fromkeys(report.get("blockerCodes", ()))),
        "trigger-codes": ",".join(trigger["code"] for trigger in outcome.triggers),
        "exit-code": outcome.exit_code,
        "clock-source": outcome.clock_source,
        "head": outcome.head or "",
        "summary-json": _summary_json(outcome),
    }
    return {name: v if isinstance(v, str) else json.dumps(v) for name, v in values.items()}


def _summary_json(outcome: Outcome) -> str:
    summary = outcome.summary
    if len(_compact(summary)) > _MAX_SUMMARY_JSON:
        kept = ("schema", "mode", "head", "decision", "reliable", "score", "exitCode")
        summary = {name: summary[name] for name in (*kept, "reportDigest") if name in summary}
        summary["truncated"] = True
    return _compact(summary)


def _compact(value: object) -> str:
    return inert(json.dumps(value, separators=(",", ":"), sort_keys=True))
