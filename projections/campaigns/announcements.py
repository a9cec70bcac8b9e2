"""Runs that were announced: their start was committed before their questions or model were known.

A plan fixes its evaluator and its manifest, and most tools show those only in their log. So an
announcement is a plan and a start of its own. Its log is imported as any other, and its ending then
names the endings of those imports.
"""

from collections.abc import Iterator

from ...ledger.format.canonical import Digest
from ...ledger.log.events import Event
from ...ledger.log.views import View
from ...ledger.proofs.streams import agent_stream, campaign_stream, subject_stream
from ...ledger.records.campaign import ENDING, ENDING_V2, PLAN, RETRY, START, subjects_of
from ..evidence.builds import BuildIndex, manifests_of_build
from ..evidence.documents import find_manifest
from .attempts import Attempt, fold

# The key that signed a run, its format and its series.
_Series = tuple[str, str, str]


def announcement_needs(view: View, campaign_id: str) -> Iterator[str]:
    """Once a campaign of imports has been read, ask for the builds that may have announced it."""
    stream = campaign_stream(campaign_id)
    for plan in view.events(stream, PLAN) if stream in view.streams else ():
        for subject in subjects_of(plan.claimed) if plan.claimed["afterTheFact"] else ():
            manifest = subject_stream(subject) in view.streams and find_manifest(view, subject)
            if manifest:
                yield (agent := agent_stream(manifest["agent"]["id"]))
                if agent in view.streams:
                    yield from map(subject_stream, manifests_of_build(view, manifest))


class Announcements:
    def __init__(self, view: View) -> None:
        self._view = view
        self._by_subject: dict[str, dict[str, str]] = {}
        self._builds: dict[str, BuildIndex] = {}

    def cover(self, attempt: Attempt) -> bool:
        """Whether the key that imported this run announced it, for its build, before it began."""
        if not (attempt.ending and attempt.imported):
            return False
        if attempt.subject not in self._by_subject:
            self._by_subject[attempt.subject] = self._announced(attempt.subject)
        since = self._by_subject[attempt.subject].get(attempt.ending.record_digest)
        return since is not None and since <= attempt.imported["startedAt"]

    def _announced(self, subject: str) -> dict[str, str]:
        """Return when each ending's run was announced. A retry holds results of the runs before."""
        view, manifest = self._view, find_manifest(self._view, subject)
        if not manifest or agent_stream(manifest["agent"]["id"]) not in view.streams:
            return {}
        if (agent := manifest["agent"]["id"]) not in self._builds:
            self._builds[agent] = BuildIndex(view, agent)
        streams = sorted(map(subject_stream, {subject, *self._builds[agent].build_of(manifest)}))
        if not (named := [each for stream in streams for each in self._named_in(stream)]):
            return {}
        endings = {e.record_digest: e for stream in streams for e in view.events(stream, ENDING)}
        series: dict[str, _Series] = {}
        first: dict[_Series, str] = {}
        for run, start in named:
            ending = endings.get(run)
            origin = ending and ending.claimed["imported"]
            if ending and origin and ending.key_id == start.key_id and start.seq < ending.seq:
                series[run] = own = ending.key_id, origin["format"], origin["series"]
                first[own] = min(first.get(own, start.at), start.at)
        return {run: first[own] for run, own in series.items()}

    def _named_in(self, stream: str) -> Iterator[tuple[Digest, Event]]:
        """Yield each run that an ending names within its campaign's rules, and that one's start."""
        view = self._view
        if not (wanted := {each.claimed["campaign"] for each in view.events(stream, ENDING_V2)}):
            return
        steps = (
            step
            for step in view.events(stream, PLAN, START, ENDING, ENDING_V2, RETRY)
            if step.claimed.get("campaign", step.record_digest) in wanted
        )
        for campaign in fold(steps, ())[0].values():
            for attempt in campaign.attempts.values():
                start, ending = attempt.start, attempt.ending
                if not (start and ending) or campaign.is_after_the_fact(attempt):
                    continue
                if ending.type == ENDING_V2 and ending.key_id == start.key_id:
                    yield from ((run, start) for run in ending.payload["runs"])
