"""The sections about a KYA profile's checks, and about cost."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from ...answers.dossier.conclusions import Dossier
from ...answers.dossier.forms import (
    CheckFinding,
    ItemsOfCheck,
    KnownShare,
    KyaDossier,
    OriginalAtHand,
    ReportedCost,
    ReportedTime,
    ScoredCampaign,
)
from ...answers.dossier.observations import STRUCTURED
from ..html import blocks as b
from ..text.layout import first_few
from .assessment_page import check_name, rejections
from .words import aside, badge, campaign_link, cite, count, counts, table_or

NO_BILL = b.Paragraph(b.Aside("As reported, and checked against no bill."))
CONTROLS_SCOPE = b.Paragraph(
    b.Aside("Controls put synthetic cases to the core evaluator. They say nothing about the agent.")
)

# What to say of a check in place of the usual words, by its id.
CheckNotes = Mapping[str, b.Inline]


def passes(kya: KyaDossier, originals: Sequence[OriginalAtHand], notes: CheckNotes) -> b.Section:
    rows = [
        (
            _name(entry),
            _reach(entry, "good"),
            notes.get(entry["checkId"], f"{entry['source']} receipt"),
        )
        for entry in kya["reportedPasses"]
    ]
    meaning = (
        "A replayed pass was judged again from the agent's original response. "
        "An asserted pass is its signer's word."
    )
    blocks: list[b.Block] = [b.Paragraph(meaning if rows else "No check passed.")]
    blocks += [b.Table(("Check", "Support", "Evidence"), rows)] if rows else []
    return b.Section("Passes", [*blocks, *_originals(kya, originals)])


def failures(kya: KyaDossier, notes: CheckNotes) -> b.Section:
    report = kya["assessment"]
    rows: list[tuple[b.Inline, ...]] = [
        (
            _name(entry),
            (badge("fail"), " ", _reach(entry, "plain")),
            ", ".join(entry["reasonCodes"])
            or notes.get(entry["checkId"], "no reason was replayed"),
        )
        for entry in kya["failureModes"]
    ]
    rows += [
        (
            check_name(check["id"], check),
            badge(check["status"]),
            notes.get(check["id"], "earns nothing"),
        )
        for check in report["checks"]
        if check["status"] not in ("pass", "fail")
    ]
    table = table_or("Every check of the assessed run passed.", ("Check", "Result", "Why"), rows)
    return b.Section("Failures and gaps", [*rejections(report), table])


def items_of_checks(found: Sequence[ItemsOfCheck]) -> b.Section:
    """Under rules 1, this is all that a dossier knows of the items behind a check."""
    rows = []
    for entry in found:
        outcomes = dict(entry["counts"])
        results = f"{count(outcomes.pop('planned'), 'result')}: {counts(outcomes)}"
        rows.append((b.Code(entry["checkId"]), results, ", ".join(entry["firstUnpassed"])))
    return b.Section("Item results", [b.Table(("Check", "Results", "First not passed"), rows)])


def _all_attempts(score: ScoredCampaign) -> b.Inline:
    about = b.Aside(f"all attempts, version {score['version']}, {score['at'][:10]}")
    return campaign_link(score["name"], score["campaign"]), about


def cost(
    dossier: Dossier, label: Callable[[ScoredCampaign], b.Inline] = _all_attempts
) -> Iterator[b.Section]:
    sums: list[tuple[b.Inline, ReportedCost, ReportedTime]] = []
    if dossier.kya:
        measured = dossier.kya["measurements"]
        sums.append(("The assessed run's observations", measured["cost"], measured["latency"]))
    campaigns = dossier.ledger["campaigns"] if dossier.ledger else None
    for score in campaigns["scores"] if campaigns else ():
        if score["problem"] is None:
            sums.append((label(score), score["cost"], score["duration"]))
    rows = [
        (name, _money(money), _time(time))
        for name, money, time in sums
        if money["known"] or time["known"]
    ]
    if rows:
        yield b.Section("Cost", [b.Table(("Of", "Cost", "Time"), rows), NO_BILL])


def controls(kya: KyaDossier) -> Iterator[b.Section]:
    rows = [
        (
            b.Code(run["runDigest"][:12]),
            badge("pass" if run["summary"]["allPassed"] else "fail"),
            f"{run['summary']['passed']} of {run['summary']['possible']} gave their known result",
        )
        for run in kya["benchmarks"]
    ]
    if rows:
        table = b.Table(("Run", "Result", "Controls"), rows)
        yield b.Section("Controls", [table, CONTROLS_SCOPE])


def _name(entry: CheckFinding) -> b.Inline:
    return check_name(entry["checkId"], entry)


def _reach(entry: CheckFinding, if_replayed: b.Tone) -> b.Badge:
    is_replayed = entry["verificationReach"] == STRUCTURED
    return b.Badge("replayed", if_replayed) if is_replayed else b.Badge("asserted", "warn")


def _originals(kya: KyaDossier, originals: Sequence[OriginalAtHand]) -> Iterator[b.Block]:
    by_code: dict[str, list[str]] = {}
    for entry in kya["observations"]["rejected"]:
        by_code.setdefault(entry["code"], []).append(str(entry["index"]))
    for code, indexes in by_code.items():
        what = count(len(indexes), "observation")
        yield b.Notice("warn", f"{what} rejected as {code}, at index {first_few(indexes)}")
    for original in originals:
        state: b.Inline = "was at hand, and has its digest"
        if not original["held"]:
            erased = original["erasedAt"]
            state = ("was erased at ", cite(erased)) if erased else "was not at hand"
        yield b.Paragraph(
            b.Aside(("The original ", b.Code(original["digest"][:12]), " ", state, "."))
        )


def _money(measured: ReportedCost) -> b.Inline:
    total = measured["reportedSubtotalUsd"]
    amount = None if total is None else f"{total:,.6f}".rstrip("0").rstrip(".")
    return _so_far(amount and f"USD {amount}", measured)


def _time(measured: ReportedTime) -> b.Inline:
    total = measured["reportedSubtotalMs"]
    return _so_far(None if total is None else f"{total / 1000:,.2f} s", measured)


def _so_far(amount: str | None, measured: KnownShare) -> b.Inline:
    if amount is None:
        return "too large to add up" if measured["known"] else "not reported"
    if measured["known"] == measured["planned"]:
        return amount
    return f"at least {amount}", aside(
        f"known for {measured['known']:,} of {measured['planned']:,}"
    )
