"""The pages that judge agents."""

import time
from collections.abc import Sequence
from pathlib import Path

from ...ledger.canonical import Json
from ...ledger.errors import RefusedError
from ...projections.dashboard.agents import Waiting, agent_page, agents_page, unjudged_page, unread
from ...projections.dashboard.judging import Judge
from ...projections.dossier.study import Study
from ...projections.html import blocks as b
from ...projections.verdict.question import manifests_of
from ..answers import dossiers
from ..arguments import as_digest, as_policy
from ..starting.starters import AgentFiles
from .queries import NoSuchPageError, Query, agent_in
from .reading import Reading

AGENTS_PER_PAGE = 50
# A verdict costs as much as the agent's history, so past this the rest are judged on request.
SECONDS_PER_PAGE = 1.0


class Agents:
    """Policies are read for each page, so that a key revoked in the file counts at once."""

    def __init__(self, policies: Sequence[Path]) -> None:
        self._policies = policies
        for path in policies:
            as_policy(path)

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
        if remaining := len(wanted) - len(shown):
            onward = {"name": part or None, "after": shown[-1]}
            search.append(b.Pager([b.Link(f"{remaining:,} more", "/", onward)]))
        if not is_whole:
            search.append(b.Notice("plain", "Still searching the ledger for agents."))
        fields = [
            ("name", "Agent's id contains", part),
            ("at", "At an earlier head, by digest or event number", query.get("at", "")),
        ]
        search.append(b.Form("/", "Show", fields))
        return agents_page(reading.base, reading.now, rows, waiting, len(names), search)

    def one(self, reading: Reading, query: Query) -> b.Page:
        subject = as_digest(query["subject"], "subject") if "subject" in query else None
        judge = self._judge(reading, agent_in(query, "id"), subject)
        view = reading.view(judge.needs)
        known = manifests_of(view, judge.agent)
        if not known or subject not in (None, *known):
            raise NoSuchPageError(f"This head has no such manifest of the agent {judge.agent}.")
        try:
            question, origin = judge.question(view)
            study = Study(view, question, reading.verdict(view, question))
        except RefusedError:
            return unjudged_page(view, judge.standing(view, reading.now, reading.verdict))
        return agent_page(view, dossiers.complete(reading.ledger, reading.view, study).json, origin)

    def _row(self, reading: Reading, agent: str) -> Json:
        try:
            judge = self._judge(reading, agent, None)
            return judge.standing(reading.view(judge.needs), reading.now, reading.verdict)
        except RefusedError as error:
            return unread(agent, str(error))

    def _judge(self, reading: Reading, agent: str, subject: str | None) -> Judge:
        if self._policies:
            return Judge(agent, list(map(as_policy, self._policies)), [], subject)
        saved = AgentFiles(reading.ledger.path, agent).newest_policy()
        return Judge(agent, [], [as_policy(saved)] if saved else [], subject)
