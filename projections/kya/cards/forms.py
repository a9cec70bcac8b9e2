"""The parts of a score card, as types."""

from typing import TypedDict

from ....ledger.records.kya import CheckOutcome


class CardItem(TypedDict):
    id: str
    outcome: CheckOutcome
    heldOut: bool
    durationMs: float
    costUsd: float | None
    canaryExposed: bool


class CardRun(TypedDict):
    runId: str
    items: list[CardItem]


class BootstrapSettings(TypedDict):
    seed: str
    resamples: int


class BootstrapInterval(TypedDict):
    low: int
    high: int


class BootstrappedScore(TypedDict):
    items: int
    repeats: int
    score: int
    ci95: BootstrapInterval
    resamples: int


class RepeatVariance(TypedDict):
    perRunScores: list[int]
    mean: float
    sd: float
    min: int
    max: int
    unstableItemShare: float


class CardCost(TypedDict):
    knownItems: int
    items: int
    totalUsd: float | None


class CardDurations(TypedDict):
    totalDurationMs: float
    meanPerRunDurationMs: float
    maxItemDurationMs: float


class CardResults(TypedDict):
    headline: BootstrappedScore | None
    heldOut: BootstrappedScore | None
    public: BootstrappedScore | None
    publicMinusHeldOut: int | None
    outcomes: dict[str, int]
    repeatVariance: RepeatVariance
    cost: CardCost
    runtime: CardDurations
    integrity: dict[str, int]
