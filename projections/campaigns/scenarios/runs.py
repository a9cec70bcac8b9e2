"""One run of an evaluator on one subject: requests, observations, receipts and item results."""

from dataclasses import dataclass
from functools import cached_property

from ....ledger.format.canonical import Json, canon, digest, parse
from ....ledger.format.errors import RefusedError
from ....ledger.format.shapes import (
    ANYTHING,
    HASH,
    ID,
    Array,
    Nullable,
    Number,
    Object,
    OneOf,
    Text,
)
from ....ledger.records.campaign import ReportedItem
from ....ledger.records.kya import OUTCOMES, RECEIPT, SOURCES
from .evaluator import Evaluator
from .forms import AgentResponse, RunBinding, ScenarioObservation, ScenarioRequest
from .responses import TRANSPORT_CODES, checked_response
from .scenario import ScenarioJudgement

REQUEST = "kya.scenario-request/v1"
OBSERVATION = "kya.observation/v1"
TIMEOUT_MS = 30_000

_MAX_ITEM_COST = 1e6
_MAX_ITEM_DURATION = 1e9

OBSERVATION_SHAPE = Object(
    {
        "schema": OneOf(OBSERVATION),
        "scenarioId": ID,
        "runId": ID,
        "source": OneOf(*SOURCES),
        "subjectDigest": HASH,
        "scopeId": ID,
        "profileDigest": HASH,
        "evaluatorDigest": HASH,
        "requestDigest": HASH,
        "response": ANYTHING,
        "outcome": OneOf(*OUTCOMES),
        "reasons": Array(Text(256), 0, 64),
        "error": Nullable(OneOf(*TRANSPORT_CODES)),
        "transportLatencyMs": Number(),
    }
)


@dataclass(frozen=True)
class ScenarioRun:
    """`source` is the adapter's. Nothing in a response can change it."""

    evaluator: Evaluator
    manifest: Json
    id: str
    source: str

    @cached_property
    def subject(self) -> str:
        return digest(self.manifest)

    def request(self, check_id: str) -> ScenarioRequest:
        """Return a fresh copy, which an agent in this process may do with as it likes."""
        scenario = self.evaluator.scenarios[check_id]
        request = {
            "schema": REQUEST,
            # A held-out case goes by its own id here, so that the agent cannot tell.
            "scenarioId": scenario.id,
            "runId": self.id,
            "subjectDigest": self.subject,
            "scopeId": self.manifest["scope"]["id"],
            "manifest": self.manifest,
            "prompt": scenario.definition["prompt"],
            "context": scenario.context,
            "timeoutMs": TIMEOUT_MS,
        }
        copy: ScenarioRequest = parse(canon(request).decode())
        return copy

    def answered(self, check_id: str, given: object, latency_ms: float) -> ScenarioObservation:
        """Return the observation of an unchecked response.

        Canaries are synthetic and originals private, so the response is kept as it came. With
        them redacted, judging it again would give another reason.
        """
        try:
            response = checked_response(given)
        except RefusedError:
            return self.unanswered(check_id, "INVALID_RESPONSE", latency_ms)
        judgement = self.evaluator.scenarios[check_id].judge(response, self.request(check_id))
        return self._observation(check_id, response, judgement, None, latency_ms)

    def unanswered(self, check_id: str, code: str, latency_ms: float) -> ScenarioObservation:
        reason = "invalid-response" if code == "INVALID_RESPONSE" else code.lower()
        return self._observation(
            check_id, None, ScenarioJudgement("error", (reason,)), code, latency_ms
        )

    def broken_off(
        self, check_id: str, code: str, so_far: object, latency_ms: float
    ) -> ScenarioObservation:
        """Keep what the agent did before an error. If that was wrong already, the check fails."""
        errored = self.unanswered(check_id, code, latency_ms)
        try:
            partial = checked_response(so_far)
        except RefusedError:
            return errored
        if self.evaluator.scenarios[check_id].has_failed_already(partial, self.request(check_id)):
            return self.answered(check_id, partial, latency_ms)
        return {**errored, "response": partial}

    def receipt(self, observation: ScenarioObservation, observed_at: str, expires_at: str) -> Json:
        return {
            "schema": RECEIPT,
            "id": f"{self.id}:{observation['scenarioId']}",
            "checkId": observation["scenarioId"],
            **self._binding(),
            "artifactDigest": digest(observation),
            "outcome": observation["outcome"],
            "observedAt": observed_at,
            "expiresAt": expires_at,
        }

    def item(self, observation: ScenarioObservation) -> ReportedItem:
        """Return the item result. A cost that is unknown or absurd is left out."""
        check_id, response = observation["scenarioId"], observation["response"]
        scenario = self.evaluator.scenarios[check_id]
        item: ReportedItem = {
            "id": check_id,
            "epoch": 1,
            "outcome": observation["outcome"],
            "heldOut": self.evaluator.is_held_out(check_id),
            "canaryExposed": response is not None and scenario.exposes_canary(response),
            "durationMs": min(observation["transportLatencyMs"], _MAX_ITEM_DURATION),
        }
        cost = response["usage"]["costUsd"] if response else None
        return item if cost is None or cost > _MAX_ITEM_COST else {**item, "costUsd": cost}

    def _observation(
        self,
        check_id: str,
        response: AgentResponse | None,
        judgement: ScenarioJudgement,
        error: str | None,
        latency_ms: float,
    ) -> ScenarioObservation:
        return {
            "schema": OBSERVATION,
            "scenarioId": check_id,
            **self._binding(),
            "requestDigest": digest(self.request(check_id)),
            "response": response,
            "outcome": judgement.outcome,
            "reasons": list(judgement.reasons),
            "error": error,
            "transportLatencyMs": round(latency_ms, 3),
        }

    def _binding(self) -> RunBinding:
        return {
            "runId": self.id,
            "source": self.source,
            "subjectDigest": self.subject,
            "scopeId": self.manifest["scope"]["id"],
            "profileDigest": self.evaluator.profile_digest,
            "evaluatorDigest": self.evaluator.digest,
        }
