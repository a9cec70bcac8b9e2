"""The sections that only a ledger can give: attempts, incidents, scores and disclosures."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized

from ....ledger.format.times import millis
from ...answers.dossier.forms import (
    CampaignFindings,
    LedgerDossier,
    PastAttempt,
    PastIncident,
    ScoredCampaign,
    SignedDisclosure,
)
from ...answers.dossier.from_ledger import SCORED_CAMPAIGNS
from ...kya.reports import AssessmentReport
from ..html import blocks as b
from .words import (
    Signers,
    aside,
    badge,
    campaign_link,
    cite,
    count,
    counts,
    in_words,
    moment,
    per_mille,
    signer,
    table_or,
    when,
)

_KEY: list[tuple[b.Tone, str]] = [
    ("good", "all checks passed, or resolution"),
    ("bad", "failed, broke off, or serious report"),
    ("warn", "unproven, or lesser report"),
    ("plain", "not ended, or appeal"),
]
_DRAWN_LAST = ("plain", "good", "warn", "bad")
_SEVERITIES = ("critical", "high", "medium", "low")

SpanWords = Callable[[ScoredCampaign], str]


def incident_tone(row: PastIncident) -> b.Tone:
    if row["kind"] == "report":
        return "bad" if row["severity"] in _SEVERITIES[:2] else "warn"
    return "good" if row["state"] == "accepted" else "plain"


def over_time(
    result: LedgerDossier, tone_of: Callable[[PastIncident], b.Tone] = incident_tone
) -> b.Section:
    runs = [(row["at"], _attempt_tone(row), _label(row)) for row in result["attempts"]]
    filed = [(row["at"], tone_of(row), incident_line(row)) for row in result["incidents"]]
    if not runs and not filed:
        return b.Section("Over time", [b.Paragraph("Nothing has happened yet.")])
    times = [time for time, _, _ in (*runs, *filed)]
    ends = min(times), max(times)
    lanes = [("Attempts", _marks(runs, *ends)), ("Incidents", _marks(filed, *ends))]
    return b.Section("Over time", [b.Timeline(lanes, (moment(ends[0]), moment(ends[1])), _KEY)])


def attempts(result: LedgerDossier, report: AssessmentReport, limit: int | None) -> b.Section:
    every, names = result["attempts"], result.get("signers", {})
    rows = [
        (
            when(row["at"], row["seq"]),
            _attempt_name(row),
            (badge(row["state"]), aside(row["reason"])),
            (_outcomes(row), aside(_remarks(row, report))),
            (signer(row["key"], names), aside("" if row["trusted"] else "not trusted")),
        )
        for row in every[::-1][:limit]
    ]
    columns = ("When", "Attempt", "State", "Checks", "Signer")
    table = table_or("No key of the policy has planned or signed a run.", columns, rows)
    return b.Section("Attempts", [table, *_cut(every, rows), *_runs_set_aside(result)])


def unfinished(result: LedgerDossier, limit: int | None) -> list[b.Block]:
    """Without a profile, an attempt's checks hold the assessor's bar, so they are left out."""
    every = result["attempts"]
    odd = [row for row in every if row["state"] != "completed" or row["correctedAt"]]
    rows = [
        (
            when(row["at"], row["seq"]),
            _attempt_name(row),
            (badge(row["state"]), aside(row["reason"]), aside(_remarks(row, None))),
        )
        for row in odd[::-1][:limit]
    ]
    versions = count(len({row["version"] for row in every}), "version")
    words = f"The ledger holds {count(len(every), 'attempt')} at {versions} of this agent."
    ending = " These did not finish, or were corrected:" if rows else " All of them finished."
    table = [b.Table(("When", "Attempt", "State"), rows)] if rows else []
    summary = [b.Paragraph(words + ending)] if every else []
    return [*summary, *table, *_cut(odd, rows), *_runs_set_aside(result)]


def incidents(result: LedgerDossier, limit: int | None, why_no_text: b.Inline) -> b.Section:
    every, texts = result["incidents"], result.get("incidentTexts", {})
    still_open = Counter(row["severity"] for row in every if row["state"] == "open")
    # An open report must not fall off the end of a list that is cut.
    ordered = sorted(every, key=lambda row: (row["state"] != "open", -row["seq"]))
    rows = [incident_row(result, row) for row in ordered[:limit]]
    blocks: list[b.Block] = [b.Paragraph("No key of the policy has reported an incident.")]
    if rows:
        reported = sum(row["kind"] == "report" for row in every)
        which = counts({name: still_open[name] for name in _SEVERITIES})
        words = f"Open: {still_open.total():,} of {reported:,} reported"
        blocks = [
            b.Paragraph(
                f"{words} ({which}). High and critical ones block." if which else f"{words}."
            ),
            b.Table(("When", "Record", "State", "Signer"), rows),
            *_cut(every, rows),
        ]
    if any(row["record"] not in texts for row in ordered[:limit]):
        blocks.append(b.Paragraph(b.Aside(why_no_text)))
    ignored = set_aside(result["setAside"]["incidents"], "incident record")
    return b.Section("Incidents and appeals", [*blocks, *ignored])


def incident_row(result: LedgerDossier, row: PastIncident) -> tuple[b.Inline, ...]:
    text = result.get("incidentTexts", {}).get(row["record"])
    quote = "" if text is None else b.Quote(text)
    return (
        when(row["at"], row["seq"]),
        (incident_line(row), b.Aside(f"version {row['version']}"), quote),
        (badge(row["state"]), aside(row["reason"])),
        (signer(row["key"], result.get("signers", {})), b.Aside(row["role"])),
    )


def _from_to(score: ScoredCampaign) -> str:
    return f"{per_mille(score['ci95']['low'])} to {per_mille(score['ci95']['high'])}"


def scores(
    campaigns: CampaignFindings | None, span: SpanWords = _from_to, *, in_percent: bool = True
) -> b.Section:
    if campaigns is None:
        return b.Section(
            "Scores", [b.Paragraph("This slice of the ledger lacks the item results.")]
        )
    found = campaigns["scores"][::-1]
    scored = [score for score in found if score["problem"] is None]
    blocks: list[b.Block] = [b.Paragraph("No campaign can be scored.")]
    if scored:
        blocks = list(intervals(scored, span, in_percent=in_percent))
    blocks += [
        b.Notice(
            "warn",
            (
                campaign_link(each["name"], each["campaign"]),
                f" cannot be scored: {each['problem']}",
            ),
        )
        for each in found
        if each["problem"]
    ]
    if len(found) >= SCORED_CAMPAIGNS:
        blocks.append(b.Paragraph(b.Aside("Any older campaigns are left out.")))
    return b.Section("Scores", blocks)


def intervals(
    scored: Sequence[ScoredCampaign], span: SpanWords = _from_to, *, in_percent: bool = True
) -> Iterator[b.Block]:
    rows = [
        (
            (
                campaign_link(score["name"], score["campaign"]),
                b.Aside(f"{score['at'][:10]}, version {score['version']}"),
            ),
            b.Range(score["score"], score["ci95"]["low"], score["ci95"]["high"]),
            span(score) + ("" if score["closed"] else ", still open"),
        )
        for score in scored
    ]
    yield b.Chart("intervals", ("pass rate", "95% interval"), rows, in_percent)
    scope = "Every planned attempt counts. The interval covers the choice of items, and no more."
    yield b.Paragraph(b.Aside(scope))
    for doubt in (doubt for score in scored for doubt in score["doubts"]):
        yield b.Notice("warn", ("Passes withheld by ", cite(doubt["seq"]), f": {doubt['reason']}"))


def disclosures(found: Sequence[SignedDisclosure] | None, names: Signers) -> b.Section:
    if found is None:
        return b.Section("Disclosures", [b.Paragraph("This slice of the ledger lacks them.")])
    rows = [
        (
            when(entry["at"], entry["seq"]),
            signer(entry["assessorKeyId"], names),
            (
                ", ".join(entry["relationships"]) or f"withdraws {entry['refId']}",
                b.Aside(
                    (f"{in_words(entry['kind'])} {entry['id']}, by ", signer(entry["key"], names))
                ),
            ),
            (b.Code(entry["operatorDigest"][:12]), b.Aside(f"until {entry['expiresAt'][:10]}")),
        )
        for entry in found
    ]
    columns = ("When", "Assessor", "Ties", "To operator")
    blocks = [table_or("No tester has stated its ties to the agent's operator.", columns, rows)]
    advice = "They change no verdict. ", b.Code("kya disclosure"), " weighs them."
    return b.Section("Disclosures", [*blocks, b.Paragraph(b.Aside(advice))] if rows else blocks)


def incident_line(row: PastIncident) -> str:
    if row["kind"] == "report":
        return f"{row['id']}, {row['severity']} severity"
    return f"{row['kind'].capitalize()} of {row['refId']}"


def _marks(
    happenings: Iterable[tuple[str, b.Tone, str]], first: str, last: str
) -> list[b.TimelineMark]:
    """Keep one mark of each tone for each spot, and draw the worst on top."""
    start, length = millis(first), millis(last) - millis(first)
    marks = {}
    for time, tone, label in happenings:
        position = round(200 * (millis(time) - start) / length) / 2 if length else 50
        marks[position, tone] = b.TimelineMark(position, tone, f"{moment(time)}: {label}")
    return sorted(marks.values(), key=lambda mark: _DRAWN_LAST.index(mark.tone))


def _attempt_tone(row: PastAttempt) -> b.Tone:
    if row["state"] in ("planned", "started"):
        return "plain"
    if row["state"] in ("errored", "abandoned") or "fail" in row["outcomes"]:
        return "bad"
    clean = row["outcomes"].keys() == {"pass"} and row["trusted"] and not row["correctedAt"]
    return "good" if clean else "warn"


def _label(row: PastAttempt) -> str:
    return f"{row['attempt'] or row['runId']}, {counts(row['outcomes']) or row['state']}"


def _attempt_name(row: PastAttempt) -> b.Inline:
    name: b.Inline = row["runId"] or ""
    if row["campaign"]:
        name = campaign_link(row["name"] or "", row["campaign"]), f", {row['attempt']}"
    late = ", recorded after the fact" if row["afterTheFact"] else ""
    return name, b.Aside(f"version {row['version']}{late}")


def _outcomes(row: PastAttempt) -> b.Inline:
    return b.Badge(counts(row["outcomes"]), _attempt_tone(row)) if row["outcomes"] else ""


def _remarks(row: PastAttempt, report: AssessmentReport | None) -> str:
    assessed = report and (report["selectedRunId"], report["subjectDigest"])
    remarks = [source for source in row["sources"] if source != "runtime"]
    if row["runId"] and (row["runId"], row["subject"]) == assessed:
        remarks.append("the assessed run")
    remarks += [f"corrected at event {seq}" for seq in row["correctedAt"]]
    return ", ".join(remarks)


def _cut(every: Sized, shown: Sized) -> list[b.Block]:
    words = f"These are the newest of {len(every):,}. ", b.Code("kya dossier"), " lists them all."
    return [b.Paragraph(words)] if len(shown) < len(every) else []


def _runs_set_aside(result: LedgerDossier) -> list[b.Block]:
    return set_aside(result["setAside"]["attempts"] + result["setAside"]["runs"], "run")


def set_aside(number: int, noun: str) -> list[b.Block]:
    words = f"Set aside: {count(number, noun)} by keys that the policy does not trust."
    return [b.Notice("warn", words)] if number else []
