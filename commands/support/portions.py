"""Go through all of an agent's builds a few at a time, so that memory does not grow with years."""

from collections.abc import Iterator, Sequence
from functools import partial

from ...ledger.ledger import Ledger
from ...ledger.log.views import View
from ...ledger.proofs.streams import agent_stream
from ...projections.answers.changes.history import Portion, history_needs, versions_of
from ...projections.evidence.outline import Outline
from ...projections.evidence.policy import Policy
from ...projections.evidence.subjects import Subject
from .arguments import File
from .narrowing import Narrowed

VERSIONS_AT_ONCE = 25


def portions_of(
    ledger: Ledger, at: View, about: Subject, policy: Policy | None, pin: File | None
) -> Iterator[Portion]:
    """Yield at least one, each at the head of `at`. A version's builds are all in one portion."""
    agent = about.agent or ""
    known = versions_of(ledger.view(lambda _: [agent_stream(agent)], head=at.head, pin=pin), agent)
    versions = [about.version] if about.version else known
    for first in range(0, len(versions), VERSIONS_AT_ONCE):
        some = versions[first : first + VERSIONS_AT_ONCE]
        needs = Narrowed(ledger, about, history_needs(agent, policy, some), partial(_named, some))
        view = ledger.view(needs, head=at.head, pin=pin)
        yield Portion(view if at.pinned else view.unpinned(), agent, some, policy)


def _named(versions: Sequence[str], outline: Outline, _view: View, agent: str) -> set[str]:
    builds = (Subject(agent=agent, version=version) for version in versions)
    return outline.with_their_builds(name for each in builds for name in outline.named_by(each))
