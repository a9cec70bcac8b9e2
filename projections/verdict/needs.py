"""The streams that a verdict reads. Which item results those are depends on its time."""

from collections.abc import Iterator
from functools import partial

from ...ledger.format.errors import RefusedError
from ...ledger.log.views import Needs, View
from ...ledger.proofs.streams import campaign_stream
from ..evidence.builds import manifests_of, manifests_of_build
from ..evidence.documents import documents_named_by
from .question import Question
from .runs import RecentRecords


def verdict_needs(question: Question, now: str | None) -> Needs:
    """Without `now`, for a verdict as of the head's own time."""

    def needs(view: View) -> Iterator[str]:
        wanted = set(question.needs(view))
        yield from wanted
        if question.rules.holds_receipts_to_items and wanted <= view.streams.keys():
            yield from _results(view, question, now or view.at)

    return needs


def _results(view: View, question: Question, now: str) -> Iterator[str]:
    """Other builds' results are read to say how many of those fell short of the same tasks."""
    policy = question.policy
    try:
        manifest = question.manifest(view, now)
    except RefusedError:  # the verdict says so, once the pin has been checked and advanced
        return
    build = manifests_of_build(view, manifest)
    others = manifests_of(view, manifest["agent"]["id"]) if policy.tasks else {}
    for subject in build.keys() | others.keys():
        counts = (
            partial(question.hears, view) if subject in build and policy.tasks else policy.trusts
        )
        recent = RecentRecords(view, subject, policy, counts, now)
        plans = recent.plans()
        yield from (campaign_stream(plan.record_digest) for plan in plans)
        yield from documents_named_by(plans)
        if policy.tasks:
            yield from documents_named_by(recent.unlisted_receipts())
