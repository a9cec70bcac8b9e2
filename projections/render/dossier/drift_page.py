"""Drift: what recorded runs show against the agent's claim, and the rung that each stands on."""

from ....ledger.records.runtime import RUNGS
from ...runtime.forms import CoverageJson, DriftFindingJson, DriftSummary, RecordedRunJson
from ..html import blocks as b
from ..text.runtime import claim_words
from .words import badge, cite, count, counts, in_words, when

_EVENTS_CITED = 3
_NEWEST_RUNS = 20
_NOTHING = (
    "Drift is when an agent calls tools or touches data that it said it would not. "
    "No trusted key has recorded this version's calls, so drift is unknown."
)


def drift(found: DriftSummary | None, if_unknown: str = _NOTHING) -> b.Section:
    if not found:
        return b.Section("Drift", [b.Paragraph(if_unknown)])
    set_aside = [
        b.Notice("warn", f"Set aside: {count(number, 'run')}, {why}")
        for why, number in found["runsSetAside"].items()
    ]
    if not found["runs"] and not found["findings"]:
        return b.Section("Drift", [b.Paragraph(if_unknown), *set_aside])
    facts: list[tuple[str, b.Inline]] = [
        ("Status", badge(found["status"])),
        ("Declared", claim_words(found["claim"])),
        ("No other call", _rung(found["rung"])),
        *((in_words(name).capitalize(), _coverage(of)) for name, of in found["coverage"].items()),
    ]
    blocks: list[b.Block] = [b.Facts(facts)]
    if found["findings"]:
        blocks.append(b.Table(("Finding", "Rung", "Seen"), list(map(_finding, found["findings"]))))
    blocks += [b.Notice("warn", f"Gap: {gap}") for gap in found["gaps"]]
    if runs := found["runs"][::-1][:_NEWEST_RUNS]:
        blocks.append(b.Table(("When", "Run", "Observer", "Counts"), list(map(_run, runs))))
    rungs = ", ".join(map(in_words, RUNGS))
    ladder = f"A rung is how far an observer's word goes. Lowest first: {rungs}."
    older = len(found["runs"]) - len(runs)
    note = f"{count(older, 'older run')} not listed. {ladder}" if older else ladder
    return b.Section("Drift", [*blocks, *set_aside, b.Paragraph(b.Aside(note))])


def _rung(rung: str | None) -> b.Inline:
    if rung not in RUNGS:
        return b.Badge("cannot be shown", "warn")
    return in_words(rung), b.Aside(f"rung {RUNGS.index(rung) + 1} of {len(RUNGS)}")


def _coverage(entry: CoverageJson) -> str:
    return f"coverage: {in_words(entry['coverage'])}"


def _finding(finding: DriftFindingJson) -> tuple[b.Inline, ...]:
    cited = tuple(b.Aside(cite(event["seq"])) for event in finding["events"][:_EVENTS_CITED])
    what = b.Badge(finding["severity"], "bad"), " ", finding["detail"], b.Aside(finding["detector"])
    return what, _rung(finding["rung"]), (count(finding["calls"], "call"), *cited)


def _run(run: RecordedRunJson) -> tuple[b.Inline, ...]:
    observer = in_words(run["class"]), b.Aside(f"{run['surface']}, {run['source']}")
    return when(run["endedAt"], run["seq"]), run["run"], observer, counts(run["counts"])
