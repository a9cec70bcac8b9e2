"""What can be changed in a policy, whichever form its file has."""

from collections.abc import Sequence
from datetime import timedelta
from fractions import Fraction
from typing import Literal, NamedTuple, Protocol, TypedDict

from ....ledger.format.keys import PublicKey
from ....ledger.proofs.notes import NoteKey
from ....projections.verdict.forms import OtherChecksJson

Revocable = Literal["keys", "versions", "subjects", "receipts"]


class PolicyLimits(TypedDict, total=False):
    """Each has the name of its member in a TOML file. An approver is a key or its id."""

    max_age: timedelta
    planned: bool
    allow_edits: bool
    max_head_age: timedelta
    max_adverse_runs: int
    sources: Sequence[str]
    ledger: str

    verified: bool
    min_rung: str
    writeback_targets: Sequence[str]
    approvers: Sequence[PublicKey | str]

    profile: str
    evaluator: str
    min_score: int
    min_coverage: float
    min_independent_coverage: float
    principal_binding: bool

    pass_rate: Fraction
    pass_score: Fraction
    confidence: Fraction
    min_items: int
    total_items: int
    by: str
    must_pass: Sequence[str]
    may_skip: Sequence[str]


class TaskChoice(NamedTuple):
    """None takes any."""

    task: str | None = None
    scorer: str | None = None


class PolicyEditor(Protocol):
    def trust(self, key: PublicKey, role: str, name: str | None) -> None: ...

    def observe(
        self, key: PublicKey, source_class: str, routing: str | None, name: str | None
    ) -> None: ...

    def revoke(self, kind: Revocable, name: str) -> None: ...

    def waive(self, record: str, reason: str) -> None: ...

    def list_witness(self, key: NoteKey, url: str | None) -> None: ...

    def unlist_witness(self, key: NoteKey) -> None: ...

    def count_witnesses(self, count: Literal["quorum", "auditing"], least: int) -> None: ...

    def set_limits(self, limits: PolicyLimits, choice: TaskChoice) -> None: ...

    def accept_checks(self, other: OtherChecksJson) -> None: ...

    def text(self) -> str:
        """Return the edited file, or refuse if that is no valid policy."""
