"""The pages that judge agents."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import cast

from ...ledger.format.errors import RefusedError
from ...ledger.log.views import View
from ...ledger.proofs.streams import agent_stream
from ...projections.answers.agents.judging import AgentJudgement, AgentJudgements, Judge
from ...projections.answers.agents.recent_builds import BuildOrder, Stretch
from ...projections.answers.changes.diff import diff_needs, diff_of
from ...projections.answers.dossier.conclusions import Dossier
from ...projections.answers.dossier.forms import LedgerDossier
from ...projections.answers.dossier.from_ledger import DossierDraft
from ...projections.answers.dossier.tasks import tasks_of_history
from ...projections.evidence.builds import manifests_of
from ...projections.evidence.policy import Policy
from ...projections.evidence.subjects import Subject
from ...projections.render.dashboard.agent import (
    BUILDS_PER_PAGE,
    JudgedBuild,
    agent_page,
    build_page,
    unjudged_page,
)
from ...projections.render.dashboard.agents import Waiting, agents_page
from ...projections.render.dashboard.changes import diff_page
from ...projections.render.dashboard.writebacks import writebacks_section
from ...projections.render.html import blocks as b
from ...projections.runtime.standing import RuntimeTrust
from ...projections.runtime.writeback import Writeback, requests_of
from ..operations import dossiers
from ..operations.changes import both_builds
from ..support.arguments import as_digest
from .agent_views import builds_around, judged_in, with_whole_builds
from .policy_files import given_policies, saved_policies
from .queries import NoSuchPageError, Query, agent_in, number_in
from .reading import Reading

AGENTS_PER_PAGE = 50
WRITEBACKS_PER_PAGE = 20
# A verdict costs as much as the agent's history, so past this the rest are judged on request.
SECONDS_PER_PAGE = 1.0


class Agents:
    def __init__(self, policies: Sequence[Path]) -> None:
        self._policies = policies
        given_policies(policies)  # a bad file is refused at the start

    def listed(self, reading: Reading, query: Query, names: list[str], is_whole: bool) -> b.Page:
        part, after = query.get("name", ""), query.get("after", "")
        wanted = [name for name in names if part.lower() in name.lower() and name > after]
        shown, deadline, rows = wanted[:AGENTS_PER_PAGE], time.monotonic() + SECONDS_PER_PAGE, []
        for name in shown:
            rows.append(self._row(reading, name))
            if time.monotonic() > deadline and "all" not in query:
                break
        waiting = Waiting(shown[len(rows) :], {**query, "all": 1})
        search: list[b.Block] = []
        links = []
        if earlier := [name for name in names if part.lower() in name.lower() and name <= after]:
            start = earlier[-AGENTS_PER_PAGE - 1] if len(earlier) > AGENTS_PER_PAGE else None
            links.append(
                b.Link(f"{len(earlier):,} before", "/", {"name": part or None, "after": start})
            )
        if remaining := len(wanted) - len(shown):
            onward = {"name": part or None, "after": shown[-1]}
            links.append(b.Link(f"{remaining:,} more", "/", onward))
        search += [b.Pager(links)] if links else []
        if not is_whole:
            search.append(b.Notice("plain", "Still searching the ledger for agents."))
        search.append(form(query))
        return agents_page(reading.base, reading.now, rows, waiting, len(names), search)

    def policies(self) -> list[Policy]:
        with suppress(RefusedError):  # the pages that judge say what is wrong with a file
            return [each.policy for each in given_policies(self._policies)]
        return []

    def one(self, reading: Reading, query: Query) -> b.Page:
        view, judge, judged = self._judged(reading, agent_in(query, "id"), None)
        newer = number_in(query, "newer", 0)
        if not (found := _in_detail(reading, view, judge, judged, newer, BUILDS_PER_PAGE)):
            page = unjudged_page(_all_manifests(reading, judge), judged)
            return _with_writebacks(page, view, judged, reading.now)
        shown, _, stretch = found
        has_builds = stretch and stretch.builds
        page = agent_page(view if has_builds else _all_manifests(reading, judge), shown, stretch)
        return _with_writebacks(page, view, judged, reading.now)

    def build(self, reading: Reading, query: Query) -> b.Page:
        subject = as_digest(query.get("subject", ""), "subject")
        view, judge, judged = self._judged(reading, agent_in(query, "id"), subject)
        if not (found := _in_detail(reading, view, judge, judged)):
            return unjudged_page(_all_manifests(reading, judge), judged)
        shown, order, _ = found
        place, aged_out = order.place_of(subject), []
        has_runs = any(task["runs"] for task in shown.ledger["tasks"]) or shown.dossier.scored
        if place is not None and not has_runs:
            stretch = _stretch(reading, order, range(place, place + 1))
            known = {name: each.claimed for name, each in manifests_of(view, judge.agent).items()}
            aged_out = tasks_of_history(stretch.graded[0], known) if stretch else []
        return build_page(shown, aged_out)

    def diff(self, reading: Reading, query: Query) -> b.Page:
        old, new = (Subject(as_digest(query.get(name, ""), name)) for name in ("old", "new"))
        _, _, judged = self._judged(reading, agent_in(query, "id"), new.digest)
        policy = judged.worst.by.policy if judged.worst.by else None
        view = reading.narrowed(
            judged.agent, diff_needs(old, new, policy), partial(both_builds, old, new)
        )
        return diff_page(judged.agent, diff_of(view, old, new, policy).members)

    def _judged(
        self, reading: Reading, agent: str, subject: str | None
    ) -> tuple[View, Judge, AgentJudgements]:
        judge = self._judge(reading, agent, subject)
        view, judged = judged_in(reading, judge)
        known = manifests_of(view, agent)
        if not known or subject not in (None, *known):
            raise NoSuchPageError(f"This head has no such manifest of the agent {agent}.")
        return view, judge, judged

    def _row(self, reading: Reading, agent: str) -> AgentJudgements:
        try:
            return judged_in(reading, self._judge(reading, agent, None))[1]
        except RefusedError as error:
            return AgentJudgements(agent, [AgentJudgement(problem=str(error))])

    def _judge(self, reading: Reading, agent: str, subject: str | None) -> Judge:
        policies = given_policies(self._policies) or saved_policies(reading.ledger.path, agent)
        return Judge(agent, policies, subject)


def form(query: Query) -> b.Form:
    fields = [
        ("name", "Agent's id contains", query.get("name", "")),
        ("at", "At an earlier head, by digest or event number", query.get("at", "")),
    ]
    return b.Form("/", "Show", fields)


def _in_detail(
    reading: Reading,
    view: View,
    judge: Judge,
    judged: AgentJudgements,
    newer: int = 0,
    builds: int = 0,
) -> tuple[JudgedBuild, BuildOrder, Stretch | None] | None:
    by, verdict = judged.worst.by, judged.worst.verdict
    if by is None or verdict is None:
        return None
    draft = DossierDraft(view, judge.question(by), verdict, is_brief=True)
    quoted = draft.incident_originals if reading.may_read_originals else ()
    read = partial(with_whole_builds, reading, judge.agent)
    result = dossiers.complete(reading.ledger, read, draft, quoted=quoted).json
    subject = verdict.members["subject"]
    order, stretch = builds_around(
        reading, judge.agent, by.policy, subject, skipped=newer, shown=builds
    )
    place = order.place_of(subject)
    shown = JudgedBuild(
        judged,
        Dossier.of(result),
        cast(LedgerDossier, result),
        order.builds[place - 1] if place else None,
        reading.may_read_originals,
    )
    return shown, order, stretch


def _all_manifests(reading: Reading, judge: Judge) -> View:
    return reading.view(lambda _view: [agent_stream(judge.agent)])


def _stretch(reading: Reading, order: BuildOrder, places: range) -> Stretch | None:
    view = dossiers.if_held(reading.view, partial(order.needs, places=places))
    return order.stretch(view, places) if view else None


def _with_writebacks(page: b.Page, view: View, judged: AgentJudgements, now: str) -> b.Page:
    """They come first, since one may be waiting for the reader."""
    policies = [each.by.policy for each in judged.each if each.by]
    if not policies:
        return page
    policy = next((each for each in policies if each.writeback_targets), policies[0])
    standing = RuntimeTrust(view, policy)
    if not (requests := requests_of(standing, manifests_of(view, judged.agent))):
        return page
    newest = [Writeback(standing, each, now) for each in requests[:WRITEBACKS_PER_PAGE]]
    return replace(page, sections=[writebacks_section(newest, len(requests)), *page.sections])
