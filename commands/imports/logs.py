"""What every reader makes of its tool's log. Prompts, answers and tracebacks stay out of it."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from ...ledger.canonical import Json, sha256
from ...ledger.errors import RefusedError
from ..starting.starters import UNSPECIFIED

MAX_ITEMS = 1_000_000

_UNFIT = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")


@dataclass(frozen=True)
class Reading:
    """The user's choices, where a log can be read in several ways."""

    scorers: Sequence[str] = ()
    pass_score: Fraction | None = None
    provider: str | None = None


@dataclass(frozen=True)
class Scored:
    """Every planned item of one check, and in words the rule that gave their outcomes."""

    rule: str
    items: list[Json]


@dataclass(frozen=True)
class EvalLog:
    """`run` is the same for one run in any form, and `series` for a run and its retries.

    `broke_off` says why the run did not reach its end. `labels` holds the check id that an item
    gives itself. The times are None if the file does not say when it ran.
    """

    format: str
    run: str
    series: str
    task: str
    task_digest: str
    checks: Mapping[str, Scored]
    started_at: str | None
    ended_at: str | None
    zone_unknown: bool = False
    broke_off: str | None = None
    model: str = UNSPECIFIED
    harness_version: str = UNSPECIFIED
    config: Json = field(default_factory=dict)
    labels: Mapping[str, str] = field(default_factory=dict)
    notes: Sequence[str] = ()

    def items(self) -> list[Json]:
        return [item for check in self.checks.values() for item in check.items]


def one_line(text: object, longest: int = 120) -> str:
    """Fit another tool's name into a record. If that loses something, a hash keeps names apart."""
    name = str(text)
    if 0 < len(name) <= longest and not _UNFIT.search(name):
        return name
    return f"{_UNFIT.sub(' ', name)[: longest - 13]}~{fingerprint(name)[:12]}"


def fingerprint(value: Any) -> str:
    """Hash another tool's JSON, which need not keep to KYA's limits."""
    return sha256(json.dumps(value, sort_keys=True, default=float).encode()).hex()


def duration(milliseconds: Any) -> Json:
    """Return an item's `durationMs` member, or none if the log has no sensible figure."""
    try:
        number = round(float(milliseconds), 3)
    except (TypeError, ValueError):
        return {}
    return {"durationMs": number} if 0 <= number <= 1e9 else {}


def require_within_limit(items: int) -> None:
    if items > MAX_ITEMS:
        raise RefusedError(f"it has more than {MAX_ITEMS:,} items")
