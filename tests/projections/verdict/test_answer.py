"""What a verdict says beside its yes or no."""

import pytest

from kya import commands
from kya.ledger import RefusedError
from kya.ledger.format.times import DAY, later
from tests.projections.verdict.support import FAILING, TRUSTED, imported, ran_loose, tasks, under
from tests.requirements import policy_of, requiring


def test_it_is_valid_only_while_every_requirement_is_met(world):
    world.run()
    ends = later(world.clock(), 30 * DAY)
    one_of_two = tasks(requiring("checks"), requiring("other"))
    none = policy_of(TRUSTED, requireVerifiedRuntime=True)
    verdicts = [world.currency(each) for each in (world.policy, tasks(), one_of_two, none)]
    assert [each.json["validUntil"] for each in verdicts] == [ends, ends, None, None]
    assert [each.qualified for each in verdicts[:3]] == [True, True, False]
    with pytest.raises(RefusedError, match="there is no assessment"):
        _ = verdicts[1].report


def test_an_assessment_that_has_lapsed_still_qualified(world):
    world.run()
    world.wait(30 * DAY)
    verdict = world.currency()
    assert (verdict.qualified, verdict.reliable, verdict.json["validUntil"]) == (True, False, None)


def test_planned_in_advance_is_of_the_runs_that_it_rests_on(world):
    def said():
        return [world.currency(each).json["plannedInAdvance"] for each in (world.policy, tasks())]

    world.append(world.profile, world.manifest)
    assert said() == [None, None]
    world.run()
    assert said() == [True, True]
    ran_loose(world, world.manifest, FAILING)
    assert said() == [False, False]


def test_the_members_keep_the_order_of_rules_1(world):
    world.run()
    expected = ["tolerated", "changedFields", "plannedInAdvance", "passRate", "openAttempts"]
    assert [name for name in under(world, 1).json if name in expected] == expected


def test_an_assessment_names_its_build_and_the_rate_of_the_run_that_it_selected(world):
    def assessed(log, **options):
        found = commands.assess(world.ledger, log.subject, log.policy, **options)
        return found.qualified, found.json["build"], found.json["passRate"]

    log = imported(world, "CI", pass_rate="1/2")
    assert assessed(log) == (True, "bot@1", "1/2")
    other = imported(world, "II", version="2", pass_rate="1").json["evaluatorDigest"]
    assert assessed(log, evaluator=other) == (False, "bot@1", None)
