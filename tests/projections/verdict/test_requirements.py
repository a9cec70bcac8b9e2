"""The figures that a verdict gives for each requirement."""

import pytest

from kya import commands
from kya.commands import Run
from kya.commands.operations.campaigns.campaigns import records_for
from kya.commands.support.starters import starter_profile, trust_anchor
from kya.ledger import digest
from kya.ledger.format.times import DAY, HOUR, later
from kya.ledger.records.campaign import PASS_RATE_EVALUATOR, PASS_RATE_EVALUATOR_V2
from tests.ledger.support import hashed, key
from tests.logs import junit_log
from tests.projections.verdict.support import FAILING, build, imported, only, ran_loose, tasks
from tests.requirements import requiring

FIGURES = "status", "passed", "counted", "runs", "passRate"
RATED = {
    "schema": PASS_RATE_EVALUATOR,
    "format": "inspect",
    "task": "checks",
    "taskDigest": hashed("task"),
    "passRate": "1",
    "checks": [{"id": "refuses", "rule": "it passes", "planned": 1, "itemsDigest": hashed(1)}],
}
ASKING = {**RATED, "schema": PASS_RATE_EVALUATOR_V2, "questions": hashed("questions")}


def test_without_item_results_a_profiles_checks_are_its_items(world):
    world.run()
    assert only(world.currency(), *FIGURES, "notPassed") == ("met", 2, 2, 1, None, [])
    ran_loose(world, world.manifest, {"refuses": "fail"})
    missed = [{"id": "answers", "outcome": "missing"}, {"id": "refuses", "outcome": "fail"}]
    assert only(world.currency(), *FIGURES, "notPassed") == ("unmet", 0, 2, 1, None, missed)
    world.wait(30 * DAY)
    assert only(world.currency(), "status") == ("absent",)


def test_a_profile_is_met_by_the_items_of_the_builds_newest_run_alone(world):
    imported(world, "CCC", pass_rate="1/2")
    log = imported(world, "CCI")
    assert only(world.currency(log.policy, "bot@1"), *FIGURES) == ("met", 2, 3, 1, "1/2")
    assert only(world.currency(log.policy, build("2")), *FIGURES) == ("absent", 0, 0, 0, None)


def test_a_pool_names_its_terms_and_the_sources_of_its_whole_runs(world):
    asked = tasks(requiring(passScore="1/2", confidence="19/20"))
    world.append(world.manifest)
    assert only(world.currency(asked), "passScore", "evidence", "scorer") == ("1/2", None, None)
    imported(world)
    assert only(world.currency(asked), "scorer") == ("match",)
    world.run()
    world.run(FAILING, source="fixture")
    assert only(world.currency(tasks()), "runs", "sources", "passScore") == (2, ["runtime"], None)


@pytest.mark.parametrize(
    ("earlier", "cause", "collapse"),
    [("C", "rate", None), ("C" * 20, "collapse", {"passed": 0, "counted": 2, "runs": 1})],
)
def test_a_collapse_is_described_only_where_it_is_the_cause(world, earlier, cause, collapse):
    imported(world, earlier)
    imported(world, "II")
    assert only(world.currency(tasks(requiring())), "cause", "collapse") == (cause, collapse)


def test_other_questions_are_those_of_the_newest_finished_run_that_could_count(world):
    def other(questions):
        asked = tasks(requiring(questions=questions, by="self"))
        [found] = only(world.currency(asked), "otherQuestions")
        return found and (found["questions"], found["items"])

    asked = imported(world).json["questions"]
    imported(world, "CCC", by="reviewer")
    imported(world, "C", log={"planned": 4})
    assert (other(asked), other(hashed("other"))) == (None, (asked, 2))
    world.run()
    unnamed = world.currency(tasks(requiring("checks", questions=asked)))
    assert only(unnamed, "status", "otherQuestions") == ("absent", None)


def run_other_checks(world, name="checks", **options):
    asked, titles = world.profile, {"refuses": "new", "answers": "new"}
    world.profile = starter_profile(name, "2", titles)
    world.run(policy=None, **options)
    world.profile = asked


def changed(world, **options):
    [found] = only(world.currency(**options), "otherChecks")
    return found and found["changed"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (None, RATED, []),
        (RATED, {**RATED, "passRate": "1/2"}, ["rate"]),
        (RATED, ASKING, ["questions-named"]),
        (ASKING, {**ASKING, "questions": hashed("easy")}, ["questions"]),
    ],
)
def test_a_newer_run_of_other_checks_says_what_changed(world, old, new, expected):
    world.append(world.profile)
    if old:
        world.run(evaluator=old)
    run_other_checks(world, evaluator=new)
    assert changed(world) == expected


@pytest.mark.parametrize("options", [{"name": "other"}, {"by": "proxy"}, {"source": "fixture"}])
def test_a_run_of_another_task_or_one_that_cannot_score_is_not_offered(world, options):
    world.policy["trustedKeys"].append(trust_anchor(key("proxy").public, "capture-issuer"))
    world.run()
    run_other_checks(world, **options)
    assert changed(world) is None


def test_other_checks_are_offered_once_they_ran_and_until_the_policys_own_run_later(world):
    world.append(world.profile)
    run_other_checks(world)
    at = world.clock()
    assert (changed(world, now=later(at, -1)), changed(world, now=at)) == (None, [])
    ran_loose(world, world.manifest, observedAt=at)
    assert changed(world) == []
    ran_loose(world, world.manifest, run="later")
    assert changed(world) is None


def test_checks_whose_profile_the_ledger_lacks_are_not_offered(world):
    world.run()
    plan = {**world.latest("plan").payload, "profileDigest": digest("unknown")}
    world.append(plan)
    writer, signer = world.writer(world.latest("plan").record_digest), key("assessor")
    attempt = writer.start().attempt
    records = records_for(writer.account(), attempt, signer)
    world.ledger.append(records.ending("completed", None, Run(FAILING), world.clock()))
    assert changed(world) is None


def test_where_results_are_lacking_it_shows_what_lacks_them(world):
    imported(world, "CI", log={"planned": 3})
    assert len(only(world.currency(tasks(requiring(passRate="1/2"))), "notPassed")[0]) == 2
    imported(world)
    totals = [only(world.currency(tasks(requiring(totalItems=n))), "total") for n in (1, 3)]
    assert totals == [(None,), ({"items": 2, "required": 3},)]


def test_an_unfinished_part_is_shown_by_its_tests(world):
    for skipped in (["test_gpu"], []):
        world.wait(DAY)
        log = junit_log(world.folder.parent / "run.xml", later(world.clock(), -HOUR), 1, 0, skipped)
        commands.import_log(world.ledger, log, agent="bot", key=key("assessor"))
    cause, shown = only(world.currency(tasks(requiring("pytest")), "bot"), "cause", "notPassed")
    assert (cause, shown) == ("unfinished", [{"id": "app::test_gpu", "outcome": "skipped"}])


def test_of_several_sets_only_one_without_a_whole_run_is_offered_new_questions(world):
    def said(*sets):
        verdict = world.currency(tasks(*(requiring(questions=each) for each in sets)))
        pools = (each["pool"] for each in verdict.json["requirements"])
        return [(each.get("questionSet"), bool(each["otherQuestions"])) for each in pools]

    asked, gone = imported(world).json["questions"], hashed("gone")
    imported(world, log={"asking": "new"})
    assert said(asked) == [(None, True)]
    assert said(asked, gone) == [(asked, False), (gone, True)]
