"""What a plan measures its subjects with."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ....ledger.format.canonical import Json
from ....ledger.ledger import Ledger
from ....projections.evidence.builds import UNSPECIFIED
from ...support.starters import starter_manifest, starter_profile
from .planning import Planned, plan_campaign
from .suites import choose_evaluator, keep_suite


@dataclass(frozen=True)
class Measure:
    """`manifest` is the subject as a log shows it. `suite` is set for our own scenarios."""

    profile: Json
    evaluator: Json | str
    manifest: Json | None = None
    suite: Json | None = None

    def manifest_of(self, agent: str, version: str | None, model: str | None, now: str) -> Json:
        return self.manifest or starter_manifest(
            agent, now, version=version or UNSPECIFIED, model=model or UNSPECIFIED
        )

    def plan(self, ledger: Ledger, manifests: Sequence[Json], **options: Any) -> Planned:
        """As `plan_campaign`. The suite is kept, so that a run need not be given it again."""
        planned = plan_campaign(ledger, manifests, self.profile, self.evaluator, **options)
        if self.suite:
            keep_suite(ledger, self.suite)
        return planned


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
