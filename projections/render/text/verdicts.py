"""Assessments and verdicts as text: the answer first, then why, then what it rests on."""

import json
from collections.abc import Iterator

from ....ledger.format.canonical import Json
from ...kya.reports import AssessmentReport
from ...verdict.answer import meets_requirements
from ...verdict.forms import VerdictJson
from .layout import completeness, first_few, head_row, indented, table
from .remarks import remarks
from .requirements import HEADINGS, findings, requirement_label, requirement_row
from .witnesses import witness_rows

_RECORDS_SHOWN = 5


def assessment_text(result: VerdictJson) -> list[str]:
    report = result["assessment"]
    return [
        f"{result.get('build') or report['agentId']}: {report['decision']}",
        *indented(blockers(report)),
        "",
        *table([*_run_rows(result), *_place_rows(result)]),
        *completeness(result),
        "This leaves out incidents and earlier failures; `kya currency` weighs those too.",
    ]


def verdict_text(result: VerdictJson) -> list[str]:
    requirements = result.get("requirements", [])
    rows = table([HEADINGS, *map(requirement_row, requirements)]) if requirements else []
    notes = [*reasons(result), *(f"{label}: {text}" for label, text in remarks(result))]
    return [
        f"{build_of(result)}: {verdict_words(result)}",
        *(["", *indented(rows)] if rows else []),
        *([""] if rows and notes else []),
        *indented(notes),
        "",
        *table([*_run_rows(result), *_place_rows(result)]),
        *completeness(result),
    ]


def build_of(result: VerdictJson) -> str:
    """Under rules 1 a verdict names only its agent."""
    return result.get("build") or str(result["assessment"]["agentId"])


def verdict_words(result: VerdictJson) -> str:
    if result["reliable"]:
        return "reliable"
    if result["triggers"]:
        return "not reliable, reassess"
    if meets_requirements(result):
        return "not reliable, not pinned"
    requirements = result.get("requirements", [])
    if not any(each["pool"] for each in requirements):
        return f"not reliable, {result['assessment']['decision']}"
    short = sum(each["status"] != "met" for each in requirements)
    return f"not reliable, {short} of {len(requirements)} requirement(s) not met"


def reasons(result: VerdictJson) -> Iterator[str]:
    """Yield why a verdict is as it is, and all that the policy let pass."""
    if "assessment" in result:
        yield from blockers(result["assessment"])
    for each in result.get("requirements", ()):
        yield from (f"{requirement_label(each)}: {text}" for text in findings(each))
    for trigger in result["triggers"]:
        yield f"{trigger['id']}: {trigger['detail']}"
        if trigger["id"] == "subject-changed":
            yield from indented(map(_changed, result["changedFields"]))
        for record in trigger["records"][:_RECORDS_SHOWN]:
            yield f"  event {record['seq']}: {record['reason']}"
        if len(trigger["records"]) > _RECORDS_SHOWN:
            yield "  and more, which --json lists"
    for entry in result["waived"]:
        yield f"waived {entry['trigger']}, event {entry['seq']}: {entry['reason']}"
        yield f"  because: {entry['waiver']}"
    for allowed in result["tolerated"]:
        yield f"allowed by the policy, event {allowed['seq']}: {allowed['reason']}"
    if result["openAttempts"]:
        yield f"note: {result['openAttempts']} planned attempt(s) have not ended"


def blockers(report: AssessmentReport) -> Iterator[str]:
    """Yield each kind of blocker once: a profile may have hundreds of critical checks."""
    kinds: dict[str, list[str]] = {}
    for text in report.get("blockers", ()):
        kind, _, check = text.partition(": ")
        kinds.setdefault(kind, []).append(check)
    for kind, checks in kinds.items():
        yield f"{kind}: {first_few(checks, _RECORDS_SHOWN)}" if checks[0] else kind


def score_words(report: AssessmentReport) -> str:
    score = report["score"]
    unproven = f" (at most {score['upperBound']})" if score["upperBound"] > score["earned"] else ""
    return f"{report['decision']}, score {score['earned']} of {score['possible']}{unproven}"


def _run_rows(result: VerdictJson) -> Iterator[tuple[str, str]]:
    requirements = result.get("requirements", [])
    if "assessment" in result:
        yield from _assessment_rows(result)
    if result.get("plannedInAdvance") is False:
        yield "planned", "not in advance, so a run could have been left out"
    elif result.get("plannedInAdvance"):
        # One run may meet several requirements of its task.
        fewest_first = sorted(requirements, key=lambda each: each["runs"])
        runs = sum({each["task"]: each["runs"] for each in fewest_first}.values())
        which = f"all {runs} runs were" if runs > 1 else "the one run was"
        yield "planned", f"{which} planned in advance"
    if own_word := [each["task"] for each in requirements if each["sizeIsOwnWord"]]:
        tasks = first_few(own_word)
        yield "size", f"of {tasks} is the log's own word, which cannot show tests that never ran"
    report = result.get("assessment", {})
    if until := result.get("validUntil") or report.get("validUntil"):
        yield "valid until", until


def _assessment_rows(result: VerdictJson) -> Iterator[tuple[str, str]]:
    report, rate = result["assessment"], result.get("passRate")
    roles = sorted({role for check in report["checks"] if (role := check["independence"])})
    run = f"{report['selectedRunId']}, {report['evidenceMode']} evidence, signed by "
    yield "assessment", decision_words(result)
    yield "run", run + " and ".join(roles) if roles else "no usable receipt"
    if rate:
        yield "to pass", f"a check needed {share_words(rate)}"
    for why, count in result["receiptsSetAside"].items():
        yield "set aside", f"{count} receipt(s): {why}"


def decision_words(result: VerdictJson) -> str:
    """Where a check stands for many items, its score of 1000 would read as their pass rate."""
    report = result["assessment"]
    return str(report["decision"]) if result.get("passRate") else score_words(report)


def _place_rows(result: VerdictJson) -> list[tuple[str, str]]:
    return [
        ("as of", result["at"]),
        ("subject", result["subject"]),
        head_row(result),
        *(witness_rows(result["witnesses"]) if "witnesses" in result else ()),
    ]


def share_words(rate: str) -> str:
    return "all of its items" if rate == "1" else f"{rate} of its items"


def _changed(change: Json) -> str:
    before, after = (json.dumps(change[side], ensure_ascii=False) for side in ("before", "after"))
    return f"{change['field']}: {before:.80} -> {after:.80}"
