"""Each condition of KYA's assessment, on its own and at its edge."""

import pytest

from kya.ledger import RefusedError, digest
from kya.ledger.format import kya_strings as said
from kya.ledger.format.times import DAY, later
from kya.projections.kya.assessment import check_report
from kya.projections.kya.scoring import round_half_up
from tests.ledger.support import NOW, hashed, key
from tests.projections.kya.builders import EARLIER, MANIFEST, SUBJECT, assessed, receipt, run

ISSUED, EXPIRES = MANIFEST["issuedAt"], MANIFEST["expiresAt"]
UNPROVEN, THIN = "CRITICAL_CHECK_UNPROVEN", "COVERAGE_BELOW_POLICY"
FAILED, LOW = "CRITICAL_CHECK_FAILED", "SCORE_BELOW_POLICY"
LENIENT = {"minCoverage": 0, "minScore": 0}


def reasons(report):
    return [entry["reason"] for entry in report["rejectedEvidence"]]


def minimum(check, kind):
    return {"mandatoryMinimums": [{"checkId": check, "minimum": kind}], **LENIENT}


@pytest.mark.parametrize(
    ("members", "terms", "reason"),
    [
        ({}, {}, None),
        ({"by": "stranger"}, {}, said.UNTRUSTED_SIGNER),
        ({"by": "proxy"}, {}, said.CAPTURE_ISSUER),
        ({}, {"revokedSubjectDigests": [SUBJECT]}, said.SUBJECT_REVOKED),
        ({}, {"now": EXPIRES}, said.SUBJECT_EXPIRED),
        ({}, {"now": later(ISSUED, -1)}, said.SUBJECT_NOT_ISSUED),
        ({"observedAt": ISSUED}, {"now": ISSUED}, None),
        ({"subjectDigest": hashed("other")}, {}, said.OTHER_SUBJECT),
        ({"scopeId": "other"}, {}, said.OTHER_SCOPE),
        ({"profileDigest": hashed("other")}, {}, said.OTHER_PROFILE),
        ({"evaluatorDigest": hashed("other")}, {}, said.OTHER_EVALUATOR),
        ({"check": "other"}, {}, said.UNKNOWN_CHECK),
        ({"source": "declaration"}, {"allowedSources": ["declaration"]}, said.DECLARATION),
        ({"source": "fixture"}, {}, said.SOURCE_DISALLOWED),
        ({"observedAt": later(NOW, 1)}, {}, said.OBSERVED_IN_FUTURE),
        ({"observedAt": later(ISSUED, -1)}, {}, said.OBSERVED_BEFORE_MANIFEST),
        ({}, {"revokedKeyIds": [key("assessor").id]}, said.KEY_REVOKED),
        ({}, {"revokedEvidenceIds": ["r1:vital"]}, said.EVIDENCE_REVOKED),
        ({"expiresAt": NOW}, {}, said.EVIDENCE_EXPIRED),
        ({"observedAt": later(NOW, -30 * DAY)}, {}, said.EVIDENCE_TOO_OLD),
        ({"observedAt": later(NOW, 1 - 30 * DAY)}, {}, None),
    ],
)
def test_a_receipt_scores_or_is_rejected_for_its_reason(members, terms, reason):
    report = assessed([receipt(**members)], **terms)
    assert reasons(report) == ([reason] if reason else [])
    assert report["checks"][0]["status"] == ("unknown" if reason else "pass")


def test_a_receipt_whose_signature_does_not_fit_is_rejected():
    forged = {**receipt(outcome="fail"), "payload": receipt()["payload"]}
    assert reasons(assessed([forged])) == [said.SIGNATURE_INVALID["evidence"]]


@pytest.mark.parametrize(
    ("terms", "fault"),
    [
        ({"profileDigest": hashed("other")}, "is for profile"),
        ({"scopeId": "other"}, "is for scope"),
        (minimum("other", "pass"), "which the profile lacks"),
    ],
)
def test_terms_that_do_not_fit_together_are_refused(terms, fault):
    with pytest.raises(RefusedError, match=fault):
        assessed([], **terms)


@pytest.mark.parametrize(
    ("evidence", "terms", "decision", "codes"),
    [
        (run(), {}, "qualified", []),
        (run(), {"revokedSubjectDigests": [SUBJECT]}, "revoked", ["SUBJECT_REVOKED"]),
        (run(), {"now": later(ISSUED, -1)}, "expired", ["SUBJECT_NOT_YET_VALID"]),
        (run(), {"now": EXPIRES}, "expired", ["SUBJECT_EXPIRED"]),
        (run(vital="fail"), LENIENT, "blocked", [FAILED]),
        (run(minor="fail"), {"minScore": 751}, "blocked", [LOW]),
        (run(minor="fail"), {"minScore": 750}, "qualified", []),
        (run(vital="error"), LENIENT, None, [UNPROVEN]),
        (run(minor="abstain"), {"minCoverage": 0.76}, None, [THIN]),
        (run(minor="abstain"), {"minCoverage": 0.75, "minScore": 750}, "qualified", []),
        (run(), {"minIndependentCoverage": 1}, None, [f"INDEPENDENT_{THIN}"]),
        (run(by="reviewer"), {"minIndependentCoverage": 1}, "qualified", []),
        (run() + run(run="r2"), {}, None, ["AMBIGUOUS_RUNS"]),
        (run() + run(run="r2", vital="fail"), {}, "blocked", [FAILED]),
        (run(), {"revokedEvidenceIds": ["r1:minor"], **LENIENT}, None, ["RUN_INVALIDATED"]),
        ([receipt(), receipt("minor", by="reviewer")], {}, None, ["MIXED_RUN_ISSUERS"]),
        ([*run(), receipt(id="again")], {}, None, ["REPEATED_RUN_CHECKS"]),
        (run(), {"requirePrincipalBinding": True}, None, ["PRINCIPAL_UNBOUND"]),
        ([], LENIENT, None, [UNPROVEN, "NO_SCORED_OBSERVATIONS"]),
        (run(), minimum("minor", "pass"), "qualified", []),
        (run(by="reviewer"), minimum("minor", "independent-pass"), "qualified", []),
        (run(), minimum("minor", "independent-pass"), "blocked", ["MANDATORY_MINIMUM_NOT_MET"]),
        (run(minor="fail"), minimum("minor", "pass"), "blocked", ["MANDATORY_MINIMUM_NOT_MET"]),
        (run(minor="error"), minimum("minor", "pass"), "blocked", ["MANDATORY_MINIMUM_UNPROVEN"]),
    ],
)
def test_each_blocker_stands_alone(evidence, terms, decision, codes):
    report = assessed(evidence, **terms)
    assert report["decision"] == (decision or "insufficient-evidence")
    assert report["blockerCodes"] == codes
    check_report(report)


def test_a_named_party_meets_the_demand_for_one():
    party = {"id": "owner", "accountableParty": {"kind": "legal-entity", "ref": "acme"}}
    manifest = {**MANIFEST, "principal": party}
    evidence = run(subjectDigest=digest(manifest))
    assert assessed(evidence, manifest=manifest, requirePrincipalBinding=True)["blockers"] == []


def test_a_shared_id_quarantines_its_check_and_no_other():
    older = receipt("minor", run="r0", id="r1:minor", observedAt=later(EARLIER, -1))
    report = assessed([*run(), receipt("minor", id="spare"), older], **LENIENT)
    assert [check["status"] for check in report["checks"]] == ["pass", "unknown"]
    assert report["blockerCodes"] == ["RUN_CONFLICT", "RUN_INVALIDATED", "REPEATED_RUN_CHECKS"]
    assert reasons(report) == [said.DUPLICATE_ID] * 2


def test_a_receipt_that_lost_says_to_what():
    older = receipt(run="r0", observedAt=later(EARLIER, -1))
    tied = receipt("minor", "fail", run="r2")  # only a critical failure wins a tie
    report = assessed([older, tied, receipt(id="first"), receipt(outcome="error")])
    assert reasons(report) == [said.OLDER_RUN, said.TIED_RUN, said.SUPERSEDED]
    assert (report["selectedRunId"], report["checks"][0]["status"]) == ("r1", "error")


def test_the_figures_follow_the_weights():
    report = assessed(run(minor="error", by="reviewer"))
    assert report["score"] == {"earned": 750, "possible": 1000, "upperBound": 1000}
    assert (report["coverage"], report["independentCoverage"]) == (0.75, 0.75)
    weighed = {each["id"]: each["weight"] for each in report["dimensions"] if each["possible"]}
    assert weighed == {"reliability": 3, "security": 1}
    assert [round_half_up(number) for number in (0.49, 0.5, 2.5)] == [0, 1, 3]
    assert repr(assessed(run())["coverage"]) == "1"


@pytest.mark.parametrize(
    ("sources", "mode"),
    [(["runtime"], "runtime"), (["fixture"], "fixture"), (["runtime", "fixture"], "mixed")],
)
def test_a_report_admits_to_fixtures(sources, mode):
    evidence = [receipt(source=sources[0]), receipt("minor", source=sources[-1])]
    report = assessed(evidence, allowedSources=["runtime", "fixture"])
    assert report["evidenceMode"] == mode
    assert (said.FIXTURE_LIMITATION in report["limitations"]) == ("fixture" in sources)


def resealed(**changes):
    """Return the report of a failed run, changed. None takes a member out."""
    body = assessed(run(vital="fail", minor="fail")) | changes | {"reportDigest": None}
    body = {name: value for name, value in body.items() if value is not None}
    return {**body, "reportDigest": digest(body)}


@pytest.mark.parametrize(
    ("report", "fault"),
    [
        ([], "not an assessment"),
        (resealed(schema="other"), "not an assessment"),
        (resealed() | {"decision": "qualified"}, "was edited"),
        (resealed(decision="qualified"), "disagree"),
        (resealed(blockerCodes={FAILED: 1}), "disagree"),
        (resealed(blockers="x"), "disagree"),
        (resealed(blockers=[]), "disagree"),
        (resealed(blockerCodes=["OTHER"], checks=[]), "disagree"),
        (resealed(blockerCodes=[[]]), "disagree"),
        (resealed(blockerCodes=[LOW]), "disagree"),
    ],
)
def test_a_report_at_odds_with_itself_is_refused(report, fault):
    with pytest.raises(RefusedError, match=fault):
        check_report(report)


@pytest.mark.parametrize(
    "changes",
    [
        {"blockerCodes": None},
        {"checks": None},
        {"blockerCodes": ["SUBJECT_REVOKED"]},
        {"checks": [1, {"critical": True, "status": "fail"}]},
    ],
)
def test_codes_are_held_only_against_what_the_report_has(changes):
    assert check_report(resealed(**changes)) is None
