"""The top of a dossier: the verdict, and all that a reader must know before trusting it."""

from collections.abc import Iterator

from ...ledger.canonical import Json
from ..html import blocks as b
from ..text.layout import first_few
from ..text.verdicts import verdict_words
from .assessment_page import decision, figures, objections, synthetic
from .words import cite, count, in_words, moment

UNPINNED = "Without a pin, a cut or forked history would go unnoticed."
_RECORDS_SHOWN = 5


def answer(dossier: Json, result: Json) -> b.Badge:
    """A yes is never shown in green while the run's own originals speak against it."""
    report = dossier["assessment"]
    given = standing({**result, "assessment": report}) if result else decision(report)
    if given.tone == "good" and any(_contradictions(dossier, result)):
        return b.Badge(f"{given.text} as signed, but contradicted", "bad")
    return given


def standing(verdict: Json) -> b.Badge:
    words = verdict_words(verdict).replace("-", " ").capitalize()
    return b.Badge(words, "good" if verdict["reliable"] else "bad")


def lead(dossier: Json, result: Json) -> Iterator[b.Block]:
    yield b.Text(_summary(dossier["assessment"], result))
    yield from synthetic(dossier["assessment"])
    yield from findings(dossier, result)


def findings(dossier: Json, result: Json) -> Iterator[b.Block]:
    report, coverage = dossier["assessment"], dossier["coverage"]
    yield from _contradictions(dossier, result)
    if result:
        yield from _alarms(result)
    yield from objections(report)
    replayed = "{verifiedStructuredPasses} of {reportedPasses}".format_map(coverage)
    failed = len(dossier["failureModes"])
    critical = sum(entry["critical"] for entry in dossier["failureModes"])
    tiles = [
        *figures(report),
        ("Passes replayed", replayed, "judged again from originals"),
        ("Failed checks", f"{failed} of {coverage['plannedChecks']}", f"{critical} critical"),
    ]
    if result:
        reports = [row for row in result["incidents"] if row["kind"] == "report"]
        still_open = sum(row["state"] == "open" for row in reports)
        tiles.append(("Open incidents", str(still_open), f"of {len(reports):,} reported"))
    yield b.Figures(tiles)


def _summary(report: Json, result: Json) -> str:
    if not result:
        return (
            f"As of {moment(report['assessedAt'])}, from frozen files. "
            "They cannot show other attempts, incidents or drift."
        )
    version = result["manifest"]["agent"]["version"]
    place = f"Version {version}, at event {result['headSeq']}, as of {moment(result['at'])}."
    return place if result["completeness"] == "checked" else f"{place} {UNPINNED}"


def _contradictions(dossier: Json, result: Json) -> Iterator[b.Notice]:
    for spot in dossier["blindSpots"]:
        if spot["id"] == "contradictory-originals":
            yield _alarm("contradicted", f"{spot['detail']} {first_few(spot['checkIds'])}")
    if problem := result.get("unreadableOriginal"):
        yield _alarm("contradicted", f"The run's original does not fit its evaluator: {problem}")
    elif any(original["held"] for original in result.get("originals", ())):
        # The run itself named this original, so whatever it lacks is the assessor's doing.
        for spot in dossier["blindSpots"]:
            if spot["id"] == "original-coverage" and (lacking := _unbacked(dossier, spot)):
                yield _alarm("contradicted", f"The run's original does not back {lacking}.")
    for conflict in (result.get("campaigns") or {}).get("contradictions", ()):
        yield _alarm("contradicted", ("At ", cite(conflict["seq"]), f", {conflict['problem']}."))


def _unbacked(dossier: Json, spot: Json) -> str:
    if not dossier["observations"]["provided"]:
        return ""
    passed = [entry["checkId"] for entry in dossier["reportedPasses"]]
    return first_few([name for name in passed if name in spot["checkIds"]])


def _alarms(result: Json) -> Iterator[b.Notice]:
    for trigger in result["triggers"]:
        records = trigger["records"]
        behind = [b.Aside((cite(each["seq"]), f": {each['reason']}")) for each in records]
        if trigger["id"] == "subject-changed":
            behind = [b.Aside(first_few([change["field"] for change in result["changedFields"]]))]
        if len(behind) > _RECORDS_SHOWN:
            behind[_RECORDS_SHOWN:] = [b.Aside("and more")]
        yield _alarm(trigger["id"], (trigger["detail"], *behind))
    for entry in result["waived"]:
        waived = cite(entry["seq"]), f", {entry['reason']}", b.Aside(f"because: {entry['waiver']}")
        yield _alarm(f"waived {entry['trigger']}", waived, "warn")
    if tolerated := result["tolerated"]:
        events = first_few([str(entry["seq"]) for entry in tolerated])
        yield _alarm(
            "allowed", f"{count(len(tolerated), 'adverse run')}, at event {events}", "warn"
        )
    if later := result["laterManifests"]:
        versions = first_few([entry["version"] for entry in later])
        yield _alarm(
            "not covered", f"The agent has later manifests, of version {versions}.", "warn"
        )
    if unended := result["openAttempts"]:
        yield _alarm("not ended", count(unended, "planned attempt"), "plain")


def _alarm(name: str, content: b.Inline, tone: b.Tone = "bad") -> b.Notice:
    return b.Notice(tone, (b.Badge(f"{in_words(name).capitalize()}.", tone), " ", content))
