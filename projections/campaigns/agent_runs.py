"""The runs that were imported for one agent, under any of its builds."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ...ledger.log.views import Needs, View
from ...ledger.proofs.streams import agent_stream, subject_stream
from ...ledger.records.campaign import ENDING
from ..evidence.builds import manifests_of


class KnownRun(NamedTuple):
    run: str
    started_at: str
    ended_at: str
    version: str


# Returns an agent's runs that ended at a time or later.
RunsSince = Callable[[str], Sequence[KnownRun]]


def agent_needs(agent: str) -> Needs:
    def needs(view: View) -> Iterator[str]:
        yield agent_stream(agent)
        if agent_stream(agent) in view.streams:
            yield from map(subject_stream, manifests_of(view, agent))

    return needs


def known_runs(view: View, agent: str, log_format: str) -> Iterator[KnownRun]:
    """Whoever signed them: they only tell where one run's files end, and each is placed after."""
    for subject, manifest in manifests_of(view, agent).items():
        for ending in view.events(subject_stream(subject), ENDING):
            origin = ending.claimed["imported"]
            if origin and origin["format"] == log_format:
                ended, version = ending.claimed["endedAt"], manifest.claimed["agent"]["version"]
                yield KnownRun(origin["run"], origin["startedAt"], ended, version)
