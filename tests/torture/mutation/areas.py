"""The files whose gates are mutated, and the tests that have to notice."""

from typing import NamedTuple


class Area(NamedTuple):
    sources: tuple[str, ...]
    tests: tuple[str, ...]


def _in(folder, *names):
    return tuple(f"{folder}/{name}.py" for name in names)


AREAS = {
    "verification": Area(
        (
            *_in("ledger", "audit", "audit_batches", "findings", "store_audit"),
            *_in("ledger", "views", "events", "authority", "envelopes"),
        ),
        (
            *_in("tests/ledger", "test_audit", "test_views", "test_authority", "test_pins"),
            *_in("tests/ledger", "test_single_faults", "test_audit_since"),
            *_in("tests/ledger", "test_upgrades", "test_mirror", "test_headers"),
        ),
    ),
    "plain": Area(_in("ledger", "plain"), _in("tests/ledger", "test_plain")),
    "verdict": Area(
        _in("projections/verdict", "*"),
        (
            *_in("tests/projections/verdict", "test_kya_triggers", "test_own_triggers"),
            *_in("tests/projections/verdict", "test_history", "test_question"),
            "tests/projections/runtime/test_detection.py",
            "tests/projections/witnesses",
        ),
    ),
    "assessment": Area(
        _in("projections/kya", "assessment", "screening", "scoring", "currency", "incidents"),
        ("tests/projections/kya", "tests/projections/verdict/test_kya_triggers.py"),
    ),
    "campaigns": Area(
        _in("projections/campaigns", "*"),
        (
            "tests/projections/campaigns",
            "tests/commands/evaluations/test_campaigns.py",
            "tests/commands/answers/test_replaying.py",
            "tests/commands/transparency/test_slices.py",
            "tests/projections/verdict/test_own_triggers.py",
        ),
    ),
    "claims": Area(
        _in("projections/runtime", "gate", "coverage", "support", "standing"),
        ("tests/projections/runtime",),
    ),
}
