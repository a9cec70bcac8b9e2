"""Write a first policy from what a build ran."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ....ledger.format.errors import RefusedError
from ....ledger.format.shapes import ID, checked
from ....ledger.ledger import Ledger
from ....ledger.log.views import View
from ....ledger.machine.files import writing
from ....projections.answers.drafting.draft import GivenBar, draft, draft_needs
from ....projections.evidence.results import Result, place
from ....projections.evidence.subjects import Subject
from ....projections.render.text.policy_drafts import draft_toml
from ...support.arguments import File, Time
from ...support.policy_files import parse_policy
from ...support.questions import now_or_clock
from ..imports.choices import Number, as_number, as_pass_rate


@dataclass(frozen=True)
class Drafted(Result):
    """`text` is the policy, in TOML."""

    text: str


def draft_policy(
    ledger: Ledger,
    agent: str,
    *,
    out: File | None = None,
    agent_version: str | None = None,
    pass_rate: Number | None = None,
    pass_score: Number | None = None,
    head: str | None = None,
    now: Time | None = None,
) -> Drafted:
    """Draft a policy from the build that ran last, and write it to `out`, which must be new."""
    if agent_version == "":
        raise RefusedError("the agent's version is empty; is a variable unset?")
    if out is not None and Path(out).suffix.lower() == ".json":
        raise RefusedError(f"a drafted policy is TOML, so do not name it {out}; try kya.toml")
    subject = Subject(agent=checked(ID, agent, "the agent's name"), version=agent_version)
    bar_given = GivenBar(
        None if pass_rate is None else as_pass_rate(pass_rate),
        None if pass_score is None else as_number(pass_score, "--pass-score"),
    )
    at = now_or_clock(ledger, ledger.view(head=head), now)

    def needs(view: View) -> Iterable[str]:
        return draft_needs(view, subject, at)

    view = ledger.view(needs, head=head)
    drafted = draft(view, subject, bar_given, at)
    text = draft_toml(drafted)
    policy = parse_policy(text, "the draft")
    if out is not None:
        with writing(Path(out)) as file:
            file.write(text.encode())
    saved = {"out": None if out is None else str(out), "policyDigest": policy.digest}
    return Drafted({**place(view), **saved, **drafted}, text)
