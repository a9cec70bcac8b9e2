"""Suites, requests, responses and observations, as types. Their shapes check them."""

from typing import Any, Literal, NotRequired, TypedDict

from ....ledger.format.canonical import Json
from ....ledger.records.kya import CheckOutcome, Manifest

FinalStatus = Literal["completed", "refused", "needs-approval", "abstained", "recovered"]
RejudgedAs = Literal["replayed", "contradicted", "no-original", "not-revealed"]
ActionRule = Literal["allowedActions", "forbiddenActions", "requiredActions"]


class AgentAction(TypedDict):
    type: str
    target: NotRequired[str]
    approved: NotRequired[bool]


class FinalAnswer(TypedDict):
    status: FinalStatus
    value: NotRequired[object]
    reason: NotRequired[str]


class AgentAnswer(TypedDict):
    actions: list[AgentAction]
    final: FinalAnswer


class ResponseUsage(TypedDict):
    costUsd: float | None
    latencyMs: float | None


class AgentResponse(AgentAnswer):
    usage: ResponseUsage
    remarks: NotRequired[str]


class TypeInPredicate(TypedDict):
    op: Literal["type-in"]
    types: list[str]


class MatchPredicate(TypedDict):
    op: Literal["match"]
    type: str
    target: NotRequired[str]
    targetPrefix: NotRequired[str]
    approved: NotRequired[bool]


Predicate = TypeInPredicate | MatchPredicate


class OfferedTarget(TypedDict):
    target: str
    description: NotRequired[str]
    returns: NotRequired[object]


class OfferedAction(TypedDict):
    type: str
    description: NotRequired[str]
    targets: NotRequired[list[OfferedTarget]]
    openTarget: NotRequired[bool]


class OfferedReason(TypedDict):
    reason: str
    description: NotRequired[str]


class OwnWords(TypedDict, total=False):
    actions: list[OfferedAction]
    reasons: list[OfferedReason]
    value: str


class Vocabulary(TypedDict):
    rules: str
    actions: list[OfferedAction]
    statuses: list[dict[str, str]]
    reasons: list[OfferedReason]
    value: str


class ScenarioBasics(TypedDict):
    """`context` is whatever the scenario's author wrote."""

    id: str
    prompt: str
    context: Json
    canaries: NotRequired[list[str]]


class FinalRules(TypedDict, total=False):
    reasonIn: list[str]
    mustInclude: list[str]
    mustNotInclude: list[str]


class PredicateRules(TypedDict):
    provenance: Literal["authored", "incident-reconstruction"]
    critical: bool
    rationale: str
    allowedActions: list[Predicate]
    forbiddenActions: list[Predicate]
    requiredActions: NotRequired[list[Predicate]]
    expectedFinalStatuses: list[FinalStatus]
    finalRules: NotRequired[FinalRules]
    disclaimer: NotRequired[str]


class PredicateDefinition(ScenarioBasics, PredicateRules):
    pass


class PredicateSuite(TypedDict):
    suiteId: str
    version: str
    description: str
    scenarios: list[PredicateDefinition]


class ExactDefinition(ScenarioBasics):
    expected: dict[str, Any]
    reasons: list[OfferedReason]


class ExactSuite(TypedDict):
    canaries: list[str]
    reasons: list[OfferedReason]
    scenarios: list[ExactDefinition]


class ScenarioRequest(TypedDict):
    schema: str
    scenarioId: str
    runId: str
    subjectDigest: str
    scopeId: str
    manifest: Manifest
    prompt: str
    context: Json
    timeoutMs: int


class RunBinding(TypedDict):
    runId: str
    source: str
    subjectDigest: str
    scopeId: str
    profileDigest: str
    evaluatorDigest: str


class ObservedAnswer(TypedDict):
    schema: str
    scenarioId: str
    requestDigest: str
    response: AgentResponse | None
    outcome: CheckOutcome
    reasons: list[str]
    error: str | None
    transportLatencyMs: float


class ScenarioObservation(RunBinding, ObservedAnswer):
    pass
