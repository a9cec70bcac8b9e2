"""Judge stored observations again, and hold each signed receipt to the result."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ...ledger.canonical import Json, digest
from ...ledger.shapes import ShapeError
from .evaluator import Evaluator
from .runs import OBSERVATION_SHAPE, Run

REPLAYED = "replayed"
CONTRADICTED = "contradicted"
NO_ORIGINAL = "no-original"
NOT_REVEALED = "not-revealed"
FINDINGS = (REPLAYED, CONTRADICTED, NO_ORIGINAL, NOT_REVEALED)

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
    finding: str
    detail: str = ""
    observation: Json | None = None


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
    evaluator: Evaluator, manifest: Json, found: Rejudged, items: Sequence[Json]
) -> Rejudged:
    """A score card is built from item results, so they too must follow from the observation."""
    if found.finding != REPLAYED or not found.observation:
        return found
    run = Run(evaluator, manifest, found.receipt["runId"], found.receipt["source"])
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
    run = Run(evaluator, manifest, receipt["runId"], receipt["source"])
    latency = observation["transportLatencyMs"]
    if observation["error"] is None:
        again = run.answered(check_id, observation["response"], latency)
    else:
        again = run.unanswered(check_id, observation["error"], latency)
    difference = _difference(observation, again, "the observation", "judging again")
    return Rejudged(receipt, CONTRADICTED if difference else REPLAYED, difference, observation)


def _difference(claimed: Json, found: Json, claimant: str, finder: str) -> str:
    for name in sorted(claimed, key=lambda name: name != "outcome"):
        if claimed[name] != found[name]:
            return f"{name}: {claimant} says {claimed[name]!r:.80}, {finder} {found[name]!r:.80}"
    return ""
