"""Campaign summaries and replays as text."""

from collections import Counter
from collections.abc import Iterator

from ....ledger.format.canonical import Json
from ...campaigns.summary_forms import AttemptSummary, CampaignSummary
from .layout import completeness, counted, head_row, indented, short, table
from .verdicts import decision_words, reasons, verdict_words


def summary_text(result: CampaignSummary) -> list[str]:
    return [*_campaign(result), "", *table([head_row(result)]), *completeness(result)]


def replay_text(result: Json) -> list[str]:
    """For rules 1, whose results name no builds. `replays.py` has the report."""
    lines = []
    for campaign in result["campaigns"]:
        lines += [*_campaign(campaign), *indented(_verdicts(campaign)), ""]
    count = len(result["campaigns"])
    if not count:
        lines.append("There is no campaign to replay.")
    elif result["complete"]:
        lines.append(f"Replayed {count} campaign(s). Every planned attempt is accounted for.")
    else:
        lines.append(f"Replayed {count} campaign(s), but not all are complete.")
    if not result["everyCampaign"]:
        lines.append("This head may hold other campaigns, which were not replayed.")
    return [*lines, *table([("as of", result["at"]), head_row(result)])]


def timing_of(campaign: CampaignSummary) -> str:
    if not campaign["afterTheFact"]:
        return f"due {campaign['deadline']}"
    is_late = any(attempt["afterTheFact"] for attempt in campaign["attempts"])
    return "after the fact" if is_late else "announced in advance"


def _campaign(campaign: CampaignSummary) -> list[str]:
    counts = {name: number for name, number in campaign["counts"].items() if number}
    attempts = campaign["attempts"]
    several = len({attempt["subject"] for attempt in attempts}) > 1
    return [
        f"Campaign {campaign['campaign']}",
        f"  {campaign['name']}, planned by {short(campaign['planner'])}, {timing_of(campaign)}",
        f"  attempts: {counted(counts)}",
        *indented(indented(table(_attempt_row(attempt, several) for attempt in attempts))),
        *indented(_remarks(campaign)),
    ]


def _attempt_row(attempt: AttemptSummary, with_subject: bool) -> list[str]:
    checks = Counter(attempt["checks"].values())
    notes = [
        f"checks: {counted(dict(sorted(checks.items())))}" if checks else None,
        f"items: {counted(attempt['items'])}" if attempt["items"] and attempt["imported"] else None,
        attempt["reason"],
        *(source for source in attempt["sources"] if source != "runtime"),
        "after-the-fact" if attempt["afterTheFact"] else None,
    ]
    return [
        attempt["id"],
        *([f"of {short(attempt['subject'])}"] if with_subject else []),
        attempt["state"],
        f"by {short(attempt['assessor'])}" if attempt["assessor"] else "",
        "; ".join(filter(None, notes)),
    ]


def _remarks(campaign: CampaignSummary) -> Iterator[str]:
    executions = campaign["executions"]
    if campaign["counts"]["retried"] and executions["total"]:
        outcomes = {name: executions[name] for name in ("pass", "fail", "error")}
        yield f"{executions['total']} distinct executions: {counted(outcomes)}"
    for attempt in campaign["attempts"]:
        if attempt["editedItems"]:
            yield f"{attempt['id']}: {attempt['editedItems']} score(s) were edited after the run"
        for entry in attempt["corrections"]:
            where = f"by {short(entry['key'])} at event {entry['seq']}"
            yield f"{attempt['id']}: corrected {where}: {entry['reason']}"
    for conflict in campaign["conflicts"]:
        yield f"conflict at event {conflict['seq']}: {conflict['problem']}"
    if campaign["setAside"]:
        yield f"set aside: {campaign['setAside']} record(s) by keys that the plan does not name"


def _verdicts(campaign: Json) -> Iterator[str]:
    keys = (
        f"{short(key['id'])} ({'revoked' if key['revoked'] else key['role']})"
        for key in campaign["trustedKeys"]
    )
    yield f"trusted by the plan's own policy: {', '.join(keys) or 'no key'}"
    for subject in campaign["subjects"]:
        if subject["problem"]:
            yield f"{short(subject['subject'])}: not judged: {subject['problem']}"
            continue
        report = subject["assessment"]
        name = f"{report['agentId']} ({short(subject['subject'])})"
        yield f"{name}: {verdict_words(subject)}; assessed as {decision_words(subject)}"
        yield from indented(reasons(subject))
