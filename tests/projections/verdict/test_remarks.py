"""What a verdict tells its reader, though it decides nothing."""

from kya.ledger import digest
from kya.ledger.format.times import DAY, later
from tests.ledger.support import key
from tests.projections.verdict.support import FAILING, build, imported, ran_loose, tasks
from tests.requirements import requiring
from tests.runtime import READ, Watched

STRANGER = key("stranger").public


def other_tasks(verdict):
    return [(each["task"], each["runs"]) for each in verdict.json["otherTasks"]]


def test_other_tasks_are_those_that_no_requirement_names(world):
    log = imported(world)
    world.run()
    assert other_tasks(world.currency()) == [("refunds", 1)]
    assert other_tasks(world.currency(log.policy, "bot@1")) == [("checks", 1)]
    assert other_tasks(world.currency(tasks(requiring(scorer="match")))) == [("checks", 1)]
    assert len(other_tasks(world.currency(tasks(requiring(scorer="tone"))))) == 2
    ran_loose(world, world.manifest)
    assert other_tasks(world.currency()) == [("refunds", 1)]


def test_other_tasks_count_the_runs_of_trusted_keys_within_the_evidence_age(world):
    other = tasks(requiring("other"))
    writer = world.writer(plan := world.plan(3, assessors=[key("assessor").public, STRANGER]))
    world.run(campaign=plan)
    ages_out = later(world.clock(), 30 * DAY)
    world.run(campaign=plan, by="stranger")
    writer.abandon("a-003", "never mind")
    assert other_tasks(world.currency(other, now=later(ages_out, -1))) == [("checks", 1)]
    assert other_tasks(world.currency(other, now=ages_out)) == []


def test_only_a_pass_by_an_edit_is_an_edited_pass(world):
    edited = [
        {"value": new, "history": [{"value": old}, {"value": new}]} for old, new in ("IC", "CI")
    ]
    imported(world, [*edited, "C"])
    assert world.currency(tasks()).json["editedPasses"] == {"count": 1, "items": ["item-00"]}


def test_incidents_are_lesser_or_set_aside(world):
    world.run()
    world.report("INC-1", "low")
    world.report("INC-2", "high")
    world.report("INC-3", by="stranger")
    world.resolve("INC-3", by="outsider")
    said = world.currency().json
    assert [each["id"] for each in said["lesserIncidents"]] == ["INC-1"]
    assert said["setAside"] == {"runs": 0, "incidents": 1, "recordings": 0}


def test_the_runtime_is_described_once_there_is_a_recording(world):
    world.run()
    watched = Watched(world).snapshot()
    watched.record(READ, subject=digest(build("2")))
    world.append(build("2"))
    assert world.currency(watched.policy()).json["runtime"] is None
    watched.claim()
    assert world.currency(watched.policy()).json["runtime"] is None
    watched.record(READ)
    assert world.currency(watched.policy()).json["runtime"]["status"] == "VERIFIED"


def test_a_retired_key_is_named_while_the_policy_trusts_it(world):
    world.run()
    world.policy["revokedKeyIds"] = [key("reviewer").id]
    for name in ("assessor", "reviewer", "stranger"):
        world.retire(name)
    assert [each["id"] for each in world.currency().json["retiredKeys"]] == [key("assessor").id]


def test_other_builds_fall_short_by_failures_that_are_not_waived(world):
    world.run(FAILING)
    ran_loose(world, build("2"))
    ran_loose(world, build("3"), FAILING)
    waiving = world.demanding(
        waivers=[{"record": world.latest("evidence").record_digest, "reason": "known"}]
    )
    counts = [world.currency(each).json["otherBuildsFellShort"] for each in (None, waiving)]
    assert counts == [1, 0]


def test_a_newer_build_is_one_that_a_key_which_is_heard_has_brought_by_now(world):
    def newer(subject="bot@1", **options):
        return world.currency(tasks(), subject, **options).json["newerBuild"]

    world.run()
    world.append(build("2"), by="stranger")
    assert (newer(), newer("bot@2")) == (None, None)
    world.append(build("3"))
    assert (newer(), newer(now=later(world.clock(), -1))) == ("bot@3", None)


def test_of_two_builds_that_one_plan_brings_neither_is_newer(world):
    world.append(build("2"), build("3"), by="stranger")
    world.plan(2)
    plan = world.latest("plan").payload
    pairs = zip(plan["attempts"], "23", strict=True)
    attempts = [{**each, "subjectDigest": digest(build(version))} for each, version in pairs]
    world.append({**plan, "attempts": attempts})
    assert world.currency(tasks(), "bot@2").json["newerBuild"] is None


def test_a_build_is_not_one_of_its_own_others(world):
    world.run(FAILING)
    assert world.currency().json["otherBuildsFellShort"] == 0
