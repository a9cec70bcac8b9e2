"""A replay's JSON under the newest rules, as types."""

# ruff: noqa: N815 - it cannot see that these subclasses are TypedDicts

from typing import TypedDict

from ..campaigns.rereading import RereadJson
from ..campaigns.summary_forms import CampaignSummary
from ..verdict.forms import VerdictJson


class OpenIncidentJson(TypedDict):
    seq: int
    id: str
    severity: str


class ReplayedSubject(VerdictJson):
    """With a `problem`, it has only `subject`, `agent` and `build` besides.

    With `assessedAsOf`, its evidence has aged, and it has an `assessment` but no requirements.
    """

    agent: str
    assessedAsOf: str | None
    openIncidents: list[OpenIncidentJson]
    problem: str | None


class PlanKeyJson(TypedDict):
    id: str
    role: str
    revoked: bool


class ReplayedCampaign(CampaignSummary):
    createdAt: str
    task: str | None
    trustedKeys: list[PlanKeyJson]
    subjects: list[ReplayedSubject]
    logs: list[RereadJson]
    announced: dict[str, list[str]]


class ReplayJson(TypedDict):
    at: str
    everyCampaign: bool
    complete: bool
    logs: dict[str, int]
    campaigns: list[ReplayedCampaign]
