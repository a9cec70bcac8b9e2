"""The shape of an agent's response, and the ways in which none may arrive."""

import re
from dataclasses import dataclass
from typing import get_args

from ....ledger.format.canonical import canon, parse, utf16
from ....ledger.format.errors import RefusedError
from ....ledger.format.shapes import (
    ANYTHING,
    BOOLEAN,
    Array,
    Nullable,
    Number,
    Object,
    OneOf,
    ShapeError,
    checked,
    require,
)
from .forms import AgentResponse, FinalStatus

MAX_MESSAGE_BYTES = 131_072  # of a request, and of a response
MAX_ACTIONS = 64
STATUSES: tuple[FinalStatus, ...] = get_args(FinalStatus)
TRANSPORT_CODES = (
    "TIMEOUT",
    "ABORTED",
    "OUTPUT_LIMIT",
    "NONZERO_EXIT",
    "SPAWN_FAILED",
    "INPUT_LIMIT",
    "ADAPTER_ERROR",
    "MALFORMED_JSON",
    "INVALID_RESPONSE",
)

_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")


@dataclass(frozen=True)
class Prose:
    """Text that may hold tabs and line breaks."""

    longest: int

    def check(self, value: object) -> None:
        if (
            not isinstance(value, str)
            or not 0 < len(utf16(value)) // 2 <= self.longest
            or _CONTROL.search(value)
        ):
            raise ShapeError(f"expected text of 1 to {self.longest} characters")


class AnyText:
    def check(self, value: object) -> None:
        require(isinstance(value, str), "expected text")


ACTION_TYPE = Prose(64)
TARGET = Prose(512)
REASON = Prose(1024)

_ACTION = Object({"type": ACTION_TYPE}, optional={"target": TARGET, "approved": BOOLEAN})
RESPONSE_SHAPE = Object(
    {
        "actions": Array(_ACTION, 0, MAX_ACTIONS),
        "final": Object({"status": OneOf(*STATUSES)}, {"value": ANYTHING, "reason": REASON}),
        "usage": Object({"costUsd": Nullable(Number()), "latencyMs": Nullable(Number())}),
    },
    # Ours, not KYA's: whatever else the agent said. Only the search for canaries reads it.
    optional={"remarks": AnyText()},
)


def checked_response(response: object) -> AgentResponse:
    """Return a copy of the response as it will read back from storage, or refuse it."""
    # Two levels of nesting are kept free, for the observation and a list of observations.
    wrapped = canon([[response]])
    if len(wrapped) - len("[[]]") > MAX_MESSAGE_BYTES:
        raise RefusedError(f"response: larger than {MAX_MESSAGE_BYTES:,} bytes")
    copy: AgentResponse = checked(RESPONSE_SHAPE, parse(wrapped.decode())[0][0], "response")
    return copy
