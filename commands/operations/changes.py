"""An engineer's questions: what changed between two builds, and since when."""

from collections.abc import Iterable
from itertools import chain

from ...ledger.format.errors import RefusedError
from ...ledger.ledger import Ledger
from ...ledger.log.views import Needs, View
from ...projections.answers.changes.diff import Diff, diff_needs, diff_of
from ...projections.answers.changes.history import AgentHistory, history_of
from ...projections.evidence.outline import Outline
from ...projections.evidence.policy import Policy
from ...projections.evidence.subjects import Subject
from ..support.arguments import Document, File, as_policy, as_subject
from ..support.narrowing import Narrowed
from ..support.portions import portions_of


def diff(
    ledger: Ledger,
    old: Document,
    new: Document,
    *,
    policy: Document | None = None,
    head: str | None = None,
    pin: File | None = None,
) -> Diff:
    """Compare two builds, such as `bot@1` and `bot@2`, over all their runs.

    Without a policy, the records of every key that the ledger has granted count.
    """
    asked = as_subject(old), as_subject(new), None if policy is None else as_policy(policy)
    return diff_of(ledger.view(narrowed_diff_needs(ledger, *asked), head=head, pin=pin), *asked)


def narrowed_diff_needs(ledger: Ledger, old: Subject, new: Subject, policy: Policy | None) -> Needs:
    def choose(outline: Outline, _view: View, _agent: str) -> Iterable[str]:
        named = outline.named_by(old), outline.named_by(new)
        return chain(*named) if all(named) else outline.subjects  # for the refusal's words

    needs, are_versions = diff_needs(old, new, policy), old.version and new.version
    return (
        Narrowed(ledger, new, needs, choose) if are_versions and old.agent == new.agent else needs
    )


def history(
    ledger: Ledger,
    agent: str,
    *,
    policy: Document | None = None,
    task: str | None = None,
    item: str | None = None,
    head: str | None = None,
    pin: File | None = None,
) -> AgentHistory:
    """List an agent's builds, with their runs and incidents. `bot@1` lists only that version."""
    name, version = as_agent(agent)
    about = Subject(agent=name, version=version)
    trusted = None if policy is None else as_policy(policy)
    portions = portions_of(ledger, ledger.view(head=head, pin=pin), about, trusted, pin)
    return history_of(portions, about, task=task, item=item)


def as_agent(given: str) -> tuple[str, str | None]:
    subject = as_subject(given)
    if not subject.agent:
        raise RefusedError(f"{given} names a manifest; give the agent, as NAME or NAME@VERSION")
    return subject.agent, subject.version
