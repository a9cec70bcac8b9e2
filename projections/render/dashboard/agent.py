"""One agent's page, and one build's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ....ledger.log.views import View
from ...answers.agents.judging import AgentJudgements
from ...answers.agents.recent_builds import Stretch
from ...answers.changes.reading import Build
from ...answers.dossier.conclusions import Dossier
from ...answers.dossier.forms import LedgerDossier, TestedTask
from ...evidence.builds import build_name, manifests_of
from ..dossier import checks_page, past_page, tasks_page
from ..dossier.assessment_page import synthetic
from ..dossier.drift_page import drift
from ..dossier.page import of_checks, rests_on
from ..dossier.verdict_page import answer, findings, place
from ..dossier.words import when
from ..html import blocks as b
from .agents import answer_badge, basis, tempered
from .requirements import ways_out
from .trends import build_link, builds_section, diff_link, rates_section

BUILDS_PER_PAGE = 60
_LISTED = 50
_ITEMS_AT_A_GLANCE = 100
_NO_TOKEN = "To read what incidents say, open the address that kya ui printed, with its token."
_NO_ORIGINAL = "Where a record has no text, its original was erased or is kept elsewhere."
_NO_HISTORY = b.Notice("plain", "This slice of the ledger lacks other builds' results.")


@dataclass(frozen=True)
class JudgedBuild:
    """`dossier` is built around the worst of the `judged`, and `ledger` is its own part of it."""

    judged: AgentJudgements
    dossier: Dossier
    ledger: LedgerDossier
    previous: Build | None
    may_read_originals: bool


def agent_page(view: View, shown: JudgedBuild, stretch: Stretch | None) -> b.Page:
    agent, ledger = shown.judged.agent, shown.ledger
    requirements = ledger["requirements"]
    sections = [
        *(rates_section(agent, stretch, requirements) if stretch else ()),
        *_not_passed(shown, ledger["tasks"], _ITEMS_AT_A_GLANCE),
        *ways_out(ledger),
        _incidents(shown),
        *of_checks(shown.dossier),
        drift(ledger["drift"]),
    ]
    if stretch and stretch.builds:
        builds = builds_section(agent, stretch, requirements, BUILDS_PER_PAGE)
        sections.insert(1 if stretch.newer else len(sections), builds)
    else:
        sections.append(_manifests(view, agent))
    onward = build_link("All items and runs of this build", agent, ledger["subject"])
    lead = [*_lead(shown, onward), *([] if stretch else [_NO_HISTORY])]
    return b.Page("Agent", shown.dossier.name, lead, sections, _answer(shown))


def build_page(shown: JudgedBuild, aged_out: Sequence[TestedTask]) -> b.Page:
    """`aged_out` holds what the build ran, if its verdict counts none of that any longer."""
    dossier, ledger = shown.dossier, shown.ledger
    tasks, names = aged_out or ledger["tasks"], ledger["signers"]
    lead = list(_lead(shown, b.Link("All builds", "/agent", {"id": shown.judged.agent})))
    if aged_out:
        lead.append(b.Notice("plain", "These runs are too old to count. They are listed below."))
    runs = tasks_page.runs_table(tasks, names, None)
    tested = [] if aged_out else tasks_page.tested(tasks, ledger["requirements"], names)
    sections = [*_not_passed(shown, tasks, None), *ways_out(ledger), *of_checks(dossier)]
    sections += [b.Section("Runs", [*tested, *runs])] if runs else []
    if dossier.kya:
        sections.append(past_page.attempts(ledger, dossier.report, _LISTED))
    sections += [_incidents(shown), drift(ledger["drift"]), *checks_page.cost(dossier)]
    sections += [past_page.disclosures(ledger["disclosures"], names), rests_on(dossier)]
    return b.Page("Build", ledger["build"], lead, sections, _answer(shown))


def unjudged_page(view: View, judged: AgentJudgements) -> b.Page:
    worst = judged.worst
    lead = [b.Notice("warn", worst.problem), *basis(judged)]
    sections = [*([drift(worst.drift)] if worst.drift else []), _manifests(view, judged.agent)]
    return b.Page("Agent", judged.agent, lead, sections, answer_badge(worst))


def _answer(shown: JudgedBuild) -> b.Badge:
    return tempered(answer(shown.dossier), shown.judged.worst)


def _lead(shown: JudgedBuild, onward: b.Link) -> Iterator[b.Block]:
    is_yes = _answer(shown).tone == "good"
    yield from tasks_page.requirements_table(shown.ledger["requirements"], is_yes=is_yes)
    if shown.dossier.kya:
        yield from synthetic(shown.dossier.report)
    yield from findings(shown.dossier)
    yield from basis(shown.judged)
    agent, subject = shown.judged.agent, shown.ledger["subject"]
    links = [onward]
    if before := shown.previous:
        links.append(diff_link(f"What changed since {before.name}", agent, before, subject))
    yield b.Pager(links)
    yield b.Paragraph(b.Aside(place(shown.ledger)))


def _not_passed(
    shown: JudgedBuild, tasks: Sequence[TestedTask], limit: int | None
) -> Iterator[b.Section]:
    if blocks := list(tasks_page.not_passed(tasks, limit)):
        yield b.Section(f"What did not pass in {shown.ledger['build']}", blocks)


def _incidents(shown: JudgedBuild) -> b.Section:
    why = _NO_ORIGINAL if shown.may_read_originals else _NO_TOKEN
    return past_page.incidents(shown.ledger, _LISTED, why)


def _manifests(view: View, agent: str) -> b.Section:
    rows = [
        (
            when(event.at, event.seq),
            build_link(build_name(event.payload), agent, subject),
            "{model}, in {harness}".format_map(event.payload["system"]),
            b.Code(subject[:12]),
        )
        for subject, event in list(manifests_of(view, agent).items())[::-1][:_LISTED]
    ]
    return b.Section("Manifests", [b.Table(("When", "Build", "Model", "Subject"), rows)])
