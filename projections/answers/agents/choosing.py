"""Which policies the dashboard holds an agent to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ....ledger.log.events import Event
from ....ledger.log.views import View
from ....ledger.proofs.streams import subject_stream
from ....ledger.records.campaign import PLAN
from ....ledger.records.kya import RECEIPT
from ....ledger.records.runtime import TRACES
from ...evidence.builds import manifests_of
from ...evidence.policy import Policy

Origin = Literal["given", "saved", "planned"]


@dataclass(frozen=True)
class NamedPolicy:
    """`name` is its file, or where the ledger holds it. `agent` is whom it was written for."""

    policy: Policy
    name: str
    origin: Origin
    agent: str | None = None


def policies_for(view: View, agent: str, offered: Sequence[NamedPolicy]) -> list[NamedPolicy]:
    """Return every policy that could apply, so that a lenient one cannot stand in for the rest."""
    if (certain := policies_by_name(agent, offered)) is not None:
        return certain
    own, others = _own_and_others(agent, offered)
    # Only keys that some policy names make one apply, or a stranger could bring in any of them.
    known = {key for each in offered for key in each.policy.roles}
    runs = [event for event in events_of(view, agent, PLAN, RECEIPT) if event.key_id in known]
    traces = events_of(view, agent, *TRACES)
    if not runs:
        return own or [each for each in others if any(map(each.policy.trusts, traces))]
    profiles = {event.claimed["profileDigest"] for event in runs}
    scopes = {event.claimed["scope"]["id"] for event in manifests_of(view, agent).values()}
    return own + [
        each
        for each in others
        if (
            each.policy.profile in profiles and each.policy.kya["scopeId"] in scopes
            if each.policy.has_profile
            else any(map(each.policy.trusts, (*runs, *traces)))
        )
    ]


def policies_by_name(agent: str, offered: Sequence[NamedPolicy]) -> list[NamedPolicy] | None:
    """As `policies_for`, or None where that depends on what the agent ran."""
    own, others = _own_and_others(agent, offered)
    return None if others else own


def _own_and_others(
    agent: str, offered: Sequence[NamedPolicy]
) -> tuple[list[NamedPolicy], list[NamedPolicy]]:
    own = [each for each in offered if each.agent == agent]
    return own, [each for each in offered if not (each.policy.agent or (own and each.agent))]


def events_of(view: View, agent: str, *types: str) -> list[Event]:
    subjects = map(subject_stream, manifests_of(view, agent))
    return [event for stream in subjects for event in view.events(stream, *types)]
