"""Which of an agent's subjects can bear on a verdict. Without the others it is the same.

1. The build itself.
2. Any with an incident, since a new version closes none, or with a record that we cannot read.
3. Any that changed within the evidence age, since a verdict counts those that fell short.
   One that an earlier verdict has cleared is left out, for as long as that holds.
4. Any that could have run or appeared after all that are in view.
"""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from ...ledger.format.times import is_time, later, millis
from ...ledger.log.events import Event
from ...ledger.log.views import View
from ...ledger.proofs.streams import LEDGER_STREAM, agent_stream, subject_stream
from ..evidence.builds import date_of, manifests_of, signs_of_runs
from ..evidence.documents import documents_named_by
from ..evidence.outline import Outline
from ..evidence.subjects import Subject, is_measured
from .case import Case
from .question import Question
from .remarks import other_builds_falling_short

_EVER = ""
_TIME = re.compile(rb'"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z)"')


class Clearance(NamedTuple):
    """These subjects fall short of nothing in one policy, while their streams stay as they are.

    That holds from `since` until just before `until`, in milliseconds.
    """

    subjects: list[str]
    streams: list[str]
    since: int
    until: int


def subjects_at_stake(
    outline: Outline, view: View, agent: str, question: Question, now: str, cleared: Collection[str]
) -> set[str]:
    """`view` holds the subjects that were named so far. Ask again until no more are."""
    in_hand = question.in_hand and Subject(question.in_hand["subjectDigest"])
    recent = outline.changed_since(later(now, -question.policy.longest_age))
    first = outline.with_their_builds(
        [
            *outline.named_by(question.subject),  # 1
            *(outline.named_by(in_hand) if in_hand else ()),
            *outline.troubled(),  # 2
            *(subject for subject in recent if subject not in cleared),  # 3
            outline.newest,
        ]
    )
    if not first <= (known := manifests_of(view, agent)).keys():
        return first
    # Each group has a build that appeared no earlier, however its manifests are told apart.
    since = max(_appeared_by(view, group, question, now) for group in outline.groups_of(known))
    if question.policy.has_profile:
        since = min(since, _last_measured(view, list(known), question, now))
    return outline.with_their_builds(outline.changed_since(since))  # 4


def clearances_in(case: Case, outline: Outline) -> Iterator[Clearance]:
    """Yield what a verdict has found of the other builds in its view."""
    blocked = {*case.build, *(each for build in other_builds_falling_short(case) for each in build)}
    now = millis(case.now)
    ages = {0, case.policy.max_evidence_age, *(each.max_age for each in case.policy.tasks)}
    of_agent = {agent_stream(case.manifest["agent"]["id"])}  # it grows with every other build
    for together in outline.groups_of(case.agent):
        if blocked.isdisjoint(together):
            events = [e for each in together for e in case.view.events(subject_stream(each))]
            streams = {name for event in events for name in event.header.streams}
            # A rule can change its answer only as some time in a record arrives or ages out.
            turns = (time + age for time in _times_in(events) for age in ages)
            yield Clearance(
                sorted(together),
                sorted({LEDGER_STREAM, *streams, *documents_named_by(events)} - of_agent),
                now,
                min((turn for turn in turns if turn >= now), default=now),
            )


def _times_in(events: list[Event]) -> set[int]:
    found = {time for event in events for part in event.stored for time in _TIME.findall(part)}
    return {millis(time) for time in map(bytes.decode, found) if is_time(time)}


def _appeared_by(view: View, group: set[str], question: Question, now: str) -> str:
    """Return a time at or after which one of its builds appeared, and a trusted key ran it."""
    heard = list(signs_of_runs(view, group, lambda event: question.hears(view, event), now))
    return min(map(date_of, heard)) if any(map(question.policy.trusts, heard)) else _EVER


def _last_measured(view: View, subjects: list[str], question: Question, now: str) -> str:
    """KYA falls back on the last run of the policy's checks, of whichever build."""
    exact = question.subject.digest
    if exact and not is_measured(view, exact, question.policy):
        return _EVER
    runs = signs_of_runs(view, subjects, question.could_score, now)
    return max(map(date_of, runs), default=_EVER)
