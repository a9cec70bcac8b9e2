"""The list of agents, and the policies that judged each."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ....ledger.log.views import View
from ...answers.agents.choosing import NamedPolicy
from ...answers.agents.judging import AgentJudgement, AgentJudgements
from ...verdict.forms import VerdictJson
from ..dossier.verdict_page import UNPINNED, standing
from ..dossier.words import aside, badge, bounded, count, in_words, moment
from ..html import blocks as b
from ..text.remarks import remarks
from ..text.requirements import requirement_label

_RESULTS_SHOWN = 4
_ORIGINS = {"given": "your policy ", "saved": "its saved policy ", "planned": ""}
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
    rows: Sequence[AgentJudgements],
    waiting: Waiting,
    total: int,
    search: Sequence[b.Block],
) -> b.Page:
    """`search` holds the form and the links that lead to the other agents."""
    tones = Counter(answer_badge(row.worst).tone for row in rows)
    among = f"of the {count(len(rows), 'agent')} listed below"
    is_own_word = any(row.worst.is_own_word for row in rows)
    figures = [
        ("Agents", f"{total:,}", "found in the ledger"),
        (
            "Reliable on their own terms" if is_own_word else "Reliable",
            str(sum(row.worst.is_reliable for row in rows)),
            among,
        ),
        ("Not reliable", str(tones["bad"]), among),
        ("Events", f"{view.seal.seq + 1:,}", f"sealed {moment(view.at)}"),
    ]
    lead: list[b.Block] = [
        b.Paragraph(f"As of {moment(now)}. {'' if view.pinned else UNPINNED}"),
        b.Figures(figures),
    ]
    if is_own_word:
        lead.insert(1, b.Notice("warn", _OWN_POLICY))
    table = b.Table(("Agent", "Verdict", "Why", "Results", "Drift"), list(map(_row, rows)))
    blocks = [table if rows else b.Paragraph("No agent matches."), *search]
    if waiting.agents:
        names = [b.Link(name, "/agent", {"id": name}) for name in waiting.agents]
        judge = b.Link(f"Judge all {len(rows) + len(names)}", "/", waiting.query)
        why = "Long histories take time, so these are not judged yet. Open one, or wait for all."
        blocks[1:1] = [b.Notice("plain", (why, " ", judge)), b.Pager(names)]
    return b.Page("Dashboard", "Which agents are reliable?", lead, [b.Section("Agents", blocks)])


def basis(judged: AgentJudgements) -> Iterator[b.Block]:
    """Name the build and the policy, and what any other policy that applies has to say."""
    worst, events = judged.worst, b.Link("See its events", "/events", {"agent": judged.agent})
    if not worst.by:
        yield b.Paragraph(events)
        return
    build = ("The build ", b.Code(worst.build), " is judged") if worst.build else "Tried"
    yield b.Paragraph((build, " by ", _policy(worst.by), ". ", events))
    if worst.is_own_word:
        yield b.Notice("warn", _OWN_POLICY)
    if len(judged.each) > 1:
        yield b.Paragraph(f"{len(judged.each)} of your policies apply, and it must meet them all.")
        rows = [
            (b.Code(each.by.name), each.build or "", _among(each, worst), _why(each))
            for each in judged.each
            if each.by
        ]
        yield b.Table(("Policy", "Build", "Verdict", "Why"), rows)


def _policy(by: NamedPolicy) -> b.Inline:
    return by.name if by.origin == "planned" else (_ORIGINS[by.origin], b.Code(by.name))


def answer_badge(judgement: AgentJudgement) -> b.Badge:
    if judgement.verdict is None:
        return b.Badge("Not judged", "warn")
    if not judgement.is_reliable:
        return b.Badge("Not reliable", "bad")
    return tempered(standing(judgement.verdict.members), judgement)


def _among(judgement: AgentJudgement, worst: AgentJudgement) -> b.Badge:
    is_overruled = judgement.is_reliable and not worst.is_reliable
    return b.Badge("Reliable by this one alone") if is_overruled else answer_badge(judgement)


def tempered(answer: b.Badge, judgement: AgentJudgement) -> b.Badge:
    """Any writer can commit a plan whose policy trusts only itself, so that earns no green."""
    is_unearned = answer.tone == "good" and judgement.is_own_word
    return b.Badge("Reliable on its own terms") if is_unearned else answer


def _row(judged: AgentJudgements) -> tuple[b.Inline, ...]:
    worst, number = judged.worst, len(judged.each)
    build = "no version" if worst.build == judged.agent else worst.build
    if worst.verdict is not None and (newer := worst.verdict.json["newerBuild"]):
        build = f"{build}, not the newer {newer}"
    # The id is unique, and the name is anyone's to choose.
    name = b.Link(judged.agent, "/agent", {"id": judged.agent}), aside(build)
    several = f", of {number} that apply" if number > 1 else ""
    answer = answer_badge(worst), aside(("by ", _policy(worst.by), several) if worst.by else None)
    runtime = aside("" if worst.verdict is None else "not recorded")
    if found := worst.drift:
        runtime = badge(found["status"]), aside(f"version {found['version']}")
    if worst.verdict is None:
        return name, answer, _why(worst), "", runtime
    noted = ", ".join(dict(remarks(worst.verdict.members)))
    why = _why(worst), aside(noted and f"See its page for: {noted}")
    return name, answer, why, _results(worst.verdict.members), runtime


def _results(verdict: VerdictJson) -> b.Inline:
    """Those that are not met come first. A profile's score shows only where it is the bar."""
    report, ranked = verdict.get("assessment"), verdict["requirements"]
    ranked = sorted(ranked, key=lambda each: each["status"] == "met")
    lines: list[b.Inline] = []
    for each in ranked[:_RESULTS_SHOWN]:
        if report and not each["passRate"]:
            lines.append(bounded(report["score"]))
        else:
            rate = f"{each['passed']:,} of {each['counted']:,}" if each["counted"] else "no results"
            lines.append(b.Aside(f"{requirement_label(each)}: {rate}"))
    more = len(ranked) - len(lines)
    is_synthetic = report is not None and report["evidenceMode"] in ("fixture", "mixed")
    return (
        *lines,
        aside(f"and {more} more" if more else None),
        aside("synthetic evidence" * is_synthetic),
    )


def _why(judgement: AgentJudgement) -> b.Inline:
    if judgement.verdict is None:
        return judgement.problem
    verdict = judgement.verdict.members
    report, requirements = verdict.get("assessment"), verdict["requirements"]
    reasons = [in_words(report["decision"])] if report and report["decision"] != "qualified" else []
    if short := sum(each["status"] != "met" for each in requirements if each["pool"]):
        reasons.append(f"{short} of {count(len(requirements), 'requirement')} not met")
    reasons += [in_words(trigger["id"]) for trigger in verdict["triggers"]]
    excused = len(verdict["waived"]) + len(verdict["tolerated"])
    remark = f"{count(excused, 'alarm')} waived or allowed" if excused else ""
    if not reasons:
        until = verdict["validUntil"]
        return "Meets every requirement", aside(remark or (until and f"until {until[:10]}"))
    records = [entry["reason"] for trigger in verdict["triggers"] for entry in trigger["records"]]
    first = next(iter([*(report["blockers"] if report else ()), *records, remark]))
    return ", ".join(reasons).capitalize(), aside(first[:120])
