"""What a gate holds its inputs to, before any verdict: expected digests, plain files, a clock."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ...ledger.format.errors import RefusedError
from ...ledger.format.times import system_clock
from ...projections.evidence.policy import Policy
from ...projections.kya.gate_outcome import SYSTEM_CLOCK, Pins


@dataclass(frozen=True)
class ExpectedDigests:
    """`given` has an entry for the policy, the evaluator and the assessment."""

    given: Mapping[str, str | None]
    are_required: bool

    def pins(self, *kinds: str) -> Pins:
        pins = Pins({kind: self.given[kind] for kind in kinds})
        if self.are_required:
            pins.require_all()
        return pins

    def hold(self, policy: Policy, evaluator: str | None) -> tuple[Pins, str | None]:
        """Check a gate over a ledger. Return the pins, and the evaluator to ask about."""
        expected = self.given["evaluator"]
        # A policy that names its evaluator pins it as well as a flag could.
        given = {**self.given, "evaluator": expected or policy.evaluator}
        kinds = ("policy", "evaluator") if policy.has_profile else ("policy",)
        pins = ExpectedDigests(given, self.are_required).pins(*kinds)
        pins.check(policy=policy.digest)
        if expected:
            pins.check(evaluator=evaluator or expected)
        return pins, expected or evaluator

    def time(self, now: str | None, of_inputs: str | None, allow_inputs: bool) -> tuple[str, str]:
        """Return the time and its source. A pinned gate takes none from a file unless told to."""
        if now:
            return now, "flag"
        if of_inputs and (allow_inputs or not self.are_required):
            return of_inputs, "inputs-file"
        return system_clock(), SYSTEM_CLOCK


def refuse_links(path: Path) -> None:
    """The change under test makes these files, and could point them anywhere on the runner."""
    if path.is_symlink() or (path.exists() and not path.is_file()):
        raise RefusedError(f"{path} is a link or no regular file; a gate reads only plain files")
    here = Path.cwd()
    spelled, real = Path(os.path.normpath(here / path)), Path(os.path.realpath(path))
    if spelled.is_relative_to(here) and not real.is_relative_to(here):
        raise RefusedError(f"{path} leads out of the working directory through a link")
