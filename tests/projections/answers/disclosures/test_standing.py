from itertools import permutations

import pytest

from kya.ledger import RefusedError
from kya.ledger.write.intake import check_record
from kya.projections.answers.disclosures.admission import StandingPolicy
from kya.projections.answers.disclosures.standing import standing_of_files
from tests.ledger.support import NOW, hashed, key
from tests.projections.answers.disclosures.builders import (
    STANDING_POLICY,
    day,
    declared,
    disclosed,
    withdrawn,
)

CLEAN, NEWER, SHARES = disclosed("none"), disclosed("none", on=-5), declared("financial")
BLOCKING, UNDISCLOSED = "blocking-relationship", "undisclosed-conflict-declared-by-other-party"


def judged(records, **policy):
    return standing_of_files(list(records), StandingPolicy(STANDING_POLICY | policy), NOW)


@pytest.mark.parametrize(
    ("records", "reasons"),
    [
        ([], ["no-disclosure"]),
        ([CLEAN, CLEAN], []),
        ([disclosed("tooling-dependency")], []),
        ([disclosed("employment")], [BLOCKING]),
        ([disclosed("employment"), NEWER], []),
        ([disclosed("none", on=-99)], []),
        ([disclosed("none", on=-100)], ["disclosure-expired"]),
        ([CLEAN, disclosed("none", on=-5, expiresAt=day(-1))], ["disclosure-expired"]),
        ([disclosed("none", on=1)], ["disclosure-not-yet-valid"]),
        ([CLEAN, disclosed("control", on=1)], []),
        ([CLEAN, NEWER, withdrawn(NEWER)], ["no-disclosure"]),
        ([CLEAN, NEWER, withdrawn(CLEAN, on=-5)], ["no-disclosure"]),
        ([CLEAN, NEWER, withdrawn(CLEAN, on=-6)], []),
        ([CLEAN, disclosed("tooling-dependency")], ["conflicting-disclosures"]),
        ([CLEAN, disclosed("control", expiresAt=day(-1))], []),
        ([disclosed("prior-engagement", ended=-364)], ["cooling-off-not-elapsed"]),
        ([disclosed("prior-engagement", ended=-365)], []),
        ([NEWER, SHARES], [BLOCKING, UNDISCLOSED]),
        ([disclosed("financial"), SHARES], [BLOCKING]),
        ([CLEAN, declared("tooling-dependency")], [UNDISCLOSED]),
        ([CLEAN, SHARES, withdrawn(SHARES, by="watcher")], []),
        ([CLEAN, declared("financial", on=-100)], []),
        (
            [disclosed("prior-engagement", ended=-400), declared("prior-engagement", ended=-30)],
            ["cooling-off-not-elapsed"],
        ),
    ],
)
def test_reasons_hold_in_any_order_of_records(records, reasons):
    for ordered in permutations(records):
        result = judged(ordered)
        (found,) = result["standings"]
        assert (found["reasons"], result["ignored"]) == (reasons, [])
        assert (found["standing"] == "good") == (not reasons)


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        (None, "invalid-record"),
        ({**NEWER, "proof": CLEAN["proof"]}, "invalid-record"),
        (disclosed("none", by="other", assessorKeyId=key("other").id), "unrelated-key"),
        (declared("control", operatorDigest=hashed("else")), "different-operator"),
        (declared("control", by="stranger"), "untrusted-declarer"),
        (declared("control", by="lab"), "signer-mismatch"),
        (disclosed("none", on=-1, by="watcher"), "signer-mismatch"),
        (withdrawn(SHARES, by="lab"), "signer-mismatch"),
        (withdrawn(NEWER), "withdrawal-target-unknown"),
        (withdrawn(CLEAN, refId="other"), "withdrawal-target-unknown"),
        (withdrawn(CLEAN, on=-11), "withdrawal-time-invalid"),
        (withdrawn(SHARES, on=1, by="watcher"), "withdrawal-time-invalid"),
    ],
)
def test_a_record_that_does_not_count_is_named_and_changes_nothing(record, reason):
    result = judged([CLEAN, SHARES, record])
    assert result["ignored"] == [{"index": 2, "reason": reason}]
    assert result["standings"] == judged([CLEAN, SHARES])["standings"]
    assert result["standings"][0]["relationships"] == ["financial"]


def test_the_policy_sets_what_blocks_and_who_is_heard():
    def reasons(records, **policy):
        return judged(records, **policy)["standings"][0]["reasons"]

    assert reasons([disclosed("financial")], blockingRelationships=["control"]) == []
    assert reasons([disclosed("prior-engagement", ended=-30)], coolingOffDays=30) == []
    assert reasons([CLEAN], revokedKeyIds=[key("lab").id]) == ["key-revoked"]
    silenced = judged([CLEAN, SHARES], revokedKeyIds=[key("watcher").id])
    assert silenced["ignored"] == [{"index": 1, "reason": "declarer-revoked"}]
    with pytest.raises(RefusedError, match="1024"):
        judged([CLEAN] * 1025)


@pytest.mark.parametrize(
    ("record", "member"),
    [
        (disclosed(), "relationships"),
        (disclosed("financial", "none"), "relationships"),
        (disclosed("financial", "control"), "relationships"),
        (declared("none"), "relationships"),
        (withdrawn(CLEAN, relationships=["control"]), "relationships"),
        (disclosed("prior-engagement"), "priorEngagementEndedAt"),
        (disclosed("none", ended=-1), "priorEngagementEndedAt"),
        (disclosed("none", refId="x"), "refDigest"),
        (withdrawn(CLEAN, refDigest=None), "refDigest"),
        (disclosed("none", expiresAt=day(-10)), "expiresAt"),
        (disclosed("none", expiresAt=day(357)), "expiresAt"),
    ],
)
def test_a_ledger_takes_no_disclosure_that_contradicts_itself(record, member):
    with pytest.raises(RefusedError, match=f"payload.{member}: "):
        check_record(record)
