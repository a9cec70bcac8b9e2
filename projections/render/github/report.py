"""A gate's outcome for GitHub Actions: annotations, a step summary and outputs.

Names, reasons and details are others' text, and reach all three only through the escapes here.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import cast

from ....ledger.format.canonical import Json
from ....ledger.records.filing import untyped
from ...kya.gate_outcome import REASONS, GateOutcome
from ...kya.reports import AssessmentReport
from ..markdown import escaped
from ..text.verdicts import score_words

_MAX_ANNOTATIONS = 10  # of each level, in one step; GitHub drops the rest in silence
_MAX_LISTED = 20
_MAX_SUMMARY_JSON = 3800
_SHORT, _LONG = 200, 400

_GRANTS_NOTHING = "This applies a policy to evidence. It grants nothing, and certifies nothing."


@dataclass(frozen=True)
class StepReport:
    annotations: list[str]
    markdown: str
    outputs: dict[str, str]


def report_outcome(outcome: GateOutcome) -> StepReport:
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


def _errors(outcome: GateOutcome) -> Iterator[tuple[str, str]]:
    report, ledger = untyped(outcome.report or {}), outcome.ledger
    if not outcome.reliable:
        who = ledger.build if ledger else report["agentId"]
        yield (
            "Not reliable",
            f"{who}: {ledger.words if ledger else score_words(cast(AssessmentReport, report))}",
        )
    yield from ((code, REASONS[code]) for code in outcome.reason_codes)
    yield from ledger.unmet if ledger else ()
    yield from (("Blocker", text) for text in report.get("blockers", ()))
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
    return escaped(_one_line(text, longest))


def _summary(outcome: GateOutcome) -> Iterator[str]:
    report, ledger = untyped(outcome.report or {}), outcome.ledger
    verdict = "reliable" if outcome.reliable else "not reliable"
    lenient = ", but set not to fail" if outcome.passes and not outcome.reliable else ""
    rows = {
        "Build": ledger and ledger.build,
        **(_assessment_rows(report, outcome) if report else {}),
        "Currency": "reassess" if outcome.triggers else "current",
        "Clock": f"{outcome.now}, from {outcome.clock_source}",
        "Head": ledger and ledger.head,
        "Exit code": str(outcome.exit_code),
    }
    yield f"## KYA check: {verdict}{lenient}"
    yield from _table(ledger.table if ledger else ())
    yield from _table([("Item", "Value"), *((name, text) for name, text in rows.items() if text)])
    yield from _section("Reasons", ((code, REASONS[code]) for code in outcome.reason_codes))
    blockers = report.get("blockers", [])
    codes = report.get("blockerCodes") or ["BLOCKER"] * len(blockers)
    yield from _section("Blockers", zip(codes, blockers, strict=True))
    yield from _section("Requirements", ledger.notes if ledger else ())
    yield from _section("Triggers", ((t["code"], t["detail"]) for t in outcome.triggers))
    yield from _section("Ways out", ledger.ways_out if ledger else ())
    yield from _section("Warnings", outcome.warnings)
    yield from ("", _GRANTS_NOTHING, "", "")


def _assessment_rows(report: Json, outcome: GateOutcome) -> dict[str, str]:
    score = "{earned} of {possible}, at most {upperBound}".format_map(report["score"])
    return {
        "Agent": " / ".join(dict.fromkeys([report["agentId"], report["agentName"]])),
        "Scope": report["scopeId"],
        "Decision": report["decision"],
        "Score": "" if outcome.ledger and outcome.ledger.score_stands_for_items else score,
        "Coverage": "{coverage:g}, independent {independentCoverage:g}".format_map(report),
        "Evidence": report["evidenceMode"],
    }


def _table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    lines = [f"| {' | '.join(map(_markdown, row))} |" for row in rows]
    if lines:
        yield from ("", lines[0], "|---" * len(rows[0]) + "|", *lines[1:])


def _section(heading: str, entries: Iterable[tuple[str, str]]) -> Iterator[str]:
    if listed := list(entries):
        yield from ("", f"### {heading}", "")
        for title, text in listed[:_MAX_LISTED]:
            yield f"- **{_markdown(title)}**: {_markdown(text, _LONG)}"
        if len(listed) > _MAX_LISTED:
            yield f"- and {len(listed) - _MAX_LISTED} more"


def _outputs(outcome: GateOutcome) -> dict[str, str]:
    """Every value is one line: a word of ours, a number, a digest, or JSON in ASCII."""
    report, ledger = untyped(outcome.report or {}), outcome.ledger
    values = {
        "decision": ledger.decision if ledger else report["decision"],
        "reliable": outcome.reliable,
        "current": not outcome.triggers,
        "evidence-mode": report.get("evidenceMode", ""),
        "allow-fixture": outcome.summary.get("allowFixture", ""),
        "score": report["score"]["earned"] if report else "",
        "coverage": f"{report['coverage']:g}" if report else "",
        "independent-coverage": f"{report['independentCoverage']:g}" if report else "",
        "reason-codes": ",".join(outcome.reason_codes),
        "blocker-codes": ",".join(dict.fromkeys(report.get("blockerCodes", ()))),
        "trigger-codes": ",".join(trigger["code"] for trigger in outcome.triggers),
        "exit-code": outcome.exit_code,
        "clock-source": outcome.clock_source,
        "head": ledger.head if ledger else "",
        "summary-json": _summary_json(outcome),
    }
    return {name: v if isinstance(v, str) else json.dumps(v) for name, v in values.items()}


def _summary_json(outcome: GateOutcome) -> str:
    summary = outcome.summary
    if len(_compact(summary)) > _MAX_SUMMARY_JSON:
        kept = ("schema", "mode", "head", "build", "decision", "reliable", "score", "exitCode")
        summary = {name: summary[name] for name in (*kept, "reportDigest") if name in summary}
        summary["truncated"] = True
    return _compact(summary)


def _compact(value: object) -> str:
    return inert(json.dumps(value, separators=(",", ":"), sort_keys=True))
