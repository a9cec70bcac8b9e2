"""Which rules a caller's question is answered under."""

from ...ledger.format.errors import RefusedError
from ...projections.evidence.rules import NEWEST, Rules, rules_numbered


def rules_at(head: str | None, number: int | None) -> Rules:
    """Return the newest rules, unless a number is given to reproduce an answer at one head."""
    if number is None:
        return NEWEST
    if not head:
        raise RefusedError(
            "--rules reproduces an earlier answer, so it needs that answer's --head; "
            "a new answer uses the newest rules"
        )
    return rules_numbered(number)
