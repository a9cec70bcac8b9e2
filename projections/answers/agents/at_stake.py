"""Which of an agent's subjects its pages show, besides those that bear on a verdict."""

from collections.abc import Iterator

from ....ledger.log.views import View
from ....ledger.records.runtime import CLAIM, TRACES
from ....ledger.records.writeback import REQUESTS
from ...evidence.builds import SIGNS_OF_A_RUN, manifests_of
from ...evidence.outline import Outline
from ...evidence.policy import Policy
from .recent_builds import BuildOrder


def subjects_at_runtime(outline: Outline, policy: Policy) -> list[str]:
    """Every writeback is listed, and one declaration or recording shows that it is watched."""
    watched = outline.signed_by(policy.trusted_ids, CLAIM, *TRACES)
    return [*outline.signed_by(policy.trusted_ids, *REQUESTS), *watched[:1]]


def subjects_in_order(
    outline: Outline, view: View, agent: str, policy: Policy, subject: str, last: int
) -> Iterator[str]:
    """Name enough for `BuildOrder` to have the `last` builds right, and the one before `subject`.

    `view` holds the subjects that were named so far. Ask again until no more are.
    """
    known = manifests_of(view, agent)
    if not known:
        ran = outline.signed_by(policy.trusted_ids, *SIGNS_OF_A_RUN)
        yield from outline.subjects.keys() - set(ran)  # they come last
        yield from ran[:last]
        yield from {subject} & outline.subjects.keys()
        return
    order = BuildOrder(view, agent, policy)
    place = order.place_of(subject)
    oldest = min(len(order.builds) - last, len(order.builds) if place is None else place - 1)
    unread = (each for each in outline.newest_first if each not in known)
    if oldest < 0:
        yield from (each for each, _ in zip(unread, known, strict=False))  # twice as many
    else:
        yield from outline.changed_since(order.first_ran(oldest))
