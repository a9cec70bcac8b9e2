"""KYA's seven triggers, as the ledger raises them."""

import pytest

from kya import commands
from kya.commands.support.starters import starter_manifest
from kya.ledger import RefusedError, UpgradeNeededError, sign
from kya.ledger.format.errors import ForkError
from kya.ledger.format.times import DAY, HOUR, later
from tests.ledger.support import NOW, forging, hashed, key


@pytest.fixture
def in_hand(world):
    world.run()
    return commands.assess(world.ledger, world.subject, world.policy).report


def test_a_clean_run_is_reliable_by_digest_manifest_or_name(world, in_hand):
    for subject in (world.subject, world.manifest, "bot"):
        verdict = world.currency(subject=subject)
        assert (verdict.reliable, verdict.triggers, verdict.report) == (True, [], in_hand)


def test_clock_regression(world, in_hand):
    verdict = world.currency(assessment=in_hand, now=later(in_hand["assessedAt"], -1))
    assert "clock-regression" in verdict.triggers
    assert not verdict.reliable


@pytest.mark.parametrize("with_assessment", [True, False])
def test_a_changed_manifest_says_which_fields(world, in_hand, with_assessment):
    changed = starter_manifest("bot", NOW, version="1", model="other")
    verdict = world.currency(subject=changed, assessment=in_hand if with_assessment else None)
    assert (verdict.reliable, verdict.triggers) == (False, ["subject-changed"])
    assert verdict.json["changedFields"] == [
        {"field": "system.model", "before": "unspecified", "after": "other"}
    ]


def test_policy_changed(world, in_hand):
    verdict = world.currency({**world.policy, "minScore": 900}, assessment=in_hand)
    assert (verdict.reliable, verdict.triggers) == (False, ["policy-changed"])


def test_subject_revoked(world, in_hand):
    verdict = world.currency({**world.policy, "revokedSubjectDigests": [world.subject]})
    assert "subject-revoked" in verdict.triggers
    assert not verdict.reliable


@pytest.mark.parametrize("days", [30, 400])
def test_lapsed_evidence_is_named_as_expiry(world, in_hand, days):
    world.wait(days * DAY)
    world.ledger.append([])
    verdict = world.currency()
    assert (verdict.reliable, verdict.triggers) == (False, ["assessment-expired"])


def test_evidence_holds_to_its_last_millisecond(world, in_hand):
    world.wait(30 * DAY - 1)
    world.ledger.append([])
    assert world.currency().reliable


def test_assessment_aged(world):
    world.run()
    policy = {**world.policy, "maxAssessmentAgeSeconds": 3600}
    report = commands.assess(world.ledger, world.subject, policy).report
    world.wait(HOUR + 1)
    assert "assessment-aged" in world.currency(policy, assessment=report).triggers


@pytest.mark.parametrize(
    ("severity", "blocks"), [("low", False), ("medium", False), ("high", True), ("critical", True)]
)
def test_only_grave_incidents_block(world, in_hand, severity, blocks):
    world.report(severity=severity)
    assert world.currency().triggers == (["incident-open"] if blocks else [])


def test_only_an_independent_trusted_key_resolves(world, in_hand):
    world.report(by="reviewer")
    with pytest.raises(RefusedError, match="independent"):
        world.resolve(by="reviewer")
    world.resolve(by="assessor")
    world.resolve(by="stranger")
    assert world.currency().triggers == ["incident-open"]


def test_a_resolution_closes_only_its_own_incident(world, in_hand):
    world.report("INC-1")
    world.report("INC-2")
    world.resolve("INC-1")
    assert world.currency().triggers == ["incident-open"]
    world.resolve("INC-2")
    assert world.currency().reliable


def test_neither_an_appeal_nor_a_correction_clears_an_incident(world, in_hand):
    filed = world.report()
    world.wait()
    commands.appeal_incident(world.ledger, world.subject, "INC-1", "no", key=key("assessor"))
    world.correct(filed.json["record"], by="reviewer")
    assert world.currency().triggers == ["incident-open"]


def test_nobody_can_resolve_in_advance(world, in_hand):
    report = {
        "schema": "kya.incident/v1",
        "id": "INC-1",
        "kind": "report",
        "severity": "high",
        "refId": None,
        "subjectDigest": world.subject,
        "detailsDigest": hashed("text"),
        "reportedAt": world.clock(),
    }
    closing = {"id": "R", "kind": "resolution", "refId": "INC-1"}
    world.append({**report, **closing, "reportedAt": later(world.clock(), 1)}, by="reviewer")
    world.append(report)
    assert world.currency().triggers == ["incident-open"]


def test_a_stranger_who_may_write_moves_no_verdict(world, in_hand):
    world.report(by="stranger", severity="critical")
    world.append(*world.receipts("theirs", {"refuses": "fail"}), by="stranger")
    world.correct(world.latest("attempt-end").seq, by="stranger")
    world.plan(by="stranger")
    world.wait(2 * HOUR)
    verdict = world.currency()
    assert verdict.reliable
    assert verdict.json["incidentsSetAside"] == sum(verdict.json["receiptsSetAside"].values()) == 1


def test_a_strangers_pass_is_no_evidence(world):
    world.run(by="stranger")
    assert world.currency().report["decision"] == "insufficient-evidence"


def test_a_policy_for_another_ledger_fails_verification(world, in_hand):
    with pytest.raises(ForkError):
        world.currency(world.demanding(ledger=hashed("another")))


def test_a_subject_with_no_record_is_refused(world, in_hand):
    for subject in (hashed("nobody"), "nobody", starter_manifest("nobody", NOW)):
        with pytest.raises(RefusedError, match="unknown subject"):
            world.currency(subject=subject)


@pytest.mark.parametrize(
    ("by", "informative", "stops"),
    [("assessor", False, True), ("assessor", True, False), ("stranger", False, False)],
)
def test_an_unknown_type_stops_only_from_a_trusted_key(world, in_hand, by, informative, stops):
    record = sign({"schema": "future/v1", "informative": informative}, key(by))
    world.clock.now = NOW
    with forging(world.ledger) as newer_version:
        newer_version.add(record, streams=(f"subject:{world.subject}",))
        newer_version.seal()
    asked = {"now": in_hand["assessedAt"]}
    if stops:
        with pytest.raises(UpgradeNeededError, match="future/v1"):
            world.currency(**asked)
    else:
        assert world.currency(**asked).reliable
