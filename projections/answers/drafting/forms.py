"""The JSON of a draft, as types. Rates and scores are fractions, such as `17/20`."""

from typing import Literal, TypedDict

from ....ledger.records.runtime import SourceClass

# Where a threshold came from. With `unknown` there is none, and the reader has to choose.
ThresholdOrigin = Literal["given", "assessor", "right-or-wrong", "middle", "unknown"]


class DraftedSigner(TypedDict):
    id: str
    name: str
    key: str


class DraftedObserver(DraftedSigner):
    """`observer` is the class of its recordings. With `claims`, it said what the build may do."""

    observer: SourceClass | None
    claims: bool


class DraftedThreshold(TypedDict):
    passScore: str | None
    origin: ThresholdOrigin
    lowest: str | None
    highest: str | None


class MissChance(TypedDict):
    """One run of `results` independent results misses the bar with this `chance`, from 0 to 1."""

    trueRate: str
    isObserved: bool
    results: int
    chance: str


class DraftedTask(TypedDict):
    """`minItems` is None if no run reached its end. `passed` and `counted` take each part once."""

    task: str
    scorer: str | None
    isEval: bool
    passRate: str
    minItems: int | None
    totalItems: int | None  # for tests that ran in parts
    questions: str | None
    itemsNotRequired: int  # those that only the build's smaller runs of this task have
    otherQuestions: int  # how many other sets of questions its runs asked
    threshold: DraftedThreshold | None
    skipped: int
    maySkip: list[str]
    passed: int
    counted: int
    fallsShort: bool
    isTooOld: bool
    miss: MissChance | None


class DraftJson(TypedDict):
    agent: str
    build: str
    signers: list[DraftedSigner]
    tasks: list[DraftedTask]
    observers: list[DraftedObserver]  # only for a build that has nothing but recordings
