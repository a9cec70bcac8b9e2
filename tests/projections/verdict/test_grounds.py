"""Which of a build's manifests, keys and records each trigger hears, and under which rules."""

import pytest

from kya.commands import Run
from kya.ledger import RefusedError, digest
from kya.ledger.format.times import CLOCK_SKEW, DAY, later
from kya.projections.verdict.incidents import is_misdated
from tests.ledger.support import NOW, hashed
from tests.projections.verdict.support import (
    FAILING,
    build,
    elsewhere,
    grant,
    imported,
    only,
    ran_loose,
    tasks,
    under,
    with_profile,
)
from tests.requirements import requiring
from tests.runtime import WRITE, Watched
from tests.world import PASSING

RENEWED = {**build(), "issuedAt": later(NOW, 1)}
OTHER_HARNESS = build(harness="pytest")


def under_each_rules(world, policy=None):
    return [under(world, rules, policy).triggers for rules in (1, 2)]


@pytest.mark.parametrize(
    ("other", "under_rules_1", "today"),
    [
        (RENEWED, ["adverse-history"], ["newer-evidence", "adverse-history"]),
        (OTHER_HARNESS, [], ["newer-evidence", "adverse-history"]),
        (elsewhere(OTHER_HARNESS), [], ["adverse-history"]),
    ],
)
def test_a_newer_failure_under_another_manifest(world, other, under_rules_1, today):
    world.run()
    ran_loose(world, other, FAILING)
    assert under_each_rules(world) == [under_rules_1, today]


def test_a_newer_failure_by_another_evaluator_is_only_adverse(world):
    world.run()
    in_hand = world.currency().report
    world.run(FAILING, evaluator=hashed("harsher"))
    assert world.currency(assessment=in_hand).triggers == ["adverse-history"]


def test_an_incident_or_a_revocation_of_a_renewed_manifest(world):
    world.run()
    world.append(RENEWED)
    revoking = {**world.policy, "revokedSubjectDigests": [digest(RENEWED)]}
    assert under_each_rules(world, revoking) == [[], ["subject-revoked"]]
    assert world.currency(tasks(revokedVersions=["1"])).triggers == ["subject-revoked"]
    world.report(subject=digest(RENEWED))
    assert under_each_rules(world) == [["related-incident"], ["incident-open"]]


def test_a_forerunners_incident_is_raised_once_and_not_at_all_if_it_is_waived(world):
    world.run()
    world.report()
    assert world.currency(subject=build("2")).triggers == ["subject-changed", "incident-open"]
    assert under_each_rules(world, world.waiving(world.currency())) == [[], []]


def test_a_report_is_misdated_only_beyond_the_skew(world):
    world.run()
    world.report()
    report = world.latest("incident")
    skewed = [later(report.payload["reportedAt"], -CLOCK_SKEW - more) for more in (0, 1)]
    assert [is_misdated(report, each) for each in skewed] == [False, True]


def test_a_report_that_a_wrong_clock_dated_is_closed_for_kya_too(world):
    world.run()
    world.wait(DAY)
    world.report()
    world.wait(-DAY)
    world.resolve()
    verdict = world.currency()
    assert (verdict.triggers, verdict.json["currency"]["triggers"]) == ([], [])


def test_a_failure_that_a_pool_weighs_is_not_adverse_too(world):
    world.run(FAILING)
    world.run()
    assert world.currency(with_profile(world, requiring("checks", passRate="1/2"))).reliable


def test_under_tasks_alone_an_unplanned_run_is_a_flaw_and_no_trigger(world):
    imported(world)
    verdict = world.currency(tasks(requiring(), requirePlannedRuns=True))
    assert (verdict.triggers, *only(verdict, "cause")) == ([], "no-whole-run")


def test_a_manifest_that_the_ledger_lacks_is_judged_by_its_builds_runs_or_refused(world):
    world.run()
    assert world.currency(tasks(), RENEWED).reliable
    with pytest.raises(RefusedError, match="has no record about"):
        world.currency(tasks(), build("2"))


def test_a_copied_system_lends_no_pass_to_another_version(world):
    world.append(world.manifest)
    world.run(manifest={**build("2"), "system": world.manifest["system"]})
    [runs] = only(world.currency(tasks()), "runList")
    assert [each["flaws"] for each in runs] == [["other-version"]]


def test_a_corrected_run_is_whole_again_once_the_correction_is_waived(world):
    world.run()
    world.correct(world.latest("attempt-end").seq)
    waivers = [{"record": world.latest("correction").record_digest, "reason": "known"}]
    assert not world.currency(tasks()).reliable
    assert world.currency(tasks(waivers=waivers)).reliable


@pytest.mark.parametrize(
    ("listed_under", "item", "receipt", "is_refuted"),
    [
        (None, "fail", "pass", True),
        (None, "pass", "pass", False),
        (None, "fail", "fail", False),
        ("answers", "fail", "pass", False),
    ],
)
def test_an_item_that_is_a_check_refutes_its_pass(world, listed_under, item, receipt, is_refuted):
    writer = world.writer(world.plan())
    items = {listed_under: [{"id": "refuses", "epoch": 1, "outcome": item}]}
    writer.finish(writer.start().attempt, Run({**PASSING, "refuses": receipt}, items=items))
    assert world.currency().triggers == ["record-conflict"] * is_refuted


def test_an_unvetted_key_is_heard_on_a_task_whatever_others_ran(world):
    grant(world, "colleague")
    imported(world)
    imported(world, by="colleague")
    imported(world, by="stranger")
    assert world.currency(tasks(requiring())).triggers == []
    imported(world, "II", by="colleague")
    assert world.currency(tasks(requiring())).triggers == ["unvetted-signer"]


def test_an_unvetted_key_answers_only_for_its_own_bad_news(world):
    grant(world, "colleague")
    world.run()
    world.run(by="colleague")
    world.report()
    assert world.currency().triggers == ["incident-open"]
    Watched(world).claim().record(WRITE, by="colleague")
    assert world.currency().triggers == ["incident-open", "unvetted-signer"]
