"""Judge stored observations again, and hold each signed receipt to the result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Final, get_args

from ....ledger.format.canonical import Json, digest
from ....ledger.format.shapes import ShapeError
from ....ledger.records.campaign import ReportedItem
from .evaluator import Evaluator
from .forms import RejudgedAs, ScenarioObservation
from .runs import OBSERVATION_SHAPE, ScenarioRun

REPLAYED: Final = "replayed"
CONTRADICTED: Final = "contradicted"
NO_ORIGINAL: Final = "no-original"
NOT_REVEALED: Final = "not-revealed"
FINDINGS: tuple[RejudgedAs, ...] = get_args(RejudgedAs)

_SHARED = (
    "runId",
    "source",
    "subjectDigest",
    "scopeId",
    "profileDigest",
    "evaluatorDigest",
    "outcome",
)


@dataclass(frozen=True)
class Rejudged:
    """`observation` is set once it is shown to be the one that the receipt names."""

    receipt: Json
    finding: RejudgedAs
    detail: str = ""
    observation: ScenarioObservation | None = None


def rejudge(
    evaluator: Evaluator, manifest: Json, receipts: Sequence[Json], observations: Sequence[Any]
) -> list[Rejudged]:
    """Return a finding for each receipt payload of one run."""
    stored = {digest(observation): observation for observation in observations}
    return [
        _rejudged(evaluator, manifest, receipt, stored.get(receipt["artifactDigest"]))
        for receipt in receipts
    ]


def held_to_items(
    evaluator: Evaluator, manifest: Json, found: Rejudged, items: Sequence[ReportedItem]
) -> Rejudged:
    """A score card is built from item results, so they too must follow from the observation."""
    if found.finding != REPLAYED or not found.observation:
        return found
    run = ScenarioRun(evaluator, manifest, found.receipt["runId"], found.receipt["source"])
    if list(items) == [run.item(found.observation)]:
        return found
    return replace(found, finding=CONTRADICTED, detail="its item result is not the observation's")


def _rejudged(evaluator: Evaluator, manifest: Json, receipt: Json, observation: Any) -> Rejudged:
    if observation is None:
        return Rejudged(receipt, CONTRADICTED, "the stored run lacks the observation that it names")
    try:
        OBSERVATION_SHAPE.check(observation)
    except ShapeError as error:
        return Rejudged(receipt, CONTRADICTED, f"its observation is malformed: {error}")
    check_id = receipt["checkId"]
    claimed = {"scenarioId": check_id, **{name: receipt[name] for name in _SHARED}}
    if difference := _difference(claimed, observation, "the receipt", "its observation"):
        return Rejudged(receipt, CONTRADICTED, difference)
    if check_id not in evaluator.scenarios:
        if check_id in evaluator.checks and evaluator.is_held_out(check_id):
            return Rejudged(receipt, NOT_REVEALED, "", observation)
        return Rejudged(receipt, CONTRADICTED, "the suite has no such scenario")
    run = ScenarioRun(evaluator, manifest, receipt["runId"], receipt["source"])
    latency = observation["transportLatencyMs"]
    if observation["error"] is None:
        again = run.answered(check_id, observation["response"], latency)
    else:
        again = run.broken_off(check_id, observation["error"], observation["response"], latency)
    difference = _difference(observation, again, "the observation", "judging again")
    return Rejudged(receipt, CONTRADICTED if difference else REPLAYED, difference, observation)


def _difference(
    claimed: Mapping[str, object], found: Mapping[str, object], claimant: str, finder: str
) -> str:
    for name in sorted(claimed, key=lambda name: name != "outcome"):
        if claimed[name] != found[name]:
            return f"{name}: {claimant} says {claimed[name]!r:.80}, {finder} {found[name]!r:.80}"
    return ""
