"""What is signed is the ledger's verdict, and never more than that."""

from datetime import timedelta

import pytest

from kya.commands.operations.credentials.issuing import NotReliableError
from kya.ledger import Ledger, RefusedError, VerificationError, digest
from kya.ledger.format.times import DAY, HOUR, SECOND, later
from tests.commands.operations.credentials.support import DID, Issuer, payload_of, signed
from tests.ledger.support import hashed, new_ledger
from tests.world import EVALUATOR


def claims_in(token):
    return payload_of(token)["credentialSubject"]


@pytest.fixture(params=["credential", "attestation"])
def issue(request, issuer):
    return getattr(issuer, request.param)


def test_it_carries_the_head_the_digests_and_the_source(issuer, world, issue):
    policy, verdict = world.policy, world.currency()
    result = issuer.verify(issue(), allow_unchecked_status=True).json
    expected = {
        "ledger": verdict.json["ledger"],
        "head": world.ledger.view().head,
        "subjectDigest": world.subject,
        "profileDigest": digest(world.profile),
        "policyDigest": digest(policy),
        "evaluatorDigest": EVALUATOR,
        "reportDigest": verdict.report["reportDigest"],
        "acceptedEvidenceDigests": verdict.report["acceptedEvidenceDigests"],
        "evidenceMode": "runtime",
        "measured": True,
        "plannedInAdvance": True,
        "independentCoverage": 0,
    }
    assert {name: result["claims"][name] for name in expected} == expected
    assert (result["valid"], result["issuer"]) == (True, DID)
    assert result["notChecked"] == ["subject", "policy", "status", "records"]


def test_the_same_question_gives_the_same_bytes(issue):
    assert issue() == issue()


def test_an_unplanned_run_and_a_waiver_show(issuer, world):
    world.wait()
    world.append(*world.receipts("by-hand"))
    world.report()
    policy = world.waiving(world.currency())
    claims = claims_in(issuer.credential(policy))
    assert (claims["plannedInAdvance"], claims["waived"]) == (False, 1)
    assert claims["relyingPolicyDigest"] == digest(policy) != claims["policyDigest"]


@pytest.mark.parametrize("sources", [("fixture", "fixture"), ("fixture", "runtime")])
def test_a_fixture_is_never_a_measurement(issuer, world, issue, sources):
    world.policy["allowedSources"] = ["runtime", "fixture"]
    world.wait()
    receipts = zip(world.receipts("synthetic"), sources, strict=True)
    world.append(*({**receipt, "source": source} for receipt, source in receipts))
    made = issue()
    assert issuer.as_of_its_head(made) == issuer.by_ledger(made) == ["NOT_MEASURED"]
    taken = issuer.verify(made, allow_fixture=True, allow_unchecked_status=True)
    assert (taken.valid, taken.json["claims"]["measured"]) == (True, False)


def test_a_declaration_never_passes_whatever_is_allowed(world, tmp_path):
    world.policy["allowedSources"] = ["runtime", "declaration"]
    world.append(world.manifest, world.profile)
    world.append(*world.receipts("said", source="declaration"))
    issuer = Issuer(world, tmp_path)
    made = issuer.attestation(allow_unreliable=True)
    assert issuer.as_of_its_head(made, allow_fixture=True) == ["NOT_RELIABLE", "NOT_MEASURED"]
    with pytest.raises(RefusedError, match="this has none"):
        issuer.credential(allow_unreliable=True)


def test_a_negative_verdict_is_signed_only_on_request_and_never_verifies(issuer, world, issue):
    world.report()
    with pytest.raises(NotReliableError) as refusal:
        issue()
    assert refusal.value.verdict.triggers == ["incident-open"]
    made = issue(allow_unreliable=True)
    world.resolve()
    assert issuer.as_of_its_head(made) == issuer.by_ledger(made) == ["NOT_RELIABLE"]


def test_a_changed_manifest_cannot_borrow_its_forerunners_assessment(issuer, world):
    changed = {**world.manifest, "system": {**world.manifest["system"], "model": "another"}}
    with pytest.raises(RefusedError, match="never assessed"):
        issuer.credential(subject=changed, allow_unreliable=True)


def test_it_holds_only_within_its_window(issuer, world, issue):
    made, now = issue(valid_for=timedelta(hours=1)), world.clock()
    offsets = (-301 * SECOND, -300 * SECOND, HOUR - 1, HOUR)
    found = [issuer.as_of_its_head(made, now=later(now, offset)) for offset in offsets]
    assert found == [["NOT_YET_VALID"], [], [], ["EXPIRED"]]


def test_the_window_never_outlasts_the_assessment(issuer, world):
    longest = payload_of(issuer.credential(valid_for=timedelta(days=9000)))
    assert longest["validUntil"] == world.currency().report["validUntil"]
    brief = payload_of(issuer.credential({**world.policy, "maxAssessmentAgeSeconds": 3600}))
    assert brief["validUntil"] == later(world.clock(), HOUR)
    world.wait(400 * DAY)
    with pytest.raises(RefusedError, match="lapsed"):
        issuer.credential(allow_unreliable=True)


def test_it_is_held_to_the_subject_and_policy_asked_for(issuer, world, issue):
    made, right = issue(), {"subject": world.manifest, "expect_policy_digest": digest(world.policy)}
    assert issuer.as_of_its_head(made, **right) == []
    wrong = dict.fromkeys(right, hashed("other"))
    assert issuer.as_of_its_head(made, **wrong) == ["SUBJECT_MISMATCH", "POLICY_MISMATCH"]
    with pytest.raises(RefusedError, match="any agent can take a name"):
        issuer.verify(made, subject="bot")


def test_the_ledger_shows_what_followed(issuer, world, issue):
    made = issue()
    assert issuer.verify(made).codes == ["STATUS_NOT_CHECKED"]
    world.report()
    assert issuer.by_ledger(made) == ["NOT_CURRENT"]
    world.resolve()
    assert issuer.by_ledger(made) == []
    world.retire("issuer")
    assert issuer.by_ledger(made) == ["ISSUER_RETIRED"]
    with pytest.raises(RefusedError, match="retired"):
        issue()


def test_the_ledger_exposes_an_issuer_who_overstates(issuer):
    payload = payload_of(issuer.credential())
    payload["credentialSubject"]["independentCoverage"] = 1
    assert issuer.as_of_its_head(signed(payload)) == []
    assert issuer.by_ledger(signed(payload)) == ["CLAIMS_MISMATCH"]


def test_another_ledger_or_policy_confirms_nothing(issuer, world, tmp_path):
    made = issuer.credential()
    with new_ledger(tmp_path / "other", sealer="other") as other:
        assert issuer.by_ledger(made, ledger=other) == ["LEDGER_MISMATCH"]
    laxer = {**world.policy, "minScore": 0}
    assert issuer.by_ledger(made, policy=laxer) == ["POLICY_MISMATCH", "STATUS_NOT_CHECKED"]


def test_a_copy_that_ends_before_the_incident_fails_the_pin(issuer, world, tmp_path):
    made = issuer.credential()
    world.ledger.export(tmp_path / "old.jsonl")
    world.report()
    world.ledger.pin(tmp_path / "pin")
    with Ledger(tmp_path / "old.jsonl") as old:
        unpinned = issuer.verify(made, ledger=old, policy=world.policy)
        assert unpinned.json["replayed"]["completeness"] == "not checked"
        with pytest.raises(VerificationError):
            issuer.by_ledger(made, ledger=old, pin=tmp_path / "pin")
