"""Which streams a slice must hold, so that its reader can ask under any policy."""

from collections.abc import Iterator

from ...ledger.canonical import digest
from ...ledger.streams import agent_stream, campaign_stream, subject_stream
from ...ledger.views import Needs, View
from ...projections.campaigns.accounts import require_plan
from ...projections.campaigns.replay import replay_needs
from ...projections.cards.campaign import score_needs
from ...projections.documents import documents_named_by
from ...projections.runtime.catalog import catalog_needs
from ...projections.verdict.assessment import unknown_manifest
from ...projections.verdict.question import Subject
from ...projections.witnesses import witness_needs
from ..arguments import as_subject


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
            yield from documents_named_by(view.all_events())
            yield from catalog_needs(view)
            yield from witness_needs(view)

    return needs


def campaign_slice(campaign: str) -> Needs:
    def needs(view: View) -> Iterator[str]:
        yield from replay_needs(campaign)(view)
        yield from score_needs(campaign)(view)
        yield from witness_needs(view)
        if campaign_stream(campaign) in view.streams:
            require_plan(view, campaign)

    return needs
