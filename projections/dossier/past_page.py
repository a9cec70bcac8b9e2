"""The sections that only a ledger can give: attempts, incidents and scores over time."""

from collections.abc import Iterable, Iterator, Sequence, Sized

from ...ledger.canonical import Json
from ...ledger.times import millis
from ..html import blocks as b
from .study import SCORED_CAMPAIGNS
from .words import aside, badge, campaign_link, cite, count, counts, moment, signer, table_or, when

_KEY: list[tuple[b.Tone, str]] = [
    ("good", "all checks passed, or resolution"),
    ("bad", "failed, broke off, or serious report"),
    ("warn", "unproven, or lesser report"),
    ("plain", "not ended, or appeal"),
]
_DRAWN_LAST = ("plain", "good", "warn", "bad")


def over_time(result: Json) -> b.Section:
    runs = [(row["at"], _attempt_tone(row), _label(row)) for row in result["attempts"]]
    filed = [(row["at"], _incident_tone(row), _subject_line(row)) for row in result["incidents"]]
    if not runs and not filed:
        return b.Section("Over time", [b.Text("Nothing has happened yet.")])
    times = [time for time, _, _ in (*runs, *filed)]
    ends = min(times), max(times)
    lanes = [("Attempts", _marks(runs, *ends)), ("Incidents", _marks(filed, *ends))]
    return b.Section("Over time", [b.Timeline(lanes, (moment(ends[0]), moment(ends[1])), _KEY)])


def attempts(result: Json, limit: int | None) -> b.Section:
    every = result["attempts"]
    assessed = result["dossier"]["assessment"]
    rows = [
        (
            when(row["at"], row["seq"]),
            _attempt_name(row),
            (badge(row["state"]), aside(row["reason"])),
            (_outcomes(row), aside(_remarks(row, assessed))),
            (signer(row["key"]), aside("" if row["trusted"] else "not trusted")),
        )
        for row in every[::-1][:limit]
    ]
    columns = ("When", "Attempt", "State", "Checks", "Signer")
    blocks = [table_or("No key of the policy has planned or signed a run.", columns, rows)]
    blocks += _cut(every, rows)
    blocks += _set_aside(result["setAside"]["attempts"] + result["setAside"]["runs"], "run")
    return b.Section("Attempts", blocks)


def incidents(result: Json, limit: int | None) -> b.Section:
    every = result["incidents"]
    rows = [
        (
            when(row["at"], row["seq"]),
            (_subject_line(row), b.Aside(f"version {row['version']}")),
            (badge(row["state"]), aside(row["reason"])),
            (signer(row["key"]), b.Aside(row["role"])),
        )
        for row in every[::-1][:limit]
    ]
    columns = ("When", "Record", "State", "Signer")
    table = table_or("No key of the policy has reported an incident.", columns, rows)
    ignored = _set_aside(result["setAside"]["incidents"], "incident record")
    return b.Section("Incidents and appeals", [table, *_cut(every, rows), *ignored])


def scores(result: Json) -> b.Section:
    if result["campaigns"] is None:
        return b.Section("Scores", [b.Text("This slice of the ledger lacks the item results.")])
    found = result["campaigns"]["scores"][::-1]
    scored = [score for score in found if not score["problem"]]
    blocks: list[b.Block] = [b.Text("No campaign can be scored.")]
    if scored:
        blocks = list(intervals(scored))
    blocks += [
        b.Notice("warn", (campaign_link(score), f" cannot be scored: {score['problem']}"))
        for score in found
        if score["problem"]
    ]
    if len(found) >= SCORED_CAMPAIGNS:
        blocks.append(b.Text(b.Aside("Any older campaigns are left out.")))
    return b.Section("Scores", blocks)


def intervals(scored: Sequence[Json]) -> Iterator[b.Block]:
    rows = [
        (
            (campaign_link(score), b.Aside(f"{score['at'][:10]}, version {score['version']}")),
            b.Range(score["score"], score["ci95"]["low"], score["ci95"]["high"]),
            "[{low}, {high}], ".format_map(score["ci95"])
            + count(score["items"], "item")
            + ("" if score["closed"] else ", still open"),
        )
        for score in scored
    ]
    yield b.Chart("intervals", ("pass rate", "95% interval"), rows)
    scope = "Every planned attempt counts. The interval covers the choice of items, and no more."
    yield b.Text(b.Aside(scope))
    for doubt in (doubt for score in scored for doubt in score["doubts"]):
        yield b.Notice("warn", ("Passes withheld by ", cite(doubt["seq"]), f": {doubt['reason']}"))


def _marks(happenings: Iterable[tuple[str, b.Tone, str]], first: str, last: str) -> list[b.Mark]:
    """Keep one mark of each tone for each spot, and draw the worst on top."""
    start, length = millis(first), millis(last) - millis(first)
    marks = {}
    for time, tone, label in happenings:
        position = round(200 * (millis(time) - start) / length) / 2 if length else 50
        marks[position, tone] = b.Mark(position, tone, f"{moment(time)}: {label}")
    return sorted(marks.values(), key=lambda mark: _DRAWN_LAST.index(mark.tone))


def _attempt_tone(row: Json) -> b.Tone:
    if row["state"] in ("planned", "started"):
        return "plain"
    if row["state"] in ("errored", "abandoned") or "fail" in row["outcomes"]:
        return "bad"
    clean = row["outcomes"].keys() == {"pass"} and row["trusted"] and not row["correctedAt"]
    return "good" if clean else "warn"


def _incident_tone(row: Json) -> b.Tone:
    if row["kind"] == "report":
        return "warn" if row["state"] == "noted" else "bad"
    return "good" if row["state"] == "accepted" else "plain"


def _label(row: Json) -> str:
    return f"{row['attempt'] or row['runId']}, {counts(row['outcomes']) or row['state']}"


def _subject_line(row: Json) -> str:
    if row["kind"] == "report":
        return f"{row['id']}, {row['severity']} severity"
    return f"{row['kind'].capitalize()} of {row['refId']}"


def _attempt_name(row: Json) -> b.Inline:
    name = (campaign_link(row), f", {row['attempt']}") if row["campaign"] else row["runId"]
    late = ", recorded after the fact" if row["afterTheFact"] else ""
    return name, b.Aside(f"version {row['version']}{late}")


def _outcomes(row: Json) -> b.Inline:
    return b.Badge(counts(row["outcomes"]), _attempt_tone(row)) if row["outcomes"] else ""


def _remarks(row: Json, report: Json) -> b.Inline | None:
    is_assessed = row["runId"] and (row["runId"], row["subject"]) == (
        report["selectedRunId"],
        report["subjectDigest"],
    )
    remarks = [source for source in row["sources"] if source != "runtime"]
    remarks += ["the assessed run"] if is_assessed else []
    remarks += [f"corrected at event {seq}" for seq in row["correctedAt"]]
    return ", ".join(remarks)


def _cut(every: Sized, shown: Sized) -> list[b.Block]:
    words = f"These are the newest of {len(every):,}. ", b.Code("kya dossier"), " lists them all."
    return [b.Text(words)] if len(shown) < len(every) else []


def _set_aside(number: int, noun: str) -> list[b.Block]:
    words = f"Set aside: {count(number, noun)} by keys that the policy does not trust."
    return [b.Notice("warn", words)] if number else []
