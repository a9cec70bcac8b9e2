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
            *_in("ledger/audit", "full", "batches", "store"),
            *_in("ledger/log", "findings", "views", "events", "authority"),
            *_in("ledger/format", "envelopes"),
        ),
        (
            "tests/ledger/audit",
            *_in("tests/ledger/log", "test_views", "test_authority", "test_pins"),
            *_in("tests/ledger/log", "test_upgrades", "test_headers"),
            *_in("tests/ledger/exchange", "test_mirror"),
            *_in("tests/commands/operations/privacy", "test_refusals"),
        ),
    ),
    "common-records": Area(
        _in("ledger/log", "common_records"), _in("tests/ledger/log", "test_common_records")
    ),
    "pooled-rule": Area(
        _in("projections/verdict", "pool", "pooling", "weighing", "counting", "parts"),
        _in("tests/projections/verdict/pooled", "test_edges", "test_parts"),
    ),
    "verdict": Area(
        _in("projections/verdict", "*"),
        (
            *_in("tests/projections/verdict", "test_kya_triggers", "test_own_triggers"),
            *_in("tests/projections/verdict", "test_history", "test_pool", "test_question"),
            *_in("tests/projections/verdict", "test_answer", "test_at_stake", "test_grounds"),
            *_in("tests/projections/verdict", "test_remarks", "test_requirements", "test_runs"),
            *_in("tests/commands", "cli/test_builds", "operations/test_rules"),
            "tests/frozen/test_rules_1.py",
            "tests/projections/campaigns/test_announcements.py",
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
            "tests/projections/campaigns/test_*.py",
            *_in("tests/commands/operations", "campaigns/test_campaigns", "test_replay"),
            *_in("tests/commands/operations", "test_rereading"),
            *_in("tests/commands/operations/imports", "test_upgrade", "test_samples"),
            *_in("tests/commands/operations/imports", "test_questions", "test_batches"),
            *_in("tests/commands/operations/imports", "test_scores", "test_importer"),
        ),
    ),
    "claims": Area(
        _in("projections/runtime", "gate", "coverage", "support", "standing"),
        ("tests/projections/runtime",),
    ),
}
