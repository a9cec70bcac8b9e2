"""Each address of the dashboard, and the page that it gives."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import replace
from http import HTTPStatus
from pathlib import Path
from typing import cast

from ...ledger.format.errors import KyaError, RefusedError, VerificationError
from ...ledger.format.times import system_clock
from ...ledger.records.kya import INCIDENT
from ...ledger.records.universe import UNIVERSES_STREAM
from ...projections.answers.dossier.signers import signer_names
from ...projections.answers.scores.campaign import score_needs
from ...projections.answers.universes.forms import UniverseJson
from ...projections.answers.universes.tree import UniverseTree
from ...projections.render.dashboard import cases, claimed
from ...projections.render.dashboard.campaign import campaign_page
from ...projections.render.dashboard.events import event_page
from ...projections.render.dashboard.universes import tree_page, universe_page
from ...projections.render.dossier.words import moment
from ...projections.render.html import Site, as_html
from ...projections.render.html import blocks as b
from ..operations import universes
from ..operations.dossiers import text_of
from ..support.arguments import as_digest
from ..support.evaluators import core_evaluator
from ..support.lookup import find_event
from . import agents, log
from .agents import Agents
from .directory import Directory
from .queries import NoSuchPageError, Query, number_in
from .reading import Follower, Reading
from .reopening import Reopener

# Replaying a universe undoes every event since its head. Past this many, each waits to be opened.
_UNDONE_PER_PAGE = 10_000
_LEDGER_TABS = [
    b.Link("Agents", "/"),
    b.Link("Events", "/events"),
    b.Link("Universes", "/universes"),
]
_OTHER_TABS = [
    b.Link("Cases", "/cases", {"at": None}),
    b.Link("Open a file", "/claimed", {"at": None}),
]
_TAB_OF = {
    "/agent": "/",
    "/build": "/",
    "/diff": "/",
    "/campaign": "/",
    "/event": "/events",
    "/universe": "/universes",
    "/case": "/cases",
}
_FORMS = {"/": agents.form, "/events": log.form}

Reply = tuple[HTTPStatus, str]


class Dashboard:
    """Without a ledger, it has only the reference cases and others' files to show.

    Originals are private, and other users of the machine can reach the port. So a page shows the
    text of one only to a request that brings the `token`.
    """

    def __init__(
        self,
        source: Reopener | None,
        policies: Sequence[Path] = (),
        pin: Path | None = None,
        now: str | None = None,
    ) -> None:
        self.token = secrets.token_hex(16)
        self._agents = Agents(policies)
        self._follower = source and Follower(source, pin, now)
        self._directory: Directory | None = None
        self._tabs = [*(_LEDGER_TABS if source else ()), *_OTHER_TABS]
        self._failure: VerificationError | None = None

    def get(self, path: str, query: Query) -> Reply:
        has_token = secrets.compare_digest(query.get("token", "").encode(), self.token.encode())
        query = {name: value for name, value in query.items() if name != "token"}
        again = [_FORMS[path](query)] if path in _FORMS and self._follower else []
        token = self.token if has_token else None
        return self.replying(path, lambda site: self._route(site, path, query), token, again)

    def replying(
        self,
        path: str,
        make: Callable[[Site], tuple[b.Page, Site]],
        token: str | None = None,
        again: Sequence[b.Form] = (),
    ) -> Reply:
        """After a mistake, the forms in `again` are shown as they were filled in."""
        site = Site(self._tabs, _TAB_OF.get(path, path), token=token)
        problem: KyaError
        try:
            return HTTPStatus.OK, as_html(*make(site))
        except VerificationError as error:
            self._failure = error
            return HTTPStatus.CONFLICT, as_html(_failed(error), site)
        except NoSuchPageError as error:
            status, title, problem = HTTPStatus.NOT_FOUND, "There is no such page", error
        except RefusedError as error:
            status, title, problem = HTTPStatus.BAD_REQUEST, "That cannot be shown", error
        except KyaError as error:
            status, title, problem = (
                HTTPStatus.SERVICE_UNAVAILABLE,
                "The ledger is out of reach",
                error,
            )
        return status, as_html(
            b.Page("Dashboard", title, [b.Notice("warn", str(problem)), *again]), site
        )

    def _route(self, site: Site, path: str, query: Query) -> tuple[b.Page, Site]:
        if path == "/claimed":
            return claimed.upload_page(), site
        if path == "/cases" or (path == "/" and not self._follower):
            return cases.cases_page(core_evaluator(), system_clock()), replace(
                site, current="/cases"
            )
        if path == "/case" and query.get("name") in cases.CASES:
            return cases.case_page(query["name"], core_evaluator(), system_clock()), site
        pages: dict[str, Callable[[Reading, Query], b.Page]] = {
            "/agent": self._agents.one,
            "/build": self._agents.build,
            "/diff": self._agents.diff,
            "/campaign": _campaign,
            "/events": log.events,
            "/event": _event,
            "/universes": _universes,
            "/universe": _universe,
        }
        if not self._follower or (path != "/" and path not in pages):
            raise NoSuchPageError("Choose one of the pages above.")
        if self._failure:  # a page that happens to miss the damage must not look healthy
            raise self._failure.with_traceback(None)
        reading = self._follower.reading(query.get("at", ""))
        view = reading.base
        signers = signer_names(view, self._agents.policies())
        reading = replace(reading, signers=signers, may_read_originals=site.token is not None)
        head = f"Head {view.head}, event {view.seal.seq}, sealed {moment(view.at)}."
        head += " Each page proves what it shows; kya audit checks the rest."
        at = view.seal.seq if reading.is_earlier else None
        site = replace(site, origin=view.authority.origin, head=head, at=at)
        if path != "/":
            return pages[path](reading, query), site
        directory = self._directory
        if not directory or directory.ledger is not reading.ledger:
            directory = self._directory = Directory(reading.ledger)
        names, is_whole = directory.agents(reading.newest, view.seal.seq)
        return self._agents.listed(reading, query, names, is_whole), replace(
            site, refresh=not is_whole
        )


def _failed(error: VerificationError) -> b.Page:
    advice = (
        "No verdict will be shown until the dashboard is restarted. ",
        b.Code("kya audit"),
        " checks the whole ledger, and names the first bad event.",
    )
    lead: list[b.Block] = [b.Notice("bad", str(error)), b.Paragraph(advice)]
    return b.Page("Dashboard", "The ledger failed verification", lead, (), b.Badge("Failed", "bad"))


def _campaign(reading: Reading, query: Query) -> b.Page:
    campaign = as_digest(query.get("id", ""), "campaign")
    return campaign_page(
        reading.view(score_needs(campaign)), campaign, number_in(query, "from", 0), reading.signers
    )


def _event(reading: Reading, query: Query) -> b.Page:
    ledger = reading.ledger
    event, said = find_event(ledger, reading.base, query.get("ref", "")), None
    if event.type == INCIDENT and reading.may_read_originals:
        original = event.payload["detailsDigest"]
        said = text_of(ledger, original) if original in ledger.originals else None
    return event_page(event, reading.signers, said)


def _universes(reading: Reading, _query: Query) -> b.Page:
    tree = UniverseTree(reading.view(lambda _view: [UNIVERSES_STREAM]))
    size = reading.newest.seal.seq
    undone = sum(max(100, size - event.claimed["headSeq"]) for event in tree.events.values())
    replayed = []
    if tree.events and undone <= _UNDONE_PER_PAGE:
        replayed = universes.list_universes(reading.ledger, head=reading.base.head).json[
            "universes"
        ]
    return tree_page(tree, {universe["universe"]: universe for universe in replayed})


def _universe(reading: Reading, query: Query) -> b.Page:
    name = as_digest(query.get("id", ""), "universe")
    return universe_page(
        cast(UniverseJson, universes.replay(reading.ledger, name, head=reading.base.head).json)
    )
