"""How fast a key may write. It is charged only for what it signed and what was new."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping

from ...ledger.write.intake import Checked
from .problems import HttpError

_BYTES_A_RECORD = 4096


class Rates:
    """A bucket for each key, which may go into debt, so that an append of any size can pass."""

    def __init__(
        self, per_second: float, burst: float, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._per_second = per_second
        self._burst = burst
        self._clock = clock
        self._levels: dict[str, tuple[float, float]] = {}

    def charge(self, costs: Mapping[str, int]) -> None:
        for key_id in costs:
            if (level := self._level(key_id)) < 1:
                wait = (1 - level) / self._per_second
                message = f"{key_id} is over its limit of {self._per_second:.4g} a second"
                raise HttpError(429, "rate", message, wait=wait)
        self.refund({key_id: -cost for key_id, cost in costs.items()})

    def refund(self, costs: Mapping[str, int]) -> None:
        for key_id, cost in costs.items():
            self._levels[key_id] = self._level(key_id) + cost, self._clock()

    def _level(self, key_id: str) -> float:
        level, since = self._levels.get(key_id, (self._burst, self._clock()))
        return min(self._burst, level + (self._clock() - since) * self._per_second)


def costs_of(records: Iterable[Checked]) -> Counter[str]:
    """A large record counts as several."""
    costs: Counter[str] = Counter()
    for record in records:
        costs[record.key_id] += 1 + len(record.record) // _BYTES_A_RECORD
    return costs
