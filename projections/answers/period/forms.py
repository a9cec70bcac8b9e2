"""The JSON of a report for a period. It holds facts and codes, and no sentence of ours."""

from typing import TypedDict

from ....ledger.format.canonical import Json
from ...verdict.weighing import Grade
from ...witnesses.timestamps import ProvenTimes
from ..changes.forms import BuildIncidentJson, CountsJson, NamedBuildJson, ReadingJson, TaskRunJson

PERIOD_REPORT = "kya-ledger.period-report/v1"


class PlaceJson(TypedDict):
    seq: int
    at: str


class PlannedBarJson(PlaceJson):
    """The plan that fixed a run's evaluator, and with it the assessor's `passRate`, if any."""

    passRate: str | None
    evaluator: str
    cameFirst: bool


class PeriodRunJson(TaskRunJson, TypedDict):
    """Its counts hold every planned item, even in a run that broke off. `logs` are originals."""

    key: str
    recordedAt: str
    plan: PlannedBarJson | None
    policyCameFirst: bool
    belowBar: bool
    notPassed: dict[Grade, list[str]]
    logs: list[str]


class PeriodTaskJson(CountsJson, TypedDict):
    """Its counts pool the runs that are not left out. `passRate` is the policy's."""

    task: str
    scorer: str | None
    passRate: str | None
    passScore: str | None
    belowBar: bool
    runs: list[PeriodRunJson]


class UnfinishedJson(PlaceJson):
    campaign: str
    name: str
    attempt: str
    state: str


class IncidentAnswerJson(PlaceJson):
    kind: str
    signer: str


class PeriodIncidentJson(BuildIncidentJson):
    answers: list[IncidentAnswerJson]


class PeriodBuildJson(NamedBuildJson):
    """`untested` names the policy's tasks that have no run in the period."""

    revoked: bool
    tasks: list[PeriodTaskJson]
    untested: list[str]
    unfinished: list[UnfinishedJson]
    incidents: list[PeriodIncidentJson]


class PeriodWaiverJson(TypedDict):
    record: str
    seq: int | None
    reason: str


class PeriodReportJson(ReadingJson, TypedDict):
    """`datedOutside` numbers the runs that were recorded in the period, and claim another time."""

    agent: str
    start: str
    end: str
    policyDocument: Json
    policyOnRecord: PlaceJson | None
    builds: list[PeriodBuildJson]
    datedOutside: list[int]
    waivers: list[PeriodWaiverJson]
    timestamps: ProvenTimes | None
