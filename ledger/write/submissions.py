"""The records of an append, checked before any lock is taken. Each append lands whole or not."""

import itertools
import pickle
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from operator import attrgetter
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from ..format.canonical import Json
from ..format.errors import RefusedError
from ..format.progress import Progress
from ..format.times import CLOCK_SKEW, later
from ..machine.parallel import batches, map_batches
from ..proofs.streams import LEDGER_STREAM
from ..records import RECORD_TYPES
from .intake import Checked, Line, Offered, check_all_offered, check_offered, placed

_FEW_RECORDS = 32
_SPOOL_IN_MEMORY = 4 << 20
_DATE = attrgetter("date")


class Intake(ABC):
    """Records that passed. `latest` is the one with the latest date."""

    count: int = 0
    latest: Checked | None = None

    @abstractmethod
    def __iter__(self) -> Iterator[Checked]: ...

    def require_dated_by(self, now: str) -> None:
        """Refuse a date that is further ahead than clock drift can explain."""
        latest = self.latest
        if latest and latest.date > later(now, CLOCK_SKEW):
            raise RefusedError(
                f"{latest.where}: payload.{RECORD_TYPES[latest.type].dated_by}: {latest.date} is "
                f"more than five minutes ahead of the clock ({now})"
            )


class Batch(Intake):
    """A few records, checked in the calling thread and kept in memory."""

    def __init__(self, envelopes: Iterable[Any]) -> None:
        self._records = [check_offered(*placed(each, n)) for n, each in enumerate(envelopes, 1)]
        self.count = len(self._records)
        self.latest = max(self._records, key=_DATE, default=None)

    def __iter__(self) -> Iterator[Checked]:
        return iter(self._records)


class _Spooled(Intake):
    """Any number of records, checked on all cores and parked in a file."""

    def __init__(
        self, records: Iterable[Json | Offered], spool: IO[bytes], progress: Progress
    ) -> None:
        self._spool, self._batches = spool, 0
        work = batches(map(_encoded, records, itertools.count(1)), lambda item: len(item[0]))
        for pickled, count, latest in map_batches(_check_batch, work):
            spool.write(pickled)
            self._batches += 1
            self.count += count
            self.latest = max(self.latest or latest, latest, key=_DATE)
            progress(count)

    def __iter__(self) -> Iterator[Checked]:
        self._spool.seek(0)
        for _ in range(self._batches):
            yield from map(Checked._make, pickle.load(self._spool))


@contextmanager
def take_in(records: Iterable[Json | Offered], progress: Progress) -> Iterator[Intake]:
    if isinstance(records, list) and len(records) <= _FEW_RECORDS:
        progress(len(records))
        yield Batch(records)
        return
    with SpooledTemporaryFile(_SPOOL_IN_MEMORY) as spool:
        yield _Spooled(records, spool, progress)


@dataclass(frozen=True)
class Submission:
    """`retry` says that an earlier try may have landed, and so moved the streams in `expect`."""

    records: Intake
    expect: Mapping[str, int] = field(default_factory=dict)
    retry: bool = False

    @property
    def changes_keys(self) -> bool:
        return any(LEDGER_STREAM in record.streams for record in self.records)


def _encoded(record: Json | Offered, number: int) -> tuple[bytes | str, str]:
    """Workers get text or bytes, which also gives each batch a known size."""
    envelope, where = placed(record, number)
    if isinstance(envelope, Line):
        return str(envelope), where
    try:
        return pickle.dumps(envelope), where
    except (pickle.PicklingError, RecursionError, TypeError, AttributeError):
        raise RefusedError(f"{where}: not a JSON value, or nested too deeply") from None


def _check_batch(batch: list[tuple[bytes | str, str]]) -> tuple[bytes, int, Checked]:
    records = check_all_offered(
        (Line(sent) if isinstance(sent, str) else pickle.loads(sent), where)
        for sent, where in batch
    )
    return pickle.dumps(list(map(tuple, records))), len(records), max(records, key=_DATE)
