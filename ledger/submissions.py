"""Appends that share a commit. Each still lands whole or not at all."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .errors import RefusedError
from .intake import Checked, Intake, check_record
from .records.structure import GENESIS, SEAL
from .streams import LEDGER_STREAM


class Batch(Intake):
    """An intake that is already in memory, checked in the calling thread."""

    def __init__(self, envelopes: Sequence[Any]) -> None:
        self._records = [check_record(each, f"record {n}") for n, each in enumerate(envelopes, 1)]
        for record in self._records:
            if record.type in (GENESIS, SEAL):
                raise RefusedError(f"{record.where}: only the ledger itself writes a {record.type}")
        self.count = len(self._records)
        self.latest = max(self._records, key=lambda record: record.date, default=None)

    def __iter__(self) -> Iterator[Checked]:
        return iter(self._records)

    def close(self) -> None:
        """Nothing is held but memory."""


@dataclass(frozen=True)
class Submission:
    """`retry` says that an earlier try may have landed, and so moved the streams in `expect`."""

    records: Intake
    expect: Mapping[str, int] = field(default_factory=dict)
    retry: bool = False

    @property
    def changes_keys(self) -> bool:
        return any(LEDGER_STREAM in record.streams for record in self.records)
