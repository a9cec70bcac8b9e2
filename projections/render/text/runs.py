"""What a scenario run did, and what judging it again found, as text."""

from collections import Counter
from collections.abc import Callable, Iterator

from ...campaigns.summary_forms import CampaignRunJson, RanAttempt, RejudgedJson
from .layout import completeness, counted, head_row, indented, short, table

_SHOWN = 20


def attempt_text(attempt: RanAttempt) -> list[str]:
    checks = attempt["checks"]
    outcomes: Counter[str] = Counter(check["outcome"] for check in checks)
    unmet = [check for check in checks if check["outcome"] != "pass"]
    rows = [(check["id"], check["outcome"], ", ".join(check["reasons"])) for check in unmet]
    reason = f" ({attempt['reason']})" if attempt["reason"] else ""
    return [
        f"{attempt['attempt']} {attempt['state']}{reason}: {counted(dict(outcomes.most_common()))}",
        *indented(table(rows[:_SHOWN])),
        *indented(_more(len(rows))),
        *indented(f"{code}: {detail}" for code, detail in attempt["errorDetails"].items()),
    ]


def run_text(result: CampaignRunJson, suggest: Callable[..., str]) -> Iterator[str]:
    """`suggest` spells a command from its words."""
    campaign, attempts = result["campaign"], result["attempts"]
    if result["stopped"]:
        yield f"Stopped: {result['stopped']}."
    elif not result["ran"]:
        yield "Nothing was run: no attempt is waiting."
    counts = {name: number for name, number in result["counts"].items() if number}
    sources = {source for attempt in attempts for source in attempt["sources"]} - {"runtime"}
    yield from table(
        [
            ("attempts", counted(counts)),
            *(("note", f"{source} evidence measures no real agent") for source in sorted(sources)),
            head_row(result),
        ]
    )
    for attempt in attempts:
        if attempt["state"] == "started" and (start := attempt["start"]):
            yield (
                f"{attempt['id']} was started by {short(start['key'])} at "
                f"{start['at']} and has not ended. If that run is dead:"
            )
            words = "campaign", "abandon", campaign, attempt["id"], "--reason", "killed"
            yield f"  {suggest(*words)}"
    retried = {attempt["retryOf"] for attempt in attempts}
    for attempt in attempts:
        if attempt["state"] in ("errored", "abandoned") and attempt["id"] not in retried:
            yield f"To plan another try: {suggest('campaign', 'retry', campaign, attempt['id'])}"
            break
    if any(attempt["state"] == "planned" for attempt in attempts):
        yield "Attempts are still waiting. Run this command again to carry on."
    else:
        yield f"Next: {suggest('score', 'build', '--campaign', campaign)}"


def rejudged_text(result: RejudgedJson) -> Iterator[str]:
    counts = {name: number for name, number in result["counts"].items() if number}
    if result["allReplayed"]:
        yield f"Judged {counts['replayed']} receipt(s) again. Each has the outcome that was signed."
    else:
        yield f"Not every receipt could be confirmed: {counted(counts) or 'there is none'}."
    doubtful = [each for each in result["receipts"] if each["finding"] != "replayed"]
    doubtful.sort(key=lambda each: each["finding"] != "contradicted")
    rows = [(each["attempt"], each["check"], each["finding"], each["detail"]) for each in doubtful]
    yield from indented([*table(rows[:_SHOWN]), *_more(len(rows))])
    yield from indented(result["falseReveals"])
    if counts.get("no-original"):
        yield "Originals may be erased, or not exported: see `kya export --with-originals`."
    if counts.get("not-revealed"):
        yield "Held-out cases can be judged again after `kya holdout reveal`."
    yield "This checks the judging. That the agent gave these answers is the assessor's word."
    yield from table([head_row(result)])
    yield from completeness(result)


def _more(rows: int) -> list[str]:
    return [f"and {rows - _SHOWN} more, which --json lists"] if rows > _SHOWN else []
