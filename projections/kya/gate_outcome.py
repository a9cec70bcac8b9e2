"""What a gate found, in one form for a ledger and for KYA's files."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

from ...ledger.format.canonical import Json
from ...ledger.format.errors import RefusedError
from ...ledger.format.shapes import (
    HASH,
    ID,
    Array,
    AtLeast,
    Integer,
    Number,
    Object,
    OneOf,
    Text,
    checked,
)
from .reports import AssessmentReport

SYSTEM_CLOCK = "system-clock"

REASONS = {
    "FIXTURE_EVIDENCE_NOT_RELIABLE": "The evidence is synthetic, and measures no real agent",
    "MIXED_EVIDENCE_NOT_RELIABLE": "Some of the evidence is synthetic",
    "EVIDENCE_MODE_NOT_RELIABLE": "The evidence was not observed at runtime",
    "ASSESSMENT_NOT_PINNED": "Anyone can reseal a false assessment, and no digest was expected",
    "HISTORY_NOT_PINNED": "Without a pin or a head, a cut or forked history would go unnoticed",
}

# An assessment in hand is anyone's file, so all that a gate shows of it is checked first.
_SHOWN = AtLeast(
    agentId=ID,
    agentName=Text(512),
    scopeId=ID,
    evaluatorDigest=HASH,
    evidenceMode=OneOf("none", "runtime", "fixture", "mixed", "declaration"),
    score=Object(dict.fromkeys(("earned", "possible", "upperBound"), Integer(0, 1000))),
    coverage=Number(0, 1),
    independentCoverage=Number(0, 1),
    blockers=Array(Text(1024), 0, 1024),
)


def showable(report: object) -> AssessmentReport:
    return cast(AssessmentReport, checked(_SHOWN, report, "assessment"))


@dataclass(frozen=True)
class LedgerFindings:
    """What only a gate over a ledger has to show. Each pair is a title and its text."""

    head: str
    build: str
    words: str
    decision: str
    score_stands_for_items: bool
    table: Sequence[Sequence[str]]
    unmet: Sequence[tuple[str, str]]
    notes: Sequence[tuple[str, str]]
    ways_out: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class GateOutcome:
    """`summary` is the JSON for later steps. `report` is None if no KYA profile is required."""

    report: AssessmentReport | None
    reliable: bool
    passes: bool
    reason_codes: Sequence[str]
    triggers: Sequence[Mapping[str, Any]]
    now: str
    clock_source: str
    warnings: Sequence[tuple[str, str]]
    summary: Json
    ledger: LedgerFindings | None = None

    @property
    def exit_code(self) -> int:
        return 0 if self.passes else 2


@dataclass(frozen=True)
class Pins:
    """The digests that a gate's owner expects, by kind of input. None is one left unpinned."""

    expected: Mapping[str, str | None]

    @property
    def missing(self) -> list[str]:
        return [kind for kind, digest in self.expected.items() if digest is None]

    def holds(self, kind: str) -> bool:
        return self.expected.get(kind) is not None

    def require_all(self) -> None:
        if self.missing:
            raise RefusedError(f"PINS_REQUIRED: give {self._flags()}")

    def check(self, **found: str) -> None:
        for kind, digest in found.items():
            if self.expected.get(kind) not in (None, digest):
                raise RefusedError(
                    f"{kind.upper()}_DIGEST_MISMATCH: the {kind}'s digest is {digest}, "
                    f"but {self.expected[kind]} was expected"
                )

    def warnings(self) -> Iterator[tuple[str, str]]:
        if self.missing:
            yield (
                "Input digests not given",
                f"The change under test could swap them. Give {self._flags()}",
            )

    def _flags(self) -> str:
        return " and ".join(f"--expect-{kind}-digest" for kind in self.missing)


def fixture_warnings(report: AssessmentReport) -> Iterator[tuple[str, str]]:
    if report["evidenceMode"] in ("fixture", "mixed"):
        yield "Synthetic evidence", "This rests on fixture evidence, which measures no real agent"
