"""A run's original: JSON Lines that hold a heading, the suite, and then each observation.

With the suite inside, the run can be judged again after the suite's file is changed or lost.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ....ledger.format.canonical import MAX_BYTES, Json, canon, parse
from ....ledger.format.errors import RefusedError
from .evaluator import MAX_CHECKS
from .forms import ScenarioObservation
from .responses import MAX_MESSAGE_BYTES

STORED_RUN = "kya-ledger.scenario-run/v1"
MAX_STORED_BYTES = MAX_BYTES + MAX_CHECKS * 2 * MAX_MESSAGE_BYTES


@dataclass(frozen=True)
class StoredRun:
    """Nothing here is checked yet."""

    heading: Json
    suite: Any
    observations: Sequence[Any]


def encode_run(adapter: Json, suite: Json, observations: Iterable[ScenarioObservation]) -> bytes:
    heading = {"schema": STORED_RUN, "adapter": adapter}
    return b"".join(canon(line) + b"\n" for line in (heading, suite, *observations))


def decode_run(original: bytes) -> StoredRun:
    if len(original) > MAX_STORED_BYTES or not 2 <= original.count(b"\n") <= MAX_CHECKS + 2:
        raise RefusedError(f"not a {STORED_RUN}")
    lines = original.decode(errors="surrogateescape").split("\n")[:-1]
    heading, suite, *observations = map(parse, lines)
    if not isinstance(heading, dict) or heading.get("schema") != STORED_RUN:
        raise RefusedError(f"not a {STORED_RUN}")
    return StoredRun(heading, suite, observations)
