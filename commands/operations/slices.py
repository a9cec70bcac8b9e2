"""Export a bundle. A slice holds the streams that let its reader ask under any policy."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ...ledger.format.canonical import Json, digest
from ...ledger.format.times import SECOND, millis
from ...ledger.ledger import Ledger
from ...ledger.log.views import Needs, View
from ...ledger.proofs.streams import agent_stream, campaign_stream, subject_stream
from ...ledger.records.campaign import ENDING, PLAN
from ...ledger.records.kya import AGE_IN_SECONDS, Manifest
from ...projections.answers.replay import replay_needs
from ...projections.answers.scores.campaign import score_needs
from ...projections.campaigns.accounts import require_plan
from ...projections.evidence.builds import manifests_of, same_build
from ...projections.evidence.documents import documents_named_by
from ...projections.evidence.results import place
from ...projections.evidence.rules import NEWEST
from ...projections.evidence.subjects import Subject, unknown_manifest
from ...projections.runtime.catalog import catalog_needs
from ...projections.witnesses import witness_needs
from ..support.arguments import as_subject


def export_bundle(
    ledger: Ledger,
    out: Path,
    subject: str | None,
    campaign: str | None,
    *,
    head: str | None,
    pin: Path | None,
    originals: bool,
) -> tuple[Json, Sequence[str]]:
    """Return what was written, and the originals that its records name and it lacks."""
    needs = slice_needs(subject, campaign)
    exported = ledger.export(out, needs, head=head, pin=pin, originals=originals)
    result = {
        **place(exported.view),
        "out": str(out),
        "whole": needs is None,
        "events": exported.events,
        "originals": exported.originals,
        "originalsLacking": len(exported.lacking) if originals else None,
    }
    return result, exported.lacking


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
