"""What an append, an audit, an export and a mirror return."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from .views import View

if TYPE_CHECKING:
    from .findings import Findings


@dataclass(frozen=True)
class Appended:
    """Every record is on disk under `head`. `seqs` gives each one's place, a repeat's first."""

    head: str
    seqs: Sequence[int]
    added: int

    @property
    def repeats(self) -> int:
        return len(self.seqs) - self.added


@dataclass(frozen=True)
class _AtHead:
    view: View

    @property
    def head(self) -> str:
        return self.view.head


@dataclass(frozen=True)
class Audited(_AtHead):
    """`whole` is false for a slice, which has to take its seal's word for everything else."""

    findings: "Findings"
    whole: bool


@dataclass(frozen=True)
class Exported(_AtHead):
    """The bundle is on disk. `events` and `originals` count what it holds.

    If originals were asked for, `lacking` names those that its records name and it does not hold.
    """

    events: int
    originals: int
    lacking: Sequence[str]


@dataclass(frozen=True)
class Mirrored(_AtHead):
    """The copy is on disk, and ends at the head of `view`. The numbers count what is new."""

    events: int
    originals: int
