"""The sections that KYA's dossier gives. `result` is the ledger's result around it, or empty."""

from collections.abc import Iterator

from ...ledger.canonical import Json
from ..html import blocks as b
from ..text.layout import first_few
from .assessment_page import check_name, rejections
from .blind_spots import STANDING
from .observations import STRUCTURED
from .words import aside, badge, campaign_link, cite, count, counts, table_or


def passes(dossier: Json, result: Json) -> b.Section:
    rows = [
        (check_name(entry), _reach(entry), _items(entry, result) or f"{entry['source']} receipt")
        for entry in dossier["reportedPasses"]
    ]
    meaning = (
        "A replayed pass was judged again from the agent's original response. "
        "An asserted pass is its signer's word."
    )
    blocks: list[b.Block] = [b.Text(meaning if rows else "No check passed.")]
    blocks += [b.Table(("Check", "Support", "Evidence"), rows)] if rows else []
    return b.Section("Passes", [*blocks, *_originals(dossier, result)])


def failures(dossier: Json, result: Json) -> b.Section:
    report = dossier["assessment"]
    rows: list[tuple[b.Inline, ...]] = [
        (check_name(entry), (badge("fail"), " ", _reach(entry)), _why_failed(entry, result))
        for entry in dossier["failureModes"]
    ]
    rows += [
        (check_name(check), badge(check["status"]), _items(check, result) or "earns nothing")
        for check in report["checks"]
        if check["status"] not in ("pass", "fail")
    ]
    table = table_or("Every check of the assessed run passed.", ("Check", "Result", "Why"), rows)
    return b.Section("Failures and gaps", [*rejections(report), table])


def cost(dossier: Json, result: Json) -> b.Section:
    measured = dossier["measurements"]
    rows: list[tuple[b.Inline, ...]] = [
        ("The assessed run's observations", _money(measured["cost"]), _time(measured["latency"]))
    ]
    for score in (result.get("campaigns") or {}).get("scores", ()):
        if not score["problem"]:
            name = campaign_link(score), b.Aside(f"all attempts, version {score['version']}")
            rows.append((name, _money(score["cost"]), _time(score["duration"])))
    known = [row for row in rows if row[1:] != ("not reported", "not reported")]
    table = table_or("No cost or time was reported.", ("Of", "Cost", "Time"), known)
    return b.Section("Cost", [table, b.Text(b.Aside("As reported, and checked against no bill."))])


def controls(dossier: Json) -> b.Section:
    rows = [
        (
            b.Code(run["runDigest"][:12]),
            badge("pass" if run["summary"]["allPassed"] else "fail"),
            "{passed} of {possible} gave their known result".format_map(run["summary"]),
        )
        for run in dossier["benchmarks"]
    ]
    table = table_or("No control run was supplied.", ("Run", "Result", "Controls"), rows)
    scope = "Controls put synthetic cases to the core evaluator. They say nothing about the agent."
    return b.Section("Controls", [table, b.Text(b.Aside(scope))])


def blind_spots(dossier: Json) -> b.Section:
    """This dossier's own come first, with all unmeasured checks in one row."""
    merged: dict[str, Json] = {}
    for spot in sorted(dossier["blindSpots"], key=lambda spot: spot["id"] in STANDING):
        merged.setdefault(spot["title"], {**spot, "checkIds": []})["checkIds"] += spot["checkIds"]
    rows = [
        (title, (spot["detail"], aside(first_few(spot["checkIds"]))), spot["nextEvidence"])
        for title, spot in merged.items()
    ]
    table = b.Table(("Blind spot", "What is unknown", "What would settle it"), rows)
    return b.Section("Blind spots", [table, b.Items(dossier["limitations"])])


def _reach(entry: Json) -> b.Badge:
    if entry["verificationReach"] != STRUCTURED:
        return b.Badge("asserted", "warn")
    return b.Badge("replayed", "plain" if "reasonCodes" in entry else "good")


def _why_failed(entry: Json, result: Json) -> b.Inline:
    return ", ".join(entry["reasonCodes"]) or _items(entry, result) or "no reason was replayed"


def _items(check: Json, result: Json) -> b.Inline:
    for entry in (result.get("campaigns") or {}).get("items", ()):
        if entry["checkId"] == check.get("checkId", check.get("id")):
            found = dict(entry["counts"])
            unpassed = entry["firstUnpassed"] and f"Not passed: {first_few(entry['firstUnpassed'])}"
            return f"{count(found.pop('planned'), 'item')}: {counts(found)}", aside(unpassed)
    return ""


def _originals(dossier: Json, result: Json) -> Iterator[b.Block]:
    by_code: dict[str, list[str]] = {}
    for entry in dossier["observations"]["rejected"]:
        by_code.setdefault(entry["code"], []).append(str(entry["index"]))
    for code, indexes in by_code.items():
        what = count(len(indexes), "observation")
        yield b.Notice("warn", f"{what} rejected as {code}, at index {first_few(indexes)}")
    for original in result.get("originals", ()):
        state: b.Inline = "was at hand, and has its digest"
        if not original["held"]:
            erased = original["erasedAt"]
            state = ("was erased at ", cite(erased)) if erased else "was not at hand"
        yield b.Text(b.Aside(("The original ", b.Code(original["digest"][:12]), " ", state, ".")))


def _money(measured: Json) -> b.Inline:
    total = measured["reportedSubtotalUsd"]
    amount = None if total is None else f"{total:,.6f}".rstrip("0").rstrip(".")
    return _so_far(amount and f"USD {amount}", measured)


def _time(measured: Json) -> b.Inline:
    total = measured["reportedSubtotalMs"]
    return _so_far(None if total is None else f"{total / 1000:,.2f} s", measured)


def _so_far(amount: str | None, measured: Json) -> b.Inline:
    if amount is None:
        return "too large to add up" if measured["known"] else "not reported"
    if measured["known"] == measured["planned"]:
        return amount
    return f"at least {amount}", b.Aside("known for {known:,} of {planned:,}".format_map(measured))
