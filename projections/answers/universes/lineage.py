"""Correction lineage: which universes stand on one that was declared wrong."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from ....ledger.format.canonical import Json
from ....ledger.format.errors import RefusedError
from ...kya.universe_files import replay_universe

MAX_UNIVERSES = 256


def descendants(parents: Mapping[str, str | None], ancestors: Iterable[str]) -> set[str]:
    """Return everything below the given universes, by parent links."""
    children: defaultdict[str | None, list[str]] = defaultdict(list)
    for child, parent in parents.items():
        children[parent].append(child)
    found: set[str] = set()
    waiting = list(ancestors)
    while waiting:
        below = children.pop(waiting.pop(), [])
        found.update(below)
        waiting += below
    return found


def check_lineage(labelled: Mapping[str, Any]) -> Json:
    """Replay a closed set of universe files, given by name, and trace their corrections.

    No cycle needs refusing: each digest covers the parent's, and replay checks each digest.
    """
    if not 1 <= len(labelled) <= MAX_UNIVERSES:
        raise RefusedError(f"a lineage has 1 to {MAX_UNIVERSES} universes, not {len(labelled)}")
    labels: dict[str, str] = {}
    others = []
    for label, universe in labelled.items():
        replayed = replay_universe(universe, label)
        own = replayed["universeDigest"]
        if labels.setdefault(own, label) != label:
            raise RefusedError(f"{labels[own]} and {label} are the same universe")
        if replayed["otherImplementation"]:
            others.append(own)
    for label, universe in labelled.items():
        for named in filter(None, (universe["parentDigest"], *universe["invalidates"])):
            if named not in labels:
                raise RefusedError(f"{label} names the universe {named}; supply its file too")
    parents = {each["universeDigest"]: each["parentDigest"] for each in labelled.values()}
    invalidated = {named for each in labelled.values() for named in each["invalidates"]}
    return {
        "nodes": len(parents),
        "roots": sorted(own for own, parent in parents.items() if parent is None),
        "declaredInvalidations": sorted(invalidated),
        "affectedDescendants": sorted(descendants(parents, invalidated) - invalidated),
        "otherImplementation": sorted(others),
        "integrity": True,
        "replayMatched": True,
        "authenticated": False,
        "limitation": "Covers only the files supplied. An invalidation revokes nothing.",
    }
