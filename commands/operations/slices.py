"""Which streams a slice must hold, so that its reader can ask under any policy."""

from collections.abc import Iterator

from ...ledger.format.canonical import digest
from ...ledger.format.times import SECOND, millis
from ...ledger.log.views import Needs, View
from ...ledger.proofs.streams import agent_stream, campaign_stream, subject_stream
from ...ledger.records.campaign import ENDING, PLAN
from ...ledger.records.kya import AGE_IN_SECONDS, Manifest
from ...projections.answers.replay import replay_needs
from ...projections.answers.scores.campaign import score_needs
from ...projections.campaigns.accounts import require_plan
from ...projections.evidence.builds import manifests_of, same_build
from ...projections.evidence.documents import documents_named_by
from ...projections.evidence.rules import NEWEST
from ...projections.evidence.subjects import Subject, unknown_manifest
from ...projections.runtime.catalog import catalog_needs
from ...projections.witnesses import witness_needs
from ..support.arguments import as_subject


def slice_needs(subject: str | None, campaign: str | None) -> Needs | None:
    """Return None for the whole ledger. A slice of nothing is refused, not written empty."""
    if campaign:
        return campaign_slice(campaign)
    return None if subject is None else subject_slice(as_subject(subject))


def subject_slice(subject: Subject) -> Needs:
    def needs(view: View) -> Iterator[str]:
        wanted = set(subject.needs(view))
        yield from wanted
        if wanted <= view.streams.keys():
            manifest = subject.resolve(view)
            streams = subject_stream(digest(manifest)), agent_stream(manifest["agent"]["id"])
            if not any(map(view.events, streams)):
                raise unknown_manifest(manifest)
            yield from _campaigns_of(view, subject, manifest)
            yield from _recent_campaigns(view, manifest["agent"]["id"])
            yield from documents_named_by(view.all_events())
            yield from catalog_needs(view)
            yield from witness_needs(view)

    return needs


def _campaigns_of(view: View, subject: Subject, manifest: Manifest) -> set[str]:
    """Return the streams of item results, for each build that a policy could take it to mean."""
    named = subject.candidates(view) if subject.agent else {}
    meant = [event.claimed for event in named.values()] or [manifest]
    return {
        campaign_stream(plan.record_digest)
        for name, event in manifests_of(view, manifest["agent"]["id"]).items()
        if name in named or any(same_build(event.claimed, each) for each in meant)
        for plan in view.events(subject_stream(name), PLAN)
    }


def _recent_campaigns(view: View, agent: str) -> Iterator[str]:
    """A verdict counts the agent's other builds that fell short, as far back as any policy may."""
    since = millis(view.at) - AGE_IN_SECONDS.most * SECOND
    for stream in map(subject_stream, manifests_of(view, agent)):
        endings = (each for each in view.events(stream, ENDING) if millis(each.at) > since)
        ended = {ending.claimed["campaign"] for ending in endings}
        plans = {plan.record_digest for plan in view.events(stream, PLAN)}
        yield from map(campaign_stream, plans & ended)


def campaign_slice(campaign: str) -> Needs:
    def needs(view: View) -> Iterator[str]:
        yield from replay_needs(campaign, NEWEST)(view)
        yield from score_needs(campaign)(view)
        yield from witness_needs(view)
        if campaign_stream(campaign) in view.streams:
            require_plan(view, campaign)

    return needs
