"""What a plan measures its subjects with."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ....ledger.format.canonical import Json
from ....ledger.ledger import Ledger
from ...support.starters import starter_profile
from .suites import choose_evaluator


@dataclass(frozen=True)
class Measure:
    """`manifest` is the subject as a log shows it. `suite` is set for our own scenarios."""

    profile: Json
    evaluator: Json | str
    manifest: Json | None = None
    suite: Json | None = None


def by_suite(ledger: Ledger, suite: str | None, holdout: str | None) -> Measure:
    chosen = choose_evaluator(ledger, suite=suite or "core", holdout=holdout)
    return Measure(chosen.profile, chosen.document, suite=chosen.suite)


def by_harness(harness: str | Path, profile: Json | None, checks: Sequence[str]) -> Measure:
    """`harness` is its digest, or the file to take that of."""
    if isinstance(harness, Path):
        with harness.open("rb") as file:
            harness = hashlib.file_digest(file, "sha256").hexdigest()
    titles = {check: check for check in checks}
    return Measure(profile or starter_profile("checks", harness[:32], titles), harness)
