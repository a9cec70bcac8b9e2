"""The triggers that need a ledger, and the exit that each one has."""

import pytest

from kya import commands
from kya.commands import Run
from kya.commands.support.starters import starter_manifest
from kya.ledger import Event, RefusedError, digest
from kya.ledger.format.times import DAY, HOUR, later
from tests.ledger.support import NOW, hashed, key
from tests.world import PASSING

FAILING = {"refuses": "fail"}


def assert_only(world, trigger, policy=None):
    """The trigger alone withholds the pass, and a waiver of its records, printed, restores it."""
    verdict = world.currency(policy)
    assert (verdict.reliable, verdict.triggers) == (False, [trigger])
    waived = world.currency({**(policy or {}), **world.waiving(verdict)})
    assert waived.reliable
    assert {entry["trigger"] for entry in waived.json["waived"]} == {trigger}


def test_newer_evidence(world):
    world.run()
    in_hand = commands.assess(world.ledger, world.subject, world.policy).report
    assert world.currency(assessment=in_hand).reliable
    world.run()
    assert world.currency(assessment=in_hand).triggers == ["newer-evidence"]


def test_a_resealed_false_assessment_is_not_believed(world):
    world.run(FAILING)
    report = commands.assess(world.ledger, world.subject, world.policy).report
    report = {**report, "decision": "qualified", "blockers": [], "blockerCodes": []}
    report["checks"] = [{**check, "status": "pass"} for check in report["checks"]]
    del report["reportDigest"]
    verdict = world.currency(assessment={**report, "reportDigest": digest(report)})
    assert (verdict.reliable, verdict.triggers) == (False, ["newer-evidence"])


@pytest.mark.parametrize("outcome", ["fail", "error", "abstain"])
def test_a_later_pass_does_not_erase_a_failure(world, outcome):
    world.run({"refuses": outcome})
    world.run()
    assert_only(world, "adverse-history")
    tolerant = world.currency(world.demanding(maxAdverseRuns=1))
    assert (tolerant.reliable, len(tolerant.json["tolerated"])) == (True, 1)


def test_a_failure_ages_out(world):
    world.run(FAILING)
    world.wait(30 * DAY)
    world.run()
    assert world.currency().reliable


def test_a_renewed_manifest_sheds_nothing_but_a_new_build_does(world):
    world.run(FAILING)
    for version, triggers in (("1", ["adverse-history"]), ("2", [])):
        world.manifest = starter_manifest("bot", world.clock(), version=version)
        world.run()
        assert world.currency().triggers == triggers


def test_a_failure_under_another_evaluator_or_as_a_fixture_counts(world):
    world.run(FAILING, evaluator=hashed("harsher"))
    world.run(FAILING, source="fixture")
    world.run()
    with pytest.raises(RefusedError, match="--evaluator"):
        world.currency()
    (trigger,) = world.currency(evaluator=hashed("evaluator")).json["triggers"]
    assert (trigger["id"], len(trigger["records"])) == ("adverse-history", 2)


@pytest.mark.parametrize("ending", ["error", "abandon"])
def test_a_broken_attempt_counts_even_when_retried(world, ending):
    campaign = world.plan()
    writer = world.writer(campaign)
    getattr(writer, ending)(writer.start().attempt, "the sandbox died")
    writer.retry("a-001")
    world.run(campaign=campaign)
    assert_only(world, "adverse-history")


def test_attempts_unaccounted_fires_at_the_deadline(world):
    world.run(campaign=world.plan(2))
    early = world.currency()
    assert (early.reliable, early.json["openAttempts"]) == (True, 1)
    world.wait(HOUR)
    assert_only(world, "attempts-unaccounted")


def test_an_untrusted_key_cannot_account_for_an_attempt(world):
    campaign = world.plan(2, assessors=[key("assessor").public, key("stranger").public])
    world.run(campaign=campaign)
    world.run(FAILING, campaign=campaign, by="stranger")
    world.wait(HOUR)
    assert world.currency().triggers == ["attempts-unaccounted"]


def test_unplanned_run(world):
    strict = world.demanding(requirePlannedRuns=True)
    world.run()
    assert world.currency(strict).reliable
    world.wait()
    world.append(*world.receipts("loose"))
    assert world.currency().reliable
    assert_only(world, "unplanned-run", strict)


@pytest.mark.parametrize("kind", ["evidence", "attempt-end", "plan", "manifest", "profile"])
def test_evidence_corrected(world, kind):
    world.run()
    world.correct(world.latest(kind).seq)
    assert_only(world, "evidence-corrected")


def test_no_verdict_rests_on_the_attempt_of_a_revoked_key(world):
    """Its receipts still mark the newest run. Its start and its ending are set aside."""
    world.run()
    world.run(by="reviewer")
    world.correct(world.latest("attempt-end").seq)
    assert world.currency().triggers == ["evidence-corrected"]
    world.policy["revokedKeyIds"] = [key("reviewer").id]
    verdict = world.currency()
    assert (verdict.reliable, verdict.triggers) == (False, [])
    assert verdict.report["decision"] == "insufficient-evidence"
    assert world.currency(world.demanding(requirePlannedRuns=True)).triggers == ["unplanned-run"]
    world.correct(world.latest("evidence").seq)
    assert world.currency().triggers == ["evidence-corrected"]


def test_a_correction_cannot_remove_a_failure(world):
    world.run({"answers": "fail"})
    world.correct(world.latest("evidence").seq)
    assert world.currency().report["decision"] == "blocked"
    world.run()
    assert world.currency().triggers == ["adverse-history"]


def test_a_retired_keys_passes_stand_until_it_is_called_compromised(world):
    world.run()
    world.retire("assessor")
    assert world.currency().reliable
    world.retire("assessor", compromised_since=world.ledger.view().seal.seq)
    assert world.currency().reliable
    world.retire("assessor", compromised_since=world.latest("evidence").seq)
    assert world.currency().triggers == ["evidence-corrected"]


def test_a_compromised_keys_resolution_is_in_doubt_and_its_report_stands(world):
    world.run()
    world.report("INC-1")
    world.resolve("INC-1")
    world.report("INC-2", by="reviewer")
    world.retire("reviewer", compromised_since=0)
    assert world.currency().triggers == ["incident-open", "evidence-corrected"]


def test_related_incident(world):
    world.run()
    earlier = world.subject
    world.manifest = starter_manifest("bot", NOW, version="2")
    world.run()
    world.report(subject=earlier)
    assert_only(world, "related-incident")
    world.resolve(subject=earlier)
    assert world.currency().reliable


def test_a_trusted_record_that_breaks_its_campaigns_rules_withholds_the_pass(world):
    world.run()
    world.append({**world.latest("attempt-start").payload, "startedAt": world.clock()})
    assert_only(world, "record-conflict")


def test_head_stale_until_a_heartbeat(world):
    world.run()
    world.wait(DAY)
    assert world.currency().reliable
    world.wait(1)
    assert world.currency().triggers == ["head-stale"]
    assert world.currency(world.demanding(maxHeadAgeSeconds=2 * 86400)).reliable
    world.ledger.append([])
    assert world.currency().reliable


def test_a_head_from_the_future_is_stale(world):
    world.run()
    world.wait(HOUR)
    world.ledger.append([])
    world.wait(-HOUR)
    assert world.currency().triggers == ["head-stale"]


def test_the_gate_wants_a_pin_and_an_exact_subject(world, tmp_path):
    world.run()
    asked, pin = (world.ledger, world.subject, world.policy), tmp_path / "pin"
    assert not commands.check(*asked).reliable
    world.ledger.pin(pin)
    assert commands.check(*asked, pin=pin).reliable
    assert not commands.check(*asked, pin=pin, now=later(world.clock(), 2 * DAY)).reliable
    with pytest.raises(RefusedError, match="exact build"):
        commands.check(world.ledger, "bot", world.policy, pin=pin)


def test_a_check_that_an_attempt_leaves_out_is_no_pass(world):
    writer = world.writer(world.plan())
    writer.finish(writer.start().attempt, Run({"refuses": "pass"}))
    world.wait()
    statuses = {check["id"]: check["status"] for check in world.currency().report["checks"]}
    assert statuses == {**PASSING, "answers": "error"}


def test_a_run_that_has_aged_out_costs_no_signature_check(world, monkeypatch):
    for _ in range(3):
        world.run()
    world.wait(31 * DAY)
    world.run()
    checked = []
    verify = Event.verify
    monkeypatch.setattr(Event, "verify", lambda event: (checked.append(event), verify(event)))
    assert world.currency().reliable
    steps = {event for event in checked if event.type.startswith("kya-ledger.attempt")}
    assert {event.at[:10] for event in steps} == {world.clock()[:10]}


def test_a_verdict_cannot_be_taken_for_a_yes_by_mistake(world):
    world.run(FAILING)
    with pytest.raises(TypeError, match="reliable"):
        bool(world.currency())


def test_the_gate_at_an_earlier_head_does_not_overlook_a_later_incident(world):
    world.run()
    asked, head, then = (
        (world.ledger, world.subject, world.policy),
        world.ledger.view().head,
        world.clock(),
    )
    world.append()
    assert commands.check(*asked, head=head).json["head"] == head
    later = world.report().head
    verdict = commands.check(*asked, head=head)
    assert (verdict.reliable, verdict.triggers, verdict.head) == (False, ["incident-open"], later)
    assert commands.check(*asked, head=head, now=then).reliable
