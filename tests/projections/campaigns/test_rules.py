"""A campaign's rules against records signed by hand, which no command would write."""

import pytest

from kya import commands
from kya.commands import Run
from kya.commands.operations.campaigns.campaigns import records_for
from kya.commands.operations.replay import campaign_summary
from kya.commands.support.starters import starter_manifest
from kya.ledger import RefusedError, digest, sign
from kya.ledger.format.times import later
from tests.ledger.support import NOW, hashed, key
from tests.world import PASSING

TEAM = [key("assessor").public, key("reviewer").public]
NOT_ITS_OWN = "absent or not its own"


def summary(world, campaign):
    return campaign_summary(world.ledger, campaign).json


def problems(world, campaign):
    return "; ".join(entry["problem"] for entry in summary(world, campaign)["conflicts"])


def end_listing(world, campaign, receipts, attempt="a-001"):
    signer = records_for(world.writer(campaign).account(), attempt, key("assessor"))
    ending = signer.ending("completed", None, Run(PASSING), world.clock())[-1]["payload"]
    world.append({**ending, "receipts": list(map(digest, receipts))})


def signed(world, run, by="assessor", **members):
    return [sign(payload, key(by)) for payload in world.receipts(run, **members)]


@pytest.mark.parametrize(
    ("members", "problem"),
    [
        ({}, None),
        ({"by": "reviewer"}, NOT_ITS_OWN),
        ({"profileDigest": hashed("other")}, NOT_ITS_OWN),
        ({"evaluatorDigest": hashed("other")}, NOT_ITS_OWN),
        ({"runId": "second"}, "not those of one new run"),
    ],
)
def test_an_ending_lists_only_receipts_of_its_own(world, members, problem):
    world.writer(campaign := world.plan(assessors=TEAM)).start()
    receipts = [signed(world, "run")[0], signed(world, "run", **members)[1]]
    world.ledger.append(receipts)
    end_listing(world, campaign, receipts)
    found = summary(world, campaign)
    assert (found["closed"], found["allCompleted"]) == (not problem, not problem)
    assert not problem or problem in found["conflicts"][0]["problem"]


@pytest.mark.parametrize("when", ["before the start", "after the ending", "never"])
def test_a_receipt_lies_between_the_start_and_the_ending(world, when):
    campaign, receipts = world.plan(), signed(world, "run")
    world.ledger.append(receipts if when == "before the start" else [])
    world.writer(campaign).start()
    end_listing(world, campaign, receipts)
    world.ledger.append(receipts if when == "after the ending" else [])
    assert NOT_ITS_OWN in problems(world, campaign)


def test_one_run_cannot_end_two_attempts(world):
    writer = world.writer(campaign := world.plan(2))
    names = writer.start().attempt, writer.start().attempt
    world.ledger.append(receipts := signed(world, "run"))
    for name in names:
        end_listing(world, campaign, receipts, name)
    assert problems(world, campaign) == "the receipts of a-002 are not those of one new run"


def test_one_subjects_records_cannot_stand_for_anothers(world):
    other = starter_manifest("other", NOW)
    terms = [world.manifest, other], world.profile, hashed("evaluator")
    campaign = commands.plan_campaign(world.ledger, *terms, policy=world.policy).campaign
    world.writer(campaign).start("a-001")
    world.append({**world.latest("attempt-start").payload, "attemptId": "a-002"})
    world.ledger.append(receipts := signed(world, "run", subjectDigest=digest(other)))
    end_listing(world, campaign, receipts)
    assert "no attempt a-002 for this subject" in problems(world, campaign)
    assert NOT_ITS_OWN in problems(world, campaign)


def test_a_step_of_no_attempt_is_a_conflict_even_in_a_finished_campaign(world):
    campaign = world.run()
    world.append({**world.latest("attempt-start").payload, "attemptId": "a-009"})
    found = summary(world, campaign)
    assert (found["closed"], found["allCompleted"]) == (False, False)
    assert "no attempt a-009" in found["conflicts"][0]["problem"]


def test_a_planner_who_is_no_assessor_can_abandon_but_not_start(world):
    writer = world.writer(world.plan(assessors=[key("reviewer").public]))
    with pytest.raises(RefusedError, match="as an assessor"):
        writer.start()
    assert writer.abandon("a-001", "budget").json["state"] == "abandoned"


@pytest.mark.parametrize(("head_start", "late"), [(0, False), (1, True)])
def test_a_run_that_began_before_its_plan_is_after_the_fact(world, head_start, late):
    writer = world.writer(campaign := world.plan())
    origin = {"format": "junit", "run": "r", "series": "r"}
    origin["startedAt"] = later(world.clock(), -head_start)
    writer.finish(writer.start().attempt, Run(PASSING, imported=origin))
    (attempt,) = summary(world, campaign)["attempts"]
    assert (attempt["afterTheFact"], attempt["imported"]) == (late, origin)


def test_a_summary_tells_who_did_what_and_where(world):
    writer = world.writer(campaign := world.plan(2))
    writer.error(writer.start().attempt, "crashed", Run(PASSING, id="run"))
    found = summary(world, campaign)
    ended, waiting = found["attempts"]
    told = ("assessor", "reason", "runId", "afterTheFact")
    assert [ended[name] for name in told] == [key("assessor").id, "crashed", "run", False]
    assert ended["start"]["seq"] < ended["ending"]["seq"] == world.latest("attempt-end").seq
    assert [waiting[name] for name in ("state", "start", "ending")] == ["planned", None, None]
    assert (found["name"], found["allCompleted"]) == ("checks", False)
    assert found["schema"] != world.latest("plan").type


def test_a_replay_is_complete_only_if_every_campaign_is_closed_and_judged(world):
    def replayed():
        return commands.replay(world.ledger, world.ledger.view().head)

    assert not replayed().complete
    world.run()
    assert replayed().complete
    (campaign,) = replayed().campaigns
    assert (len(campaign["trustedKeys"]), "trustedKeys" in campaign["subjects"][0]) == (2, False)
    world.run(policy=world.demanding(ledger=hashed("another")))
    assert not replayed().complete
    assert "the policy is for" in replayed().campaigns[1]["subjects"][0]["problem"]


def test_a_plan_without_its_documents_names_what_is_lacking(world):
    world.plan()
    plan = {**world.latest("plan").payload, "policyDigest": hashed("lost")}
    world.append(plan)
    campaign = digest(sign(plan, key("assessor")))
    (replayed,) = commands.replay(
        world.ledger, world.ledger.view().head, campaign=campaign
    ).campaigns
    assert replayed["subjects"][0]["problem"] == "the ledger lacks the plan's policy"
    assert commands.replay(world.ledger, world.ledger.view().head).campaigns[-1] == replayed
    with pytest.raises(RefusedError, match="lacks the plan's policy"):
        world.writer(campaign).account().policy()
