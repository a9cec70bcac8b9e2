"""Who may write, and how fast. A key is charged only for what it signed and what was new."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ...ledger.authority import Authority
from ...ledger.intake import Checked
from ...ledger.records.structure import GRANT, HANDOVER, RETIREMENT
from .problems import HttpError

_BYTES_A_RECORD = 4096


class Grants:
    """The writers as last read. A stale entry does no harm: the commit checks retirements."""

    def __init__(self, read: Callable[[], Authority]) -> None:
        self._read = read
        self._authority: Authority | None = None

    def require(self, envelopes: Iterable[Any]) -> None:
        """Go by the keys that records claim, so that a stranger costs no signature check."""
        for number, envelope in enumerate(envelopes, 1):
            match envelope:
                case {"payload": {"schema": str(kind)}, "proof": {"keyId": str(key_id)}}:
                    if not self._allows(kind, key_id):
                        self._authority = self._read()  # another server may have granted it
                    if not self._allows(kind, key_id):
                        raise HttpError(403, "forbidden", f"record {number}: {self._why(key_id)}")

    def _allows(self, kind: str, key_id: str) -> bool:
        authority = self._authority
        if not authority:
            return False
        operators = authority.ledger_key, authority.recovery_key
        is_key_record = kind in (GRANT, RETIREMENT, HANDOVER)
        return key_id in authority.writers or (is_key_record and key_id in operators)

    def _why(self, key_id: str) -> str:
        if self._authority and (retirement := self._authority.retired.get(key_id)):
            return f"its key {key_id} was retired at event {retirement.seq}"
        return f"its key {key_id!a:.70} may not write here; ask the operator for `kya key grant`"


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
