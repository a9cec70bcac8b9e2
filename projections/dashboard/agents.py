"""The list of agents, and one agent's dossier as the dashboard shows it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...ledger.canonical import Json
from ...ledger.views import View
from ..dossier.drift_page import drift
from ..dossier.page import dossier_page
from ..dossier.verdict_page import UNPINNED, standing
from ..dossier.words import aside, badge, bounded, count, in_words, moment, when
from ..html import blocks as b
from ..verdict.question import manifests_of
from .judging import Origin

_LISTED = 50
_ORIGINS = {
    "given": "your policy",
    "saved": "its saved policy",
    "planned": "its own plan's policy",
}
_OWN_POLICY = (
    "An agent's own policy was chosen by whoever planned its last campaign, so it earns no green. "
    "To judge by yours, start the dashboard with --policy."
)


class Waiting(NamedTuple):
    """Agents that there was no time to judge, and the query of the page that judges them."""

    agents: Sequence[str]
    query: Mapping[str, object]


def agents_page(
    view: View,
    now: str,
    rows: Sequence[Json],
    waiting: Waiting,
    total: int,
    search: Sequence[b.Block],
) -> b.Page:
    """`search` holds the form and the links that lead to the other agents."""
    tones = Counter(_answer(row).tone for row in rows)
    among = f"of the {count(len(rows), 'agent')} judged below"
    is_own_word = any(row["origin"] not in (None, "given") for row in rows)
    figures = [
        ("Agents", f"{total:,}", "found in the ledger"),
        (
            "Reliable on their own terms" if is_own_word else "Reliable",
            str(sum(map(_is_reliable, rows))),
            among,
        ),
        ("Not reliable", str(tones["bad"]), among),
        ("Events", f"{view.seal.seq + 1:,}", f"sealed {moment(view.at)}"),
    ]
    lead: list[b.Block] = [
        b.Text(f"As of {moment(now)}. {'' if view.pinned else UNPINNED}"),
        b.Figures(figures),
    ]
    if is_own_word:
        lead.insert(1, b.Notice("warn", _OWN_POLICY))
    table = b.Table(("Agent", "Verdict", "Why", "Score", "Drift"), list(map(_row, rows)))
    blocks = [table if rows else b.Text("No agent matches."), *search]
    if waiting.agents:
        names = [b.Link(name, "/agent", {"id": name}) for name in waiting.agents]
        judge = b.Link(f"Judge all {len(rows) + len(names)}", "/", waiting.query)
        why = "Long histories take time, so these are not judged yet. Open one, or wait for all."
        blocks[1:1] = [b.Notice("plain", (why, " ", judge)), b.Pager(names)]
    return b.Page("Dashboard", "Which agents are reliable?", lead, [b.Section("Agents", blocks)])


def agent_page(view: View, result: Json, origin: Origin) -> b.Page:
    page, agent = dossier_page(result, limit=_LISTED), result["manifest"]["agent"]["id"]
    summary, *rest = page.lead
    basis = f"Judged by {_ORIGINS[origin]}. ", b.Link("See its events", "/events", {"agent": agent})
    caution = [b.Notice("warn", _OWN_POLICY)] if origin != "given" else []
    saving = b.Text(("To hand this over, write it to files with ", b.Code("kya dossier"), "."))
    return replace(
        page,
        answer=page.answer and _tempered(page.answer, origin),
        lead=[summary, b.Text(basis), *caution, *rest],
        sections=[*page.sections[:-1], _versions(view, agent), b.Section("Reproduce", [saving])],
    )


def unjudged_page(view: View, row: Json) -> b.Page:
    events = b.Link("See its events", "/events", {"agent": row["id"]})
    lead: list[b.Block] = [b.Notice("warn", row["problem"]), b.Text(events)]
    sections = [*([drift(row["drift"])] if row["drift"] else []), _versions(view, row["id"])]
    return b.Page("Agent", row["name"], lead, sections, _answer(row))


def unread(agent: str, problem: str) -> Json:
    """Return the row of an agent whose records or policy could not be read."""
    unknown = dict.fromkeys(("verdict", "drift", "origin", "version", "newestVersion"))
    return {**unknown, "id": agent, "problem": problem}


def _is_reliable(row: Json) -> bool:
    return bool(row["verdict"] and row["verdict"]["reliable"])


def _answer(row: Json) -> b.Badge:
    if not row["verdict"]:
        return b.Badge("Not judged", "warn")
    if not _is_reliable(row):
        return b.Badge("Not reliable", "bad")
    return _tempered(standing(row["verdict"]), row["origin"])


def _tempered(answer: b.Badge, origin: Origin) -> b.Badge:
    """Any writer can commit a plan whose policy trusts only itself, so that earns no green."""
    is_own_word = answer.tone == "good" and origin != "given"
    return b.Badge("Reliable on its own terms") if is_own_word else answer


def _row(row: Json) -> tuple[b.Inline, ...]:
    verdict, found = row["verdict"], row["drift"]
    newer = f", not the newer {row['newestVersion']}" * (row["newestVersion"] != row["version"])
    version = f"version {row['version']}{newer}" if row["version"] else ""
    # The id is unique, and the name is anyone's to choose.
    name = b.Link(row["id"], "/agent", {"id": row["id"]}), aside(version)
    answer = _answer(row), aside(row["origin"] and f"by {_ORIGINS[row['origin']]}")
    runtime = aside("not recorded" if verdict else "")
    if found:
        other = found["version"] != row["version"]
        runtime = badge(found["status"]), aside(f"version {found['version']}" * other)
    if not verdict:
        return name, answer, row["problem"], "", runtime
    report = verdict["assessment"]
    synthetic = aside("synthetic evidence" * (report["evidenceMode"] in ("fixture", "mixed")))
    return name, answer, _why(verdict), (bounded(report["score"]), synthetic), runtime


def _why(verdict: Json) -> b.Inline:
    report = verdict["assessment"]
    reasons = [] if report["decision"] == "qualified" else [report["decision"]]
    reasons += [trigger["id"] for trigger in verdict["triggers"]]
    excused = len(verdict["waived"]) + len(verdict["tolerated"])
    remark = f"{count(excused, 'alarm')} waived or allowed" if excused else ""
    if not reasons:
        return "Qualified", b.Aside(remark or f"until {report['validUntil'][:10]}")
    records = [entry["reason"] for trigger in verdict["triggers"] for entry in trigger["records"]]
    first = next(iter([*report["blockers"], *records, remark]))
    return ", ".join(map(in_words, reasons)).capitalize(), aside(first[:120])


def _versions(view: View, agent: str) -> b.Section:
    rows = [
        (
            when(event.at, event.seq),
            b.Link(event.payload["agent"]["version"], "/agent", {"id": agent, "subject": subject}),
            "{model}, in {harness}".format_map(event.payload["system"]),
            b.Code(subject[:12]),
        )
        for subject, event in list(manifests_of(view, agent).items())[::-1][:_LISTED]
    ]
    return b.Section("Manifests", [b.Table(("When", "Version", "Model", "Subject"), rows)])
