"""What an audit, an export and a mirror return."""

from dataclasses import dataclass

from .audit import Findings
from .views import View


@dataclass(frozen=True)
class _AtHead:
    view: View

    @property
    def head(self) -> str:
        return self.view.head


@dataclass(frozen=True)
class Audited(_AtHead):
    """`whole` is false for a slice, which has to take its seal's word for everything else."""

    findings: Findings
    whole: bool


@dataclass(frozen=True)
class Exported(_AtHead):
    """The bundle is on disk. `events` and `originals` count what it holds."""

    events: int
    originals: int


@dataclass(frozen=True)
class Mirrored(_AtHead):
    """The copy is on disk, and ends at the head of `view`. `events` counts the new ones."""

    events: int
