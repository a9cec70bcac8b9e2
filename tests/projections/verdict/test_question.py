"""Which manifest, evaluator, assessment and moment a question means."""

import pytest

from kya import commands
from kya.commands.support.questions import as_question
from kya.commands.support.starters import starter_manifest, trust_anchor
from kya.ledger import RefusedError, digest
from kya.ledger.format.times import CLOCK_SKEW, DAY, later
from kya.ledger.proofs.streams import campaign_stream
from kya.projections.evidence.rules import RULES_1, RULES_2
from kya.projections.verdict.changes import changed_fields, why_outdated
from kya.projections.verdict.needs import verdict_needs
from tests.ledger.support import NOW, hashed, key
from tests.projections.verdict.support import build, elsewhere, grant, ran_loose, tasks, under
from tests.world import EVALUATOR

OTHER = hashed("other")
REPORT = {
    "subjectDigest": "s",
    "policyDigest": "p",
    "selectedRunId": "r",
    "assessedAt": "2",
    "validUntil": "4",
    "score": 1,
}


@pytest.mark.parametrize(
    ("today", "said"),
    [
        ({}, "another score"),
        ({"score": 1, "assessedAt": "3"}, None),
        ({"selectedRunId": "newer", "assessedAt": "4"}, "selects the run newer"),
        ({"subjectDigest": "other"}, None),
        ({"policyDigest": "other"}, None),
        ({"assessedAt": "1"}, None),
        ({"assessedAt": "4", "selectedRunId": None}, None),
    ],
)
def test_an_assessment_is_outdated_only_where_no_other_trigger_says_so(today, said):
    found = why_outdated(REPORT, {**REPORT, "score": 0, **today})
    assert found is None if said is None else said in found


def test_a_member_that_came_or_went_is_one_changed_field():
    found = changed_fields({"went": {"a": 1}}, {"came": {"a": 1}})
    assert [each["field"] for each in found] == ["came", "went"]


def test_a_name_means_the_build_that_ran_last_by_a_trusted_key(world):
    world.append(world.profile, build("0"), world.manifest)
    assert world.currency(subject="bot").json["subject"] == world.subject
    world.run()
    world.run(manifest=build("2"), by="stranger")
    assert world.currency(subject="bot").json["subject"] == world.subject
    world.append(
        build("3"), *world.receipts("r", subjectDigest=digest(build("3")), profileDigest=OTHER)
    )
    verdict = world.currency(subject="bot")
    assert (verdict.json["build"], verdict.qualified) == ("bot@3", False)
    earlier = world.currency(subject="bot", head=verdict.head, rules=1)
    assert earlier.json["subject"] == world.subject
    assert world.currency(subject="bot@0").json["subject"] == digest(build("0"))
    with pytest.raises(RefusedError, match="nothing is recorded for bot@9"):
        world.currency(subject="bot@9")
    with pytest.raises(RefusedError, match="nobody is no file"):
        world.currency(subject="nobody")
    with pytest.raises(RefusedError, match="no manifest at this head has the digest"):
        world.currency(subject=OTHER)


def test_a_changed_manifest_is_compared_with_the_last_measured_in_its_scope(world):
    world.run()
    other = elsewhere(build("2"))
    world.append(other, *world.receipts("r", subjectDigest=digest(other)), build("3"))
    assert world.currency(subject=build("4")).report["subjectDigest"] == world.subject


def test_a_measured_manifest_is_judged_itself_though_a_newer_one_exists(world):
    world.run()
    in_hand = world.currency().report
    world.run(manifest=build("2"))
    assert world.currency().reliable
    verdict = world.currency(subject=build("2"), assessment=in_hand)
    assert (verdict.triggers, bool(verdict.json["changedFields"])) == (["subject-changed"], True)


def test_an_assessment_in_hand_may_be_of_another_agent(world):
    world.run()
    world.run(manifest=(other := starter_manifest("other", NOW)))
    in_hand = world.currency(subject=other).report
    assert world.currency(assessment=in_hand).triggers == ["subject-changed"]


def test_assess_refuses_a_manifest_without_records_and_a_policy_without_its_profile(world):
    world.run()
    with pytest.raises(RefusedError, match="has no record about"):
        commands.assess(world.ledger, build("2"), world.policy)
    with pytest.raises(RefusedError, match="lacks the policy's profile"):
        commands.assess(world.ledger, world.subject, world.policy | {"profileDigest": OTHER})


@pytest.mark.parametrize(("outcome", "qualified"), [("pass", True), ("fail", False)])
def test_only_a_qualified_run_is_reliable_and_no_trigger_means_no_action(world, outcome, qualified):
    world.run({"answers": outcome})
    verdict = world.currency()
    assert (verdict.qualified, verdict.reliable) == (qualified, qualified)
    assert (verdict.triggers, verdict.json["action"]) == ([], "none")
    world.report(severity="high")
    assert world.currency().json["action"] == "reassess"


def test_an_assessment_in_hand_that_did_not_qualify_is_never_reliable(world):
    world.run({"answers": "fail"})
    assert not world.currency(assessment=world.currency().report).reliable


def test_an_evaluator_that_was_named_is_the_one(world):
    world.run()
    demanding = world.demanding(evaluatorDigest=EVALUATOR)
    assert world.currency(demanding).reliable
    assert world.currency(demanding, evaluator=EVALUATOR).reliable
    assert world.currency(evaluator=OTHER).json["evaluatorDigest"] == OTHER
    with pytest.raises(RefusedError, match="demands the evaluator"):
        world.currency(demanding, evaluator=OTHER)


def test_only_receipts_that_may_score_suggest_an_evaluator(world):
    world.policy["trustedKeys"].append(trust_anchor(key("proxy").public, "capture-issuer"))
    world.policy["revokedKeyIds"] = [key("reviewer").id]
    world.run()
    for by in ("stranger", "proxy", "reviewer"):
        world.append(*world.receipts(by, evaluatorDigest=OTHER), by=by)
    world.append(*world.receipts("theirs", evaluatorDigest=OTHER, profileDigest=OTHER))
    assert world.currency().json["evaluatorDigest"] == EVALUATOR


@pytest.mark.parametrize(("behind", "stale"), [(CLOCK_SKEW, False), (CLOCK_SKEW + 1, True)])
def test_a_head_may_be_ahead_of_the_clock_by_the_skew(world, behind, stale):
    world.run()
    world.wait(DAY)
    world.ledger.append([])
    head_time = world.clock()
    world.wait(-behind)
    verdict = world.currency()
    assert verdict.json["at"] == (world.clock() if stale else head_time)
    assert verdict.triggers == ["head-stale"] * stale
    assert world.currency(now=world.clock()).reliable
    gated = commands.check(world.ledger, world.subject, world.policy, now=world.clock())
    assert gated.triggers == ["head-stale"] * stale


def test_expiry_is_named_only_if_the_assessment_that_lapsed_was_resting_on_it(world):
    world.run(by="reviewer")
    world.wait(30 * DAY)
    world.ledger.append([])
    verdict = world.currency(world.policy | {"revokedKeyIds": [key("reviewer").id]})
    assert (verdict.triggers, verdict.report["assessedAt"]) == ([], world.clock())


def test_once_the_manifest_expires_the_last_assessment_that_held_is_shown(world):
    world.run()
    lapse = later(world.clock(), 30 * DAY)
    world.wait(400 * DAY)
    report = world.currency().report
    assert (report["decision"], report["validUntil"]) == ("qualified", lapse)


def test_without_a_policy_a_name_means_the_newest_manifest_that_anybody_measured(world):
    world.run(by="stranger")
    world.append(build("2"))
    assert world.report(subject="bot").json["subject"] == world.subject


def test_a_policy_of_tasks_takes_no_rules_1_and_nothing_that_is_for_a_profile(world):
    world.run()
    with pytest.raises(RefusedError, match="only JSON policies"):
        under(world, 1, tasks())
    given = {"evaluator": OTHER, "profile": world.profile, "assessment": world.currency().report}
    for name, value in given.items():
        with pytest.raises(RefusedError, match="this one requires none"):
            world.currency(tasks(), **{name: value})


def meant(world, subject="bot@1", **options):
    return world.currency(subject=subject, **options).json["subject"]


def test_an_exact_manifest_stands_for_itself_unless_only_other_checks_ran_on_it(world):
    newer, idle, tested = (build(harness=name) for name in ("newer", "idle", "pytest"))
    world.run()
    in_hand = world.currency().report
    ran_loose(world, newer)
    ran_loose(world, tested, profileDigest=OTHER)
    world.append(idle)
    found = [meant(world, each) for each in (world.manifest, idle, tested)]
    assert found == [world.subject, digest(idle), digest(newer)]
    assert meant(world, tested, assessment=in_hand) == digest(tested)


@pytest.mark.parametrize(
    ("other", "members"),
    [
        (elsewhere(build()), {}),
        (build(harness="other"), {"observedAt": NOW}),
        (build(harness="other"), {"by": "stranger"}),
        (build(harness="other"), {"profileDigest": OTHER}),
        (build(harness="other"), {"evaluatorDigest": OTHER}),
        (build(harness="other"), {"source": "fixture"}),
    ],
)
def test_a_name_means_the_manifest_of_the_last_run_that_could_score(world, other, members):
    ran_loose(world, world.manifest)
    ran_loose(world, other, **members)
    assert meant(world, evaluator=EVALUATOR) == world.subject


def test_until_one_could_a_name_means_a_manifest_with_a_plan_or_else_one_vouched_for(world):
    ran_loose(world, elsewhere(build()), profileDigest=OTHER)
    world.append(build(harness="theirs"), by="stranger")
    world.append(world.manifest)
    assert meant(world) == world.subject
    world.plan(manifest=(planned := build(harness="planned")))
    world.append(build(harness="newer"))
    assert meant(world) == digest(planned)


def test_only_under_rules_1_does_a_name_fall_back_to_an_older_build(world):
    world.run()
    world.append(build("2"))
    assessed = [under(world, rules, subject="bot@2").report for rules in (1, 2)]
    assert [each["subjectDigest"] for each in assessed] == [world.subject, digest(build("2"))]


def test_a_granted_key_is_heard_from_rules_2_on_and_a_stranger_never(world):
    grant(world, "colleague")
    heard = []
    for by in ("colleague", "stranger"):
        world.append(world.manifest, by=by)
        view, event = world.ledger.view(), world.latest("manifest")
        questions = (as_question("bot", world.policy, rules=each) for each in (RULES_1, RULES_2))
        heard.append([each.hears(view, event) for each in questions])
    assert heard == [[False, True], [False, False]]


def test_only_the_item_results_that_a_verdict_weighs_are_read(world):
    grant(world, "colleague")
    plans = {
        "own": world.run(),
        "open": world.plan(),
        "unvetted": world.run(by="colleague"),
        "other build": world.run(manifest=build("2")),
        "both": world.run(manifest=build("2"), by="colleague"),
    }

    def read(policy):
        view = world.ledger.view(verdict_needs(as_question("bot@1", policy), None))
        return [name for name, plan in plans.items() if campaign_stream(plan) in view.streams]

    assert (read(world.policy), read(tasks())) == (["own"], ["own", "unvetted", "other build"])
