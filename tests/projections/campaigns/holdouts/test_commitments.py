import hashlib
import hmac

import pytest

from kya.projections.campaigns.holdouts.commitments import (
    OpeningError,
    check_case,
    check_opening,
    commit,
    reveal_cases,
)

SALT = bytes(range(16))
OPENING = {"salt": SALT.hex(), "cases": [{"n": 0}, "one", [2]]}
COMMITMENT = commit("set", OPENING, "2026-01-01T00:00:00Z")


def reason(check, *arguments):
    with pytest.raises(OpeningError) as caught:
        check(*arguments)
    return caught.value.reason


def test_three_cases_worked_out_from_the_formulas():
    def h(*parts):
        return hashlib.sha256(b"".join(parts)).digest()

    def leaf(index, text):
        place = bytes([0, 0, 0, index])
        salt = hmac.new(SALT, b"kya.holdout.case-salt/v1" + place, hashlib.sha256).digest()
        return h(b"\0", b"kya.holdout.leaf/v1", salt, place, h(b"kya.holdout.case/v1", text))

    top = h(b"\1", h(b"\1", leaf(0, b'{"n":0}'), leaf(1, b'"one"')), leaf(2, b"[2]"))
    assert {
        "schema": "kya.holdout-commitment/v1",
        "suiteId": "set",
        "caseCount": 3,
        "merkleRoot": h(b"\2", b"kya.holdout.root/v1", b"\0\0\0\3", h(b"set"), top).hex(),
        "saltCommitment": h(b"kya.holdout.salt-commitment/v1", SALT).hex(),
        "createdAt": "2026-01-01T00:00:00Z",
    } == COMMITMENT


@pytest.mark.parametrize("size", range(1, 20))
def test_every_case_opens_alone_and_no_spoiled_proof_does(size):
    opening = {"salt": SALT.hex(), "cases": list(range(size))}
    commitment = commit("set", opening, "2026-01-01T00:00:00.5Z")
    check_opening(commitment, opening)
    for shown in reveal_cases(opening, range(size)):
        check_case(commitment, shown)
        proof, siblings = shown["proof"], shown["proof"]["siblings"]
        assert reason(check_case, commitment, {**shown, "case": -1}) == "not-in-commitment"
        spoiled = [({"caseSalt": "0" * 64}, "not-in-commitment")]
        spoiled += [({"index": size}, "index-out-of-range"), ({"index": -1}, "malformed-proof")]
        spoiled += [({"siblings": [*siblings, "0" * 64]}, "proof-shape")]
        spoiled += [
            ({"siblings": [*siblings[:n], "0" * 64, *siblings[n + 1 :]]}, "not-in-commitment")
            for n in range(len(siblings))
        ]
        for change, expected in spoiled:
            assert reason(check_case, commitment, {**shown, "proof": proof | change}) == expected


@pytest.mark.parametrize(
    ("commitment", "opening", "expected"),
    [
        ({"createdAt": "2026-02-30T00:00:00Z"}, {}, "invalid-commitment"),
        ({}, {"salt": "ab"}, "malformed-opening"),
        ({}, {"cases": [1]}, "case-count-mismatch"),
        ({}, {"salt": "ab" * 16}, "salt-mismatch"),
        ({}, {"cases": [1, 2, 1.0]}, "duplicate-case"),
        ({}, {"cases": OPENING["cases"][::-1]}, "root-mismatch"),
        ({"suiteId": "other"}, {}, "root-mismatch"),
        ({}, {"cases": [1, 2, {"__proto__": 1}]}, "malformed-input"),
    ],
)
def test_a_false_opening_gets_kyas_reason(commitment, opening, expected):
    assert reason(check_opening, COMMITMENT | commitment, OPENING | opening) == expected
