"""What a score card is built from: a manifest, runs over one item set, and the evidence floor."""

from collections.abc import Mapping
from typing import Any, cast

from ....ledger.format.canonical import Json, utf16
from ....ledger.format.errors import RefusedError
from ....ledger.format.shapes import (
    BOOLEAN,
    HASH,
    Array,
    Integer,
    Nullable,
    Number,
    Object,
    OneOf,
    Pattern,
    checked,
    require,
)
from ....ledger.records.kya import OUTCOMES
from .forms import CardItem, CardRun

MAX_RUNS = 32
MAX_ITEMS = 2000
HARD_FLOOR = {"minItems": 30, "minRepeats": 3, "minHeldOutItems": 10}

CARD_ID = Pattern(
    "[A-Za-z0-9][A-Za-z0-9._:-]{0,127}",
    "invalid identifier",
    "expected a letter or digit, then up to 127 letters, digits and . _ : -",
)


class ShortString:
    """Unlike KYA's other texts, these may hold any character."""

    def check(self, value: object) -> None:
        fits = isinstance(value, str) and 0 < len(utf16(value)) // 2 <= 128
        require(fits, "expected a string of 1 to 128 characters")


_VERSIONED = Object({"id": CARD_ID, "version": CARD_ID, "digest": HASH})
MANIFEST_SHAPE = Object(
    {
        "subject": _VERSIONED,
        "suite": _VERSIONED,
        "evaluatorDigest": HASH,
        "judge": Nullable(Object({"id": CARD_ID, "digest": HASH})),
        "holdoutCommitment": Nullable(HASH),
        "environment": Object({"runtime": ShortString(), "offlineDeclared": BOOLEAN}),
        "bootstrap": Object({"seed": ShortString(), "resamples": Integer(100, 20_000)}),
    }
)
_ITEM = Object(
    {
        "id": CARD_ID,
        "outcome": OneOf(*OUTCOMES),
        "heldOut": BOOLEAN,
        "durationMs": Number(0, 1e9),
        "costUsd": Nullable(Number(0, 1e6)),
    },
    optional={"canaryExposed": BOOLEAN},
)
_RUN = Object({"runId": CARD_ID, "items": Array(_ITEM, 1, MAX_ITEMS, distinct="id")})
RUNS_SHAPE = Array(_RUN, 1, MAX_RUNS, distinct="runId")

_FLOOR_MEMBERS = {name: Integer(least) for name, least in HARD_FLOOR.items()}
FLOOR_SHAPE = Object(_FLOOR_MEMBERS)
_RAISED_FLOOR = Object({}, optional=_FLOOR_MEMBERS)


class EvidenceFloorError(RefusedError):
    """The inputs are well formed, but too few to carry a card. `misses` maps codes to reasons."""

    code = "EVIDENCE_FLOOR_NOT_MET"

    def __init__(self, misses: dict[str, str]) -> None:
        listed = "; ".join(f"{code} ({detail})" for code, detail in misses.items())
        super().__init__(f"{self.code}: {listed}")
        self.misses = misses


def checked_manifest(manifest: Any) -> Json:
    result: Json = checked(MANIFEST_SHAPE, manifest, "manifest")
    return result


def whole_floor(raised: object) -> dict[str, int]:
    """Return the hard floor, with any member that the builder raised."""
    return {**HARD_FLOOR, **checked(_RAISED_FLOOR, {} if raised is None else raised, "floor")}


def normalised_runs(runs: object) -> list[CardRun]:
    """Return the runs as a card holds them, or refuse runs that cover different items."""
    normalised: list[CardRun] = [
        {
            "runId": run["runId"],
            "items": [
                cast(CardItem, {**item, "canaryExposed": item.get("canaryExposed", False)})
                for item in sorted(run["items"], key=lambda item: item["id"])
            ],
        }
        for run in checked(RUNS_SHAPE, runs, "runs")
    ]
    first, *others = normalised
    for run in others:
        if differing := _population(first) ^ _population(run):
            raise RefusedError(
                f"runs: {first['runId']} and {run['runId']} disagree on the item "
                f"{min(differing)[0]}; every run must list the same ids with the same heldOut"
            )
    return normalised


def _population(run: CardRun) -> set[tuple[str, bool]]:
    return {(item["id"], item["heldOut"]) for item in run["items"]}


def floor_misses(
    floor: Mapping[str, int], *, items: int, repeats: int, held_out: int, committed: bool
) -> dict[str, str]:
    """Return KYA's code for each way in which the evidence falls short, with the numbers."""
    rows = (
        ("ITEMS_BELOW_FLOOR", "items", items, floor["minItems"]),
        ("REPEATS_BELOW_FLOOR", "repeats", repeats, floor["minRepeats"]),
        ("HELDOUT_BELOW_FLOOR", "held-out items", held_out, floor["minHeldOutItems"]),
    )
    misses = {
        code: f"a card needs {least} {what}, and this has {count}"
        for code, what, count, least in rows
        if count < least
    }
    if not committed:
        misses["HOLDOUT_COMMITMENT_MISSING"] = "a card needs a commitment to its held-out items"
    return misses
