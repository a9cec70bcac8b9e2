"""Assessments and verdicts as text: the answer first, then why, then what it rests on."""

import json
from collections.abc import Iterator

from ...ledger.canonical import Json
from .layout import completeness, first_few, head_row, indented, table
from .witnesses import witness_rows

_RECORDS_SHOWN = 5


def assessment_text(result: Json) -> list[str]:
    report = result["assessment"]
    return [
        f"{report['agentId']}: {report['decision']}",
        *indented(blockers(report)),
        "",
        *_basis(result),
        *completeness(result),
        "This leaves out incidents and earlier failures; `kya currency` weighs those too.",
    ]


def verdict_text(result: Json) -> list[str]:
    return [
        f"{result['assessment']['agentId']}: {verdict_words(result)}",
        *indented(reasons(result)),
        "",
        *_basis(result),
        *completeness(result),
    ]


def verdict_words(result: Json) -> str:
    if result["reliable"]:
        return "reliable"
    if result["triggers"]:
        return "not reliable, reassess"
    decision = result["assessment"]["decision"]
    return "not reliable, not pinned" if decision == "qualified" else f"not reliable, {decision}"


def reasons(result: Json) -> Iterator[str]:
    """Yield why a verdict is as it is, and all that the policy let pass."""
    yield from blockers(result["assessment"])
    for trigger in result["triggers"]:
        yield f"{trigger['id']}: {trigger['detail']}"
        if trigger["id"] == "subject-changed":
            yield from indented(map(_changed, result["changedFields"]))
        for record in trigger["records"][:_RECORDS_SHOWN]:
            yield f"  event {record['seq']}: {record['reason']}"
        if len(trigger["records"]) > _RECORDS_SHOWN:
            yield "  and more, which --json lists"
        if trigger["id"] == "adverse-history":
            yield "  It ages out; see also `kya policy set --max-adverse-runs`, and `waive`."
    for entry in result["waived"]:
        yield f"waived {entry['trigger']}, event {entry['seq']}: {entry['reason']}"
        yield f"  because: {entry['waiver']}"
    for entry in result["tolerated"]:
        yield f"allowed by the policy, event {entry['seq']}: {entry['reason']}"
    if result["openAttempts"]:
        yield f"note: {result['openAttempts']} planned attempt(s) have not ended"


def blockers(report: Json) -> Iterator[str]:
    """Yield each kind of blocker once: a profile may have hundreds of critical checks."""
    kinds: dict[str, list[str]] = {}
    for text in report.get("blockers", ()):
        kind, _, check = text.partition(": ")
        kinds.setdefault(kind, []).append(check)
    for kind, checks in kinds.items():
        yield f"{kind}: {first_few(checks, _RECORDS_SHOWN)}" if checks[0] else kind


def score_words(report: Json) -> str:
    score = report["score"]
    unproven = f" (at most {score['upperBound']})" if score["upperBound"] > score["earned"] else ""
    return f"{report['decision']}, score {score['earned']} of {score['possible']}{unproven}"


def _basis(result: Json) -> list[str]:
    report = result["assessment"]
    roles = sorted({check["independence"] for check in report["checks"]} - {None})
    run = f"{report['selectedRunId']}, {report['evidenceMode']} evidence, signed by "
    rows = [
        ("assessment", score_words(report)),
        ("run", run + " and ".join(roles) if roles else "no usable receipt"),
        *_run_terms(result),
        *(("set aside", f"{n} receipt(s): {why}") for why, n in result["receiptsSetAside"].items()),
        ("valid until", report["validUntil"]),
        ("as of", result["at"]),
        ("subject", result["subject"]),
        head_row(result),
        *(witness_rows(result["witnesses"]) if "witnesses" in result else ()),
    ]
    return table(rows)


def _run_terms(result: Json) -> Iterator[tuple[str, str]]:
    if rate := result.get("passRate"):
        yield "to pass", f"a check needed {share_words(rate)}"
    if result.get("plannedInAdvance") is False:
        yield "planned", "not in advance, so nothing shows that it was the only run"


def share_words(rate: str) -> str:
    return "all of its items" if rate == "1" else f"{rate} of its items"


def _changed(change: Json) -> str:
    before, after = (json.dumps(change[side], ensure_ascii=False) for side in ("before", "after"))
    return f"{change['field']}: {before:.80} -> {after:.80}"
