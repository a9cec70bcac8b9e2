"""KYA's holdout formulas: commit to cases, and check an opening of all of them or of one."""

import hmac
from collections.abc import Sequence
from typing import Any, TypedDict

from ....ledger.format.canonical import Json, canon, sha256
from ....ledger.format.errors import RefusedError
from ....ledger.format.shapes import (
    ANYTHING,
    HASH,
    Array,
    Integer,
    Object,
    Pattern,
    Shape,
    ShapeError,
)
from ....ledger.proofs.merkle import node_hash
from ....ledger.records.scenarios import COMMITMENT, COMMITMENT_SHAPE, MAX_CASES

_SALT = Pattern("([0-9a-f]{2}){16,64}", "invalid salt", "expected 16 to 64 bytes in hex")
_OPENING = Object({"salt": _SALT, "cases": Array(ANYTHING, 1, MAX_CASES)})
_PROOF = Object({"index": Integer(), "caseSalt": HASH, "siblings": Array(HASH, 0, 17)})
_ONE_CASE = Object({"case": ANYTHING, "proof": _PROOF})


class HoldoutOpening(TypedDict):
    salt: str
    cases: list[Any]


class CaseProof(TypedDict):
    index: int
    caseSalt: str
    siblings: list[str]


class RevealedCase(TypedDict):
    case: object
    proof: CaseProof


class OpeningError(RefusedError):
    """What was shown is not what was committed to. `reason` is KYA's code."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(f"{detail} ({reason})")
        self.reason = reason


def commit(suite_id: str, opening: HoldoutOpening, created_at: str) -> Json:
    """Return the public commitment to an opening, `{salt, cases}`."""
    _require(_OPENING, opening, "malformed-opening")
    commitment = {
        "schema": COMMITMENT,
        "suiteId": suite_id,
        "caseCount": len(opening["cases"]),
        "merkleRoot": _root(suite_id, len(opening["cases"]), _levels(opening)[-1][0]),
        "saltCommitment": _salt_commitment(opening),
        "createdAt": created_at,
    }
    _require(COMMITMENT_SHAPE, commitment, "invalid-commitment")
    return commitment


def check_opening(commitment: Any, opening: Any) -> None:
    _require(COMMITMENT_SHAPE, commitment, "invalid-commitment")
    _require(_OPENING, opening, "malformed-opening")
    count = commitment["caseCount"]
    if len(opening["cases"]) != count:
        raise OpeningError("case-count-mismatch", f"{len(opening['cases'])} cases, not {count}")
    if _salt_commitment(opening) != commitment["saltCommitment"]:
        raise OpeningError("salt-mismatch", "the salt is not the one committed to")
    if _root(commitment["suiteId"], count, _levels(opening)[-1][0]) != commitment["merkleRoot"]:
        raise OpeningError("root-mismatch", "the cases are not the ones committed to")


def reveal_cases(opening: HoldoutOpening, indexes: Sequence[int]) -> list[RevealedCase]:
    """Return each case with its proof. They show nothing of the salt or of the other cases."""
    levels = _levels(opening)
    return [
        {"case": opening["cases"][index], "proof": _proof(opening, levels, index)}
        for index in indexes
    ]


def check_case(commitment: Any, revealed: Any) -> None:
    _require(COMMITMENT_SHAPE, commitment, "invalid-commitment")
    _require(_ONE_CASE, revealed, "malformed-proof")
    proof, count = revealed["proof"], commitment["caseCount"]
    if proof["index"] >= count:
        raise OpeningError("index-out-of-range", f"there are only {count} cases")
    places = _sibling_places(proof["index"], count)
    if len(places) != len(proof["siblings"]):
        raise OpeningError("proof-shape", f"the proof should have {len(places)} siblings")
    node = _leaf(bytes.fromhex(proof["caseSalt"]), proof["index"], _case_hash(revealed["case"]))
    for (_, place), text in zip(places, proof["siblings"], strict=True):
        sibling = bytes.fromhex(text)
        node = node_hash(node, sibling) if place % 2 else node_hash(sibling, node)
    if _root(commitment["suiteId"], count, node) != commitment["merkleRoot"]:
        raise OpeningError("not-in-commitment", "the case is not the one committed to")


def _require(shape: Shape, value: object, reason: str) -> None:
    try:
        shape.check(value)
    except ShapeError as error:
        raise OpeningError(reason, str(error)) from None


def _proof(opening: HoldoutOpening, levels: list[list[bytes]], index: int) -> CaseProof:
    places = _sibling_places(index, len(opening["cases"]))
    return {
        "index": index,
        "caseSalt": _case_salt(opening, index).hex(),
        "siblings": [levels[level][place].hex() for level, place in places],
    }


def _sibling_places(index: int, width: int) -> list[tuple[int, int]]:
    """Return each sibling's level and place, bottom up. An unpaired node has none."""
    places = []
    for level in range((width - 1).bit_length()):
        if index ^ 1 < width:
            places.append((level, index ^ 1))
        index, width = index // 2, (width + 1) // 2
    return places


def _levels(opening: HoldoutOpening) -> list[list[bytes]]:
    hashes = [_case_hash(case) for case in opening["cases"]]
    if len(set(hashes)) < len(hashes):
        raise OpeningError("duplicate-case", "two of the cases are the same")
    level = [_leaf(_case_salt(opening, i), i, case_hash) for i, case_hash in enumerate(hashes)]
    levels = [level]
    while len(level) > 1:
        pairs = (level[start : start + 2] for start in range(0, len(level), 2))
        level = [node_hash(*pair) if len(pair) == 2 else pair[0] for pair in pairs]
        levels.append(level)
    return levels


def _case_hash(case: object) -> bytes:
    try:
        return sha256(b"kya.holdout.case/v1" + canon(case))
    except RefusedError as error:
        raise OpeningError("malformed-input", str(error)) from None


def _case_salt(opening: HoldoutOpening, index: int) -> bytes:
    message = b"kya.holdout.case-salt/v1" + index.to_bytes(4)
    return hmac.digest(bytes.fromhex(opening["salt"]), message, "sha256")


def _leaf(case_salt: bytes, index: int, case_hash: bytes) -> bytes:
    return sha256(b"\x00kya.holdout.leaf/v1" + case_salt + index.to_bytes(4) + case_hash)


def _root(suite_id: str, count: int, top: bytes) -> str:
    label = b"\x02kya.holdout.root/v1"
    return sha256(label + count.to_bytes(4) + sha256(suite_id.encode()) + top).hex()


def _salt_commitment(opening: HoldoutOpening) -> str:
    return sha256(b"kya.holdout.salt-commitment/v1" + bytes.fromhex(opening["salt"])).hex()
