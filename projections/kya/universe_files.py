"""`kya.universe/v1`: a file that holds one assessment and everything that it was made from."""

from typing import Any

from ...ledger.format.canonical import Json, canon, digest
from ...ledger.format.errors import RefusedError
from ...ledger.format.shapes import (
    ANYTHING,
    HASH,
    ID,
    Array,
    Nullable,
    Object,
    OneOf,
    checked,
    require,
)
from ...ledger.records.universe import MAX_INVALIDATED, PROSE
from .comparing import differing_members
from .comparison import compare_assessments
from .inputs import ANY_INPUTS, INPUT_NAMES, assess_inputs
from .reports import AssessmentReport

UNIVERSE_FILE = "kya.universe/v1"

# KYA hashes its source files here, so each of its commits refuses the universes of every other.
# Ours names the rules, which released versions keep.
IMPLEMENTATION = digest({"implementation": "kya-ledger", "rules": 1})

# Literal constants of the format: they are hashed.
_LIMITATIONS = [
    "A local immutable research snapshot; no external timestamp, signer or execution attestation",
    "Source hashes are references; verify original bytes separately",
    "Declared redistribution rights are not a legal rights verification",
    "Forks preserve history but cannot prove a causal improvement",
]

_ARTIFACT = Object(
    {
        "id": ID,
        "digest": HASH,
        "kind": OneOf("original", "derived", "hypothesis"),
        "rights": OneOf("private", "redistributable"),
    }
)
_ARTIFACTS = Array(_ARTIFACT, 0, 128, distinct="id")
_INVALIDATES = Array(HASH, 0, MAX_INVALIDATED)
PATCH_SHAPE = Object(
    {"hypothesis": PROSE},
    optional={
        "question": Nullable(PROSE),
        "sourceArtifacts": Nullable(_ARTIFACTS),
        "invalidates": Nullable(_INVALIDATES),
        **ANY_INPUTS.members,
    },
)
_UNIVERSE = Object(
    {
        "schema": OneOf(UNIVERSE_FILE),
        "assessorSourceDigest": HASH,
        "parentDigest": Nullable(HASH),
        "hypothesis": Nullable(PROSE),
        "question": PROSE,
        "sourceArtifacts": _ARTIFACTS,
        "invalidates": _INVALIDATES,
        "inputs": ANY_INPUTS,
        "assessment": ANYTHING,
        "limitations": ANYTHING,
        "universeDigest": HASH,
    },
    rules={
        "hypothesis": lambda universe: require(
            (universe["hypothesis"] is None) == (universe["parentDigest"] is None),
            "a fork has a hypothesis, and a root has none",
        ),
        "invalidates": lambda universe: require(
            universe["invalidates"] == sorted(universe["invalidates"]), "must be sorted"
        ),
        "limitations": lambda universe: require(
            universe["limitations"] == _LIMITATIONS, "not the four that the format fixes"
        ),
    },
)


def build_universe(inputs: object, question: object, source_artifacts: object = None) -> Json:
    """Assess the inputs and return them frozen, as a root universe."""
    return _sealed(
        parent=None,
        hypothesis=None,
        question=checked(PROSE, question, "question"),
        artifacts=checked(_ARTIFACTS, source_artifacts or [], "sourceArtifacts"),
        invalidates=[],
        inputs=checked(ANY_INPUTS, inputs, "inputs"),
    )


def fork_universe(parent: Any, patch: Any) -> Json:
    """Return a child of a universe that replays. Each input in the patch replaces the parent's."""
    replay_universe(parent, "parent")
    checked(PATCH_SHAPE, patch, "patch")
    artifacts = patch.get("sourceArtifacts")
    return _sealed(
        parent=parent["universeDigest"],
        hypothesis=patch["hypothesis"],
        question=patch.get("question") or parent["question"],
        artifacts=parent["sourceArtifacts"] if artifacts is None else artifacts,
        invalidates=patch.get("invalidates") or [],
        inputs={name: patch.get(name, parent["inputs"][name]) for name in INPUT_NAMES},
    )


def _sealed(
    *,
    parent: str | None,
    hypothesis: str | None,
    question: str,
    artifacts: list[Json],
    invalidates: list[str],
    inputs: Json,
) -> Json:
    universe: Json = {
        "schema": UNIVERSE_FILE,
        "assessorSourceDigest": IMPLEMENTATION,
        "parentDigest": parent,
        "hypothesis": hypothesis,
        "question": question,
        "sourceArtifacts": artifacts,
        "invalidates": sorted(set(invalidates)),
        "inputs": inputs,
        "assessment": assess_inputs(inputs),
        "limitations": list(_LIMITATIONS),
    }
    try:
        universe["universeDigest"] = digest(universe)
        canon(universe)
    except RefusedError as error:
        raise RefusedError(f"these inputs do not fit in a universe file: {error}") from None
    return universe


def replay_universe(universe: Any, label: str = "universe") -> Json:
    """Check the digest and recompute the assessment, whoever wrote the file. Raise on failure."""
    if not isinstance(universe, dict) or universe.get("schema") != UNIVERSE_FILE:
        raise RefusedError(f"{label}: not a universe; expected the schema {UNIVERSE_FILE}")
    checked(_UNIVERSE, universe, label)
    other = universe["assessorSourceDigest"] != IMPLEMENTATION
    try:
        body = {name: universe[name] for name in universe if name != "universeDigest"}
        if digest(body) != universe["universeDigest"]:
            raise RefusedError("it was edited: its universeDigest does not match its content")
        _require_its_assessment(universe["assessment"], assess_inputs(universe["inputs"]), other)
    except RefusedError as error:
        raise RefusedError(f"{label}: {error}") from None
    return {
        "integrity": True,
        "replayMatched": True,
        "universeDigest": universe["universeDigest"],
        "assessorSourceDigest": universe["assessorSourceDigest"],
        "otherImplementation": other,
        "authenticated": False,
    }


def _require_its_assessment(
    stored: object, recomputed: AssessmentReport, other_implementation: bool
) -> None:
    differing = differing_members(stored if isinstance(stored, dict) else {}, recomputed)
    if not differing:
        return
    problem = (
        f"its digest holds, but its inputs give another assessment ({recomputed['decision']}, "
        f"score {recomputed['score']['earned']}), which differs in {differing}"
    )
    if other_implementation:
        problem += ". Another implementation wrote it, whose rules may be older than ours"
    raise RefusedError(problem)


def compare_universes(left: Any, right: Any) -> Json:
    """Replay both and compare their assessments, or raise NotComparableError."""
    replays = {"left": replay_universe(left, "left"), "right": replay_universe(right, "right")}
    return {
        **compare_assessments(left["assessment"], right["assessment"]),
        **relationship(left["universeDigest"], right["universeDigest"], right["parentDigest"]),
        "otherImplementation": {side: replays[side]["otherImplementation"] for side in replays},
    }


def relationship(left: str, right: str, parent_of_right: str | None) -> Json:
    return {
        "leftUniverse": left,
        "rightUniverse": right,
        "causalClaim": False,
        "parentRelationship": "direct-fork" if parent_of_right == left else "other",
    }
