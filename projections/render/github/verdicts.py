"""The gate over a ledger: a verdict, as an outcome."""

from collections.abc import Iterator, Sequence

from ...kya.gate_outcome import GateOutcome, LedgerFindings, Pins, fixture_warnings
from ...verdict.answer import Verdict
from ...verdict.forms import TriggerJson, VerdictJson
from ..text.remarks import NOT_REQUIRED, remarks
from ..text.requirements import HEADINGS, findings, requirement_label, requirement_row
from ..text.verdicts import build_of, verdict_words

_RECORDS_NAMED = 3


def outcome_of(
    verdict: Verdict, pins: Pins, clock_source: str, ways_out: Sequence[tuple[str, str]]
) -> GateOutcome:
    result = verdict.members
    report = result.get("assessment")
    shown = {name: v for name, v in verdict.json.items() if name not in ("assessment", "currency")}
    if report:
        shown |= {name: report[name] for name in ("decision", "score", "reportDigest")}
    return GateOutcome(
        report=report,
        reliable=verdict.reliable,
        passes=verdict.reliable,
        reason_codes=[] if result["completeness"] == "checked" else ["HISTORY_NOT_PINNED"],
        triggers=[{**entry, "detail": _with_records(entry)} for entry in result["triggers"]],
        now=result["at"],
        clock_source=clock_source,
        warnings=[
            *pins.warnings(),
            *(fixture_warnings(report) if report else ()),
            *_let_pass(result),
        ],
        summary=shown,
        ledger=_findings(result, ways_out),
    )


def _findings(result: VerdictJson, ways_out: Sequence[tuple[str, str]]) -> LedgerFindings:
    requirements = result.get("requirements", [])
    rows = list(map(requirement_row, requirements))
    notes = [(requirement_label(each), text) for each in requirements for text in findings(each)]
    return LedgerFindings(
        head=result["head"],
        build=build_of(result),
        words=verdict_words(result),
        decision=_decision(result),
        score_stands_for_items=bool(result.get("passRate")),
        table=[HEADINGS, *rows] if rows else [],
        unmet=[
            (name, f"{status}: {passed} passed, and the bar is {bar}" if runs != "0" else status)
            for name, passed, _, _, bar, runs, status in rows
            if status != "met"
        ],
        notes=[*notes, *(each for each in remarks(result) if each[0] == NOT_REQUIRED)],
        ways_out=ways_out,
    )


def _decision(result: VerdictJson) -> str:
    """Say it in KYA's words, which are those that a workflow tests for."""
    own = result["assessment"]["decision"] if "assessment" in result else "qualified"
    statuses = {each["status"] for each in result.get("requirements", ()) if each["pool"]}
    if own != "qualified" or statuses <= {"met"}:
        return str(own)
    return "blocked" if "unmet" in statuses else "insufficient-evidence"


def _with_records(trigger: TriggerJson) -> str:
    named = (
        f"event {each['seq']}: {each['reason']}" for each in trigger["records"][:_RECORDS_NAMED]
    )
    return "; ".join([trigger["detail"].removesuffix("."), *named])


def _let_pass(result: VerdictJson) -> Iterator[tuple[str, str]]:
    for waived in result["waived"]:
        yield "Waived", "{trigger}, event {seq}: {reason}. Because: {waiver}".format_map(waived)
    for entry in result["tolerated"]:
        yield "Allowed by the policy", "event {seq}: {reason}".format_map(entry)
    if count := result["openAttempts"]:
        yield "Open attempts", f"{count} planned attempt(s) have not ended"
    said = remarks(result)
    yield from ((label.capitalize(), text) for label, text in said if label != NOT_REQUIRED)
