"""Write a test report for a period, and check one that was handed over."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

from ...ledger.format.canonical import Json
from ...ledger.format.errors import RefusedError
from ...ledger.format.shapes import HASH, ID, TIME, Array, Integer, Shape, checked
from ...ledger.ledger import Ledger
from ...ledger.records.filing import untyped
from ...projections.answers.period.forms import PERIOD_REPORT, PeriodReportJson
from ...projections.answers.period.report import PeriodQuestion, period_report
from ...projections.evidence.policy import Policy
from ...projections.evidence.rules import rules_numbered
from ...projections.evidence.subjects import Subject
from ...projections.kya.comparing import differing_members
from ...projections.render.dossier.page_checks import (
    Edition,
    page_files,
)
from ...projections.render.period import period_page
from ..support.arguments import Document, as_policy, as_subject
from ..support.days import end_of, start_of
from ..support.portions import portions_of
from ..support.received_results import require_checkable
from ..support.report_files import write_with_pages
from .received_pages import PageStates, check_pages
from .timestamps import load_roots, times_in

_HOW_TO_BUILD: dict[str, Shape] = {
    "agent": ID,
    "start": TIME,
    "end": TIME,
    "head": HASH,
    "ledger": HASH,
}


class PeriodOutcome(TypedDict):
    head: str
    replayMatched: bool
    notChecked: list[str]
    policyDigest: str
    eventsSince: int


@dataclass(frozen=True)
class CheckedPeriod:
    outcome: PeriodOutcome
    rebuilt: PeriodReportJson

    def pages_in(self, folder: Path) -> PageStates:
        return check_pages(folder, [Edition(period_page(self.rebuilt))])


def report_on_period(
    ledger: Ledger,
    subject: str,
    policy: Document,
    start: str,
    end: str,
    *,
    head: str | None,
    pin: Path | None,
    roots: Sequence[Path],
) -> PeriodReportJson:
    """A date alone means that whole day, in UTC."""
    about, trusted = as_subject(subject), load_roots(roots)
    if not about.agent or about.version:
        raise RefusedError("a report for a period covers every build; give the agent's name alone")
    start, end = start_of(start), end_of(end)
    if end < start:
        raise RefusedError(f"the period ends at {end}, before it starts at {start}")
    question = PeriodQuestion(about.agent, as_policy(policy), start, end)
    view = ledger.view(question.needs, head=head, pin=pin)
    if trusted:
        ledger.audit(head=view.head)
    times = times_in(ledger, view.head, trusted) if trusted else None
    portions = portions_of(ledger, view, about, question.policy, pin)
    return period_report(view, portions, question, times)


def write_period(folder: Path, report: PeriodReportJson) -> None:
    documents = {"dossier": report, "dossier-policy": report["policyDocument"]}
    write_with_pages(folder, documents, page_files(period_page(report)))


def is_for_a_period(claimed: object) -> bool:
    return isinstance(claimed, dict) and claimed.get("schema") == PERIOD_REPORT


def verify_period(
    ledger: Ledger, claimed: Json, policy: Document | None, roots: Sequence[Path]
) -> CheckedPeriod:
    """Build it again at its own head. Its timestamps hold only under the reader's own roots."""
    question, newest = _question_of(claimed), ledger.view()
    require_checkable(ledger, newest, claimed, "the report")
    if policy is not None and as_policy(policy).digest != question.policy.digest:
        raise RefusedError(f"the report was made under another policy, {question.policy.digest}")
    view, times = ledger.view(question.needs, head=claimed["head"]), None
    stated = claimed.get("timestamps")
    if isinstance(stated, dict) and (trusted := load_roots(roots)):
        named = checked(Array(HASH, 1, 10_000), stated.get("roots"), "the report's roots")
        ledger.audit(head=view.head)
        times = times_in(ledger, view.head, trusted.only(named))
    portions = portions_of(ledger, view, Subject(agent=question.agent), question.policy, None)
    rebuilt = period_report(view, portions, question, times)
    unchecked = ["timestamps"] if stated is not None and not times else []
    ours = untyped(rebuilt)
    # Nobody can check whether its maker held a pin.
    if differing := differing_members(claimed, ours, ["completeness", *unchecked]):
        raise RefusedError(f"the report differs from the ledger in {', '.join(differing):.200}")
    outcome: PeriodOutcome = {
        "head": view.head,
        "replayMatched": not unchecked,
        "notChecked": unchecked,
        "policyDigest": question.policy.digest,
        "eventsSince": newest.seal.seq - view.seal.seq,
    }
    return CheckedPeriod(outcome, rebuilt)


def _question_of(claimed: Json) -> PeriodQuestion:
    for name, shape in _HOW_TO_BUILD.items():
        checked(shape, claimed.get(name), f"the report's {name}")
    rules_numbered(checked(Integer(1), claimed.get("rules"), "the report's rules"))
    policy = Policy(claimed.get("policyDocument"), "the report's policy")
    return PeriodQuestion(claimed["agent"], policy, claimed["start"], claimed["end"])
