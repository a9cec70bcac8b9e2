"""The numbered rules that answers are made under. A released number never changes its bytes."""

from typing import NamedTuple

from ...ledger.format.errors import RefusedError, UpgradeNeededError


class Rules(NamedTuple):
    """What differs between numbers. It travels with a question, so no module is copied."""

    number: int
    # Every manifest of a build bears on its verdict, and not only those with an equal `system`.
    judges_builds: bool
    # Bad news stops the gate if its key is granted, and the policy neither trusts nor revokes it.
    hears_granted_keys: bool
    # A receipt that its own item results refute stops the gate.
    holds_receipts_to_items: bool
    # A record that is dated far ahead of a later commit no longer outranks what came after it.
    forgives_wrong_clocks: bool
    # What a recorder could only guess about a call is a gap, and a view reads what lies under it.
    distrusts_guesses: bool
    # A replay reads stored logs again, and judges evidence that has aged as of its run.
    reports_replays: bool
    # A run that `kya run` announced is not after the fact, though its log was imported later.
    knows_announcements: bool
    # A stored result commits to its English too, so those words can never change.
    commits_to_words: bool


RULES_1 = Rules(
    1,
    judges_builds=False,
    hears_granted_keys=False,
    holds_receipts_to_items=False,
    forgives_wrong_clocks=False,
    distrusts_guesses=False,
    reports_replays=False,
    knows_announcements=False,
    commits_to_words=True,
)
RULES_2 = Rules(
    2,
    judges_builds=True,
    hears_granted_keys=True,
    holds_receipts_to_items=True,
    forgives_wrong_clocks=True,
    distrusts_guesses=True,
    reports_replays=True,
    knows_announcements=True,
    commits_to_words=False,
)
NEWEST = RULES_2


def rules_numbered(number: int) -> Rules:
    if number > NEWEST.number:
        raise UpgradeNeededError(f"rules {number}")
    if number < 1:
        raise RefusedError(f"there are no rules {number}; they run from 1 to {NEWEST.number}")
    return (RULES_1, RULES_2)[number - 1]
