"""Appends that share a commit. Each still lands whole or not at all."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .canonical import Json
from .intake import Checked, Intake, Offered, check_offered, placed
from .parallel import Progress
from .streams import LEDGER_STREAM

_FEW_RECORDS = 32


class Batch(Intake):
    """An intake that is already in memory, checked in the calling thread."""

    def __init__(self, envelopes: Sequence[Any]) -> None:
        self._records = [check_offered(*placed(each, n)) for n, each in enumerate(envelopes, 1)]
        self.count = len(self._records)
        self.latest = max(self._records, key=lambda record: record.date, default=None)

    def __iter__(self) -> Iterator[Checked]:
        return iter(self._records)

    def close(self) -> None:
        """Nothing is held but memory."""


def take_in(records: Iterable[Json | Offered], progress: Progress) -> Intake:
    """Check every record. The caller closes what this returns."""
    if isinstance(records, list) and len(records) <= _FEW_RECORDS:
        progress(len(records))
        return Batch(records)
    intake = Intake()
    try:
        intake.take(records, progress)
    except BaseException:
        intake.close()
        raise
    return intake


@dataclass(frozen=True)
class Submission:
    """`retry` says that an earlier try may have landed, and so moved the streams in `expect`."""

    records: Intake
    expect: Mapping[str, int] = field(default_factory=dict)
    retry: bool = False

    @property
    def changes_keys(self) -> bool:
        return any(LEDGER_STREAM in record.streams for record in self.records)
