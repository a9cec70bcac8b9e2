"""The JSON of a score, of its verification and of a comparison, as types."""

from typing import Literal, TypedDict

from ....ledger.format.canonical import Json
from ....ledger.records.campaign import ItemOutcome
from ....ledger.records.kya import AgentIdentity, EvidenceSource
from ...campaigns.pass_rate import PassRateJson
from ...kya.cards.card import CardDifference
from ...verdict.forms import AlarmJson
from ..stamps import HeadPlace, StampJson

# `withheld` is a pass that was recorded, but does not count.
CountedAs = Literal[ItemOutcome, "withheld"]
ResultCounts = dict[Literal[CountedAs, "planned"], int]
ScoreNote = Literal["copied", "edited", "afterEarlierErrors", "canaryExposures", "unknownDurations"]

CheckCounts = TypedDict(
    "CheckCounts",
    {
        "id": str,
        "planned": int,
        "pass": int,
        "fail": int,
        "abstain": int,
        "error": int,
        "withheld": int,
        "missing": int,
    },
)


class AttemptCounts(TypedDict):
    planned: int
    completed: int
    errored: int
    abandoned: int
    unaccounted: int
    retries: int
    afterTheFact: int


class DoubtJson(AlarmJson):
    attempt: str | None
    check: str | None


class CardObstacle(TypedDict):
    code: str
    detail: str


class MeasuredJson(TypedDict):
    counts: ResultCounts
    passRate: PassRateJson
    checks: list[CheckCounts]
    itemSetDigest: str
    notes: dict[ScoreNote, int]


class ScoreBody(MeasuredJson):
    """`card` is KYA's own file."""

    campaign: str
    name: str
    subject: str
    agent: AgentIdentity
    profileDigest: str
    evaluatorDigest: str
    policyDigest: str
    signers: list[str]
    sources: list[EvidenceSource]
    attempts: AttemptCounts
    doubts: list[DoubtJson]
    noCard: list[CardObstacle]
    card: Json | None


class ScoreJson(StampJson, ScoreBody):
    pass


class LaterScore(TypedDict):
    head: str
    score: int
    members: list[str]


class ScoreVerificationJson(HeadPlace, TypedDict):
    schema: str
    valid: bool
    problems: list[str]
    otherWording: list[str]
    score: int
    cardDigest: str | None
    changedSince: LaterScore | None


class ScoreDifference(CardDifference):
    method: str | None


class ScoreComparisonJson(ScoreDifference):
    head: str
    left: ScoreVerificationJson
    right: ScoreVerificationJson
