"""Sixty nights of one agent: what really happened, and what each gate must therefore say.

A build lives four nights. The team's bar is 0.8 and the customer's 0.9.
"""

from dataclasses import dataclass
from random import Random

GROWS_ON, ROTATES_ON = 31, 47
# Each reader takes the new questions with the next build. The customer learns of the new key late.
ACCEPTED_ON, CUSTOMER_VETS_ON = 33, 51

_FAILURES = {"healthy": (0, 2), "unlucky": (9, 9), "mediocre": (5, 7), "broken": (18, 24)}
_QUALITY = {
    8: "unlucky",
    **dict.fromkeys(range(9, 13), "mediocre"),
    **dict.fromkeys([21, 23, 24], "broken"),  # on night 22 the same build is lucky
    **dict.fromkeys([41, 60], "broken"),  # on night 60 an old build collapses
}
_MISHAPS = {14: "outage", 18: "blackout", 38: "cancelled", 41: "cancelled", 54: "failing test"}

# The nights on which both gates must say no, with the task and its status.
_NO_FOR_BOTH = {
    18: ("refunds", "unmet"),  # until night 19, it may as well be the build that crashes
    **dict.fromkeys(range(21, 25), ("refunds", "unmet")),
    41: ("refunds", "absent"),
    42: ("refunds", "unmet"),  # stopping the bad run hid nothing
    **dict.fromkeys([54, 55, 56], ("pytest", "unmet")),
    60: ("refunds", "unmet"),
}
_NO_FOR_THE_CUSTOMER = {
    **dict.fromkeys([*range(9, 13), 43, 44], ("refunds", "unmet")),
    **dict.fromkeys([49, 50], ("refunds", "absent")),
}


@dataclass(frozen=True)
class Night:
    """`scores` holds C, I or None for each of the `size` items that was reached."""

    number: int
    size: int
    scores: list
    mishap: str | None

    @property
    def version(self):
        return f"b{(self.number + 3) // 4:02}"

    @property
    def runs_tests(self):
        """The tests run on a build's first two nights, after the eval."""
        return self.number % 4 in (1, 2) and self.mishap != "cancelled"

    @property
    def failing_tests(self):
        return int(self.mishap == "failing test")

    @property
    def teams_objection(self):
        return _NO_FOR_BOTH.get(self.number)

    @property
    def customers_objection(self):
        return self.teams_objection or _NO_FOR_THE_CUSTOMER.get(self.number)


def nights(seed):
    random = Random(seed)
    for number in range(1, 61):
        size, mishap = 50 if number >= GROWS_ON else 40, _MISHAPS.get(number)
        failures = random.randint(*_FAILURES[_QUALITY.get(number, "healthy")])
        scores = random.sample("I" * failures + "C" * (size - failures), size)
        if mishap == "cancelled":
            scores = sorted(scores, reverse=number == 41)[:18]
        elif mishap == "outage":  # Inspect stops
            scores = [*"CCCC", None]
        elif mishap == "blackout":  # promptfoo would go on
            scores = [None] * size
        yield Night(number, size, scores, mishap)
