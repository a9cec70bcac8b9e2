"""A campaign's score as text: the rate first, then all that a reader should hold against it."""

from collections.abc import Iterator
from typing import Final

from ....ledger.format.canonical import Json
from ...answers.scores.forms import (
    CheckCounts,
    ScoreComparisonJson,
    ScoreJson,
    ScoreNote,
    ScoreVerificationJson,
)
from ...campaigns.pass_rate import PassRateJson
from .layout import completeness, counted, head_row, indented, short, table

_DOUBTS_SHOWN = 5
_CHECKS_SHOWN = 8

_NOTES: dict[ScoreNote, str] = {
    "copied": "{} result(s) that a retry only copied count once",
    "edited": "{} score(s) were edited after the run",
    "afterEarlierErrors": "{} result(s) came after errors that the harness retried by itself",
    "canaryExposures": "{} result(s) exposed a canary",
}
_REASONS = {
    "result-invalid": "a result is not what its ledger gives",
    "evaluator-digest-differs": "they used different evaluators",
    "profile-digest-differs": "they used different profiles",
    "item-set-differs": "they are over different items",
    "evidence-source-differs": "their evidence came from different kinds of source",
    "population-incomplete": "results are missing or withheld",
}


def score_text(result: ScoreJson) -> list[str]:
    counts, rate, card = result["counts"], result["passRate"], result["card"]
    attempts = result["attempts"]
    states: Final = ("planned", "completed", "errored", "abandoned", "unaccounted")
    signers = ", ".join(map(short, result["signers"]))
    rows = [
        ("pass rate", f"{_with_interval(rate)}; Wilson, over {rate['items']} distinct item(s)"),
        *(_card_rows(card) if card else ()),
        *(("no card", entry["detail"]) for entry in result["noCard"]),
        ("results", counted({name: count for name, count in counts.items() if count})),
        ("attempts", counted({name: attempts[name] for name in states if attempts[name]})),
        (
            "evidence",
            f"{' and '.join(result['sources'])}, signed by {signers}" if signers else "none",
        ),
        ("campaign", f"{result['campaign']} ({result['name']})"),
        ("subject", result["subject"]),
        head_row(result),
    ]
    return [
        f"{result['agent']['id']}: {counts['pass']} of {counts['planned']} results passed",
        *indented(_remarks(result)),
        "",
        *table(rows),
        *_weakest(result["checks"]),
        *completeness(result),
        "A score is no verdict, and trusts no key; `kya check` applies your policy.",
    ]


def verification_text(result: ScoreVerificationJson) -> list[str]:
    if result["valid"]:
        first = f"Valid: the ledger gives this same result, with a score of {result['score']}."
    else:
        first = f"Not valid: the ledger gives another result, with a score of {result['score']}."
    remarks = [*result["problems"], *_changed_since(result)]
    if reworded := ", ".join(result["otherWording"]):
        remarks.append(f"Its facts match, but its sentences in {reworded} are not this version's.")
    return [first, *indented(remarks), *table([head_row(result)])]


def comparison_text(result: ScoreComparisonJson) -> list[str]:
    lines = []
    for side, check in ("left", result["left"]), ("right", result["right"]):
        lines += [f"{side}: {check['score'] / 10:g}% passed, at event {check['headSeq']}"]
        lines += indented([*check["problems"], *_changed_since(check)])
    if not result["comparable"]:
        reasons = (f"{reason}: {_REASONS.get(reason, reason)}" for reason in result["reasons"])
        return ["Not comparable.", *indented(reasons), *lines]
    apart = "do not overlap" if result["distinguishable"] else "overlap, so this may be chance"
    return [f"Left minus right is {result['delta']:+}. The 95% intervals {apart}.", *lines]


def _with_interval(scored: PassRateJson) -> str:
    score, low, high = (
        n / 10 for n in (scored["score"], scored["ci95"]["low"], scored["ci95"]["high"])
    )
    return f"{score:g}%, 95% interval {low:g}% to {high:g}%"


def _card_rows(card: Json) -> Iterator[tuple[str, str]]:
    results = card["results"]
    yield "card", f"{_with_interval(results['headline'])}; KYA's bootstrap"
    for label, member in (("  held out", "heldOut"), ("  public", "public")):
        if results[member]:
            yield label, _with_interval(results[member])
    yield "  digest", card["cardDigest"]


def _remarks(result: ScoreJson) -> Iterator[str]:
    attempts, notes, doubts = result["attempts"], result["notes"], result["doubts"]
    if attempts["unaccounted"]:
        yield f"{attempts['unaccounted']} attempt(s) have not ended, and count as missing"
    if attempts["retries"]:
        yield f"{attempts['retries']} attempt(s) are retries; those that they follow still count"
    if attempts["afterTheFact"]:
        yield f"{attempts['afterTheFact']} attempt(s) ran before the plan; others may be unreported"
    if "fixture" in result["sources"]:
        yield "fixture evidence measures no real agent"
    if "declaration" in result["sources"]:
        yield "a declaration never scores, so its passes are withheld"
    yield from (words.format(notes[name]) for name, words in _NOTES.items() if notes[name])
    if result["card"] and notes["unknownDurations"]:
        yield f"{notes['unknownDurations']} unknown duration(s) stand as 0 in the card"
    for doubt in doubts[:_DOUBTS_SHOWN]:
        scope = " ".join(filter(None, (doubt["attempt"], doubt["check"]))) or "every attempt"
        yield f"no pass counts for {scope}: event {doubt['seq']}: {doubt['reason']}"
    if len(doubts) > _DOUBTS_SHOWN:
        yield "and more doubts, which --json lists"


def _weakest(checks: list[CheckCounts]) -> list[str]:
    imperfect = [check for check in checks if check["pass"] < check["planned"]]
    if len(checks) == 1 or not imperfect:
        return []
    weakest = sorted(imperfect, key=lambda check: check["pass"] / check["planned"])[:_CHECKS_SHOWN]
    rows = ((check["id"], f"{check['pass']} of {check['planned']}") for check in weakest)
    heading = f"{len(imperfect)} of {len(checks)} checks did not always pass. The weakest:"
    return ["", heading, *indented(table(rows)), ""]


def _changed_since(verification: ScoreVerificationJson) -> Iterator[str]:
    if since := verification["changedSince"]:
        members = ", ".join(since["members"])
        yield f"out of date: the newest head gives a score of {since['score']}, and other {members}"
