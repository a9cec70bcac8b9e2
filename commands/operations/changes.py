"""An engineer's questions: what changed between two builds, and since when."""

from collections.abc import Iterable
from functools import partial
from itertools import chain

from ...ledger.format.errors import RefusedError
from ...ledger.ledger import Ledger
from ...projections.answers.changes.diff import Diff, diff_needs, diff_of
from ...projections.answers.changes.history import AgentHistory, history_of
from ...projections.evidence.outline import Outline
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
    needs = Narrowed(ledger, asked[1], diff_needs(*asked), partial(both_builds, *asked[:2]))
    return diff_of(ledger.view(needs, head=head, pin=pin), *asked)


def both_builds(old: Subject, new: Subject, outline: Outline, *_: object) -> Iterable[str]:
    """A bare name may mean any build, and a refusal's words depend on what else there is."""
    named = outline.named_by(old), outline.named_by(new)
    return outline.with_their_builds(chain(*named)) if all(named) else outline.subjects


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
