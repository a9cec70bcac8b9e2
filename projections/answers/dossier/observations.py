"""Which supplied observations are the originals of an assessment's receipts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ....ledger.format.canonical import Json, digest
from ....ledger.format.shapes import ShapeError
from ...campaigns.scenarios.evaluator import Evaluator
from ...campaigns.scenarios.replay import CONTRADICTED, REPLAYED, rejudge
from ...campaigns.scenarios.runs import OBSERVATION_SHAPE, ScenarioRun
from .forms import ObservationCounts, RejectedObservation

STRUCTURED = "structured-response-replayed"
BOUND_ERROR = "bound-error-record"
ASSERTED = "signed-assertion"

INVALID = "invalid-observation"
UNBOUND = "observation-binding-mismatch"
CONTRADICTION = "evaluation-contradiction"

_BOUND = ("source", "subjectDigest", "scopeId", "profileDigest", "evaluatorDigest", "outcome")


@dataclass
class Admission:
    """`originals` and `reaches` are by check id."""

    provided: int
    originals: dict[str, Json] = field(default_factory=dict)
    reaches: dict[str, str] = field(default_factory=dict)
    rejected: list[RejectedObservation] = field(default_factory=list)
    contradicted: list[str] = field(default_factory=list)

    def reach(self, check_id: str) -> str:
        return self.reaches.get(check_id, ASSERTED)

    def reasons(self, check_id: str) -> list[str]:
        """Only a replay makes an observation's reasons more than its signer's word."""
        return [] if self.reach(check_id) == ASSERTED else self.originals[check_id]["reasons"]

    def to_json(self) -> ObservationCounts:
        return {
            "provided": self.provided,
            "verifiedOriginals": len(self.originals),
            "structuredReplays": list(self.reaches.values()).count(STRUCTURED),
            "rejected": self.rejected,
        }


def admit(
    observations: Sequence[Any], receipts: Sequence[Json], manifest: Json, judge: Evaluator | None
) -> Admission:
    """Hold each observation to the accepted receipts, and judge it again if `judge` is theirs."""
    accepted = {(receipt["runId"], receipt["checkId"]): receipt for receipt in receipts}
    uses = Counter(map(_place, observations))
    admission = Admission(len(observations))
    for index, observation in enumerate(observations):
        place = _place(observation)
        if place is None:
            found = INVALID
        elif uses[place] > 1:
            found = "duplicate-observation"
        elif place not in accepted:
            found = "not-selected-signed-receipt"
        else:
            receipt = accepted[place]
            found = _why_not_its_own(observation, receipt) or _replay(
                observation, receipt, manifest, judge
            )
        if found in (STRUCTURED, BOUND_ERROR, ASSERTED):
            admission.originals[observation["scenarioId"]] = observation
            admission.reaches[observation["scenarioId"]] = found
        else:
            admission.rejected.append(
                {"index": index, "digest": digest(observation), "code": found}
            )
        if found == CONTRADICTION:
            admission.contradicted.append(observation["scenarioId"])
    return admission


def _place(observation: object) -> tuple[str, str] | None:
    match observation:
        case {"runId": str(run), "scenarioId": str(check)}:
            return run, check
    return None


def _why_not_its_own(observation: Json, receipt: Json) -> str | None:
    try:
        OBSERVATION_SHAPE.check(observation)
    except ShapeError:
        return INVALID
    if any(observation[name] != receipt[name] for name in _BOUND):
        return UNBOUND
    is_bare_error = observation["outcome"] == "error" and observation["response"] is None
    if observation["error"] is not None and not is_bare_error:
        return INVALID
    return None if digest(observation) == receipt["artifactDigest"] else "artifact-digest-mismatch"


def _replay(observation: Json, receipt: Json, manifest: Json, judge: Evaluator | None) -> str:
    """Return how far the check could be verified, or else the code of its rejection."""
    check_id, contract = receipt["checkId"], (receipt["evaluatorDigest"], receipt["profileDigest"])
    if not judge or (judge.digest, judge.profile_digest) != contract:
        return ASSERTED
    if check_id in judge.scenarios:
        request = ScenarioRun(judge, manifest, receipt["runId"], receipt["source"]).request(
            check_id
        )
        if digest(request) != observation["requestDigest"]:
            return UNBOUND
    (found,) = rejudge(judge, manifest, [receipt], [observation])
    replayed = STRUCTURED if observation["error"] is None else BOUND_ERROR
    return {REPLAYED: replayed, CONTRADICTED: CONTRADICTION}.get(found.finding, ASSERTED)
