"""The JSON of the answers about a ledger's universes, as types."""

from typing import Literal, NotRequired, TypedDict

from ...kya.reports import AssessmentReport
from ...verdict.forms import RequirementJson, Status, TriggerJson
from ..second_opinion import OpinionJson

CauseKind = Literal["invalidated", "corrected", "compromised"]


class AsOfJson(TypedDict):
    head: str
    headSeq: int
    now: str
    rules: int


class CauseJson(TypedDict):
    """A record that speaks against its `target`. `through` is the universe that rests on that."""

    kind: CauseKind
    seq: int
    record: str
    key: str
    target: str
    targetSeq: int
    targetType: str
    reason: str
    through: NotRequired[str]


class UniverseJson(TypedDict):
    """`reliable` is None if it could not be computed, and `assessment` also without a profile."""

    universe: str
    seq: int
    key: str
    parent: str | None
    hypothesis: str | None
    question: str
    invalidates: list[str]
    evaluatorDigest: str | None
    resultDigest: str
    subject: str
    policyDigest: str
    asOf: AsOfJson
    replayMatched: bool
    problem: str | None
    assessment: AssessmentReport | None
    reliable: bool | None
    triggers: list[TriggerJson] | None
    affectedBy: list[CauseJson]
    underNewestRules: NotRequired[OpinionJson | None]
    build: NotRequired[str | None]
    requirements: NotRequired[list[RequirementJson]]
    depth: NotRequired[int]


class UniverseListJson(TypedDict):
    universes: list[UniverseJson]
    affectedUniverses: list[str]
    affectedAssessments: list[str]


class RequirementChangeJson(TypedDict):
    """`rateDelta` is the right pass rate minus the left, out of 1000."""

    task: str
    scorer: str | None
    left: Status
    right: Status
    rateDelta: int


class DifferenceJson(TypedDict):
    """KYA's comparison has `scoreDelta`, and one under requirements has `requirements`."""

    decisionChanged: bool
    scoreDelta: NotRequired[int]
    requirements: NotRequired[list[RequirementChangeJson]]


class UniverseComparisonJson(TypedDict):
    comparable: bool
    reason: str | None
    detail: str | None
    comparison: DifferenceJson | None
    left: UniverseJson
    right: UniverseJson
