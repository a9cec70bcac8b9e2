"""Which build, terms, plan and attempt a logged run is given."""

from fractions import Fraction
from pathlib import Path

import pytest

from kya import commands
from kya.commands.operations.imports.batches import ReadLog, prepared_to_plan
from kya.commands.operations.imports.choices import ImportChoices
from kya.commands.operations.imports.log_documents import manifest_for, profile_for
from kya.commands.support.starters import starter_policy, starter_profile
from kya.ledger import RefusedError
from kya.ledger.format.times import SECOND, later
from kya.projections.campaigns.evaluators import PassRateEvaluator
from kya.projections.campaigns.manifests import covers
from kya.projections.campaigns.receipt_terms import ReceiptTerms
from kya.projections.evidence.builds import UNSPECIFIED, manifests_of
from tests.ledger.support import hashed, key
from tests.outlines import reading
from tests.projections.campaigns.support import (
    BEGAN,
    BROKEN,
    logged,
    plan_for,
    record,
    record_in_lists,
    scored,
)

TEAM = [key("assessor").public, key("reviewer").public]
EVALUATOR = PassRateEvaluator.of(logged(), 1)
CUT, RETRY = logged("C_", **BROKEN), logged(run="retry")
HALF = {"terms": ReceiptTerms(Fraction(1, 2))}


def apart(name, *marks, **members):
    return logged(*marks, run=name, series=name, **members)


def prepared(world, run, version="1"):
    choices = ImportChoices(agent="bot", version=version)
    log = ReadLog(run, Path("log"), None)
    found, view = prepared_to_plan(world.ledger, log, choices, key("assessor"), world.clock())
    return found.request, view


def mapped(check="all", version="1"):
    profile = starter_profile("own", version, {"all": "all", "other": "other"})
    return {"profile": profile, "item_checks": {"*": check}}


def trusting(*keys):
    return starter_policy(profile_for(EVALUATOR), "evaluation", keys)


@pytest.mark.parametrize(
    ("first", "again", "expected"),
    [
        (mapped(), mapped(), "repeated"),
        (mapped(), mapped(version="2"), "imported"),
        (mapped(), mapped("other"), "imported"),
        (mapped(), {}, "imported"),
        ({}, {"terms": ReceiptTerms(pass_score=Fraction(1, 2))}, "imported"),
        ({"by": "stranger"}, {}, "imported"),
        ({"version": None}, {}, "imported"),
    ],
)
def test_a_repeat_is_under_the_same_terms_by_a_key_that_counts(world, first, again, expected):
    record(world, logged(), **first)
    assert record(world, logged(), **again).status == expected


def test_a_run_without_a_date_repeats_and_one_under_another_name_does_not(world):
    runs = logged(at=None), logged(at=None), logged(at=None, task="renamed")
    assert [record(world, run).status for run in runs] == ["imported", "repeated", "imported"]


@pytest.mark.parametrize(
    ("task", "chosen", "expected"),
    [("refunds", "refunds", "repeated"), ("new", None, "repeated"), ("new", "new", "imported")],
)
def test_the_first_releases_name_for_a_task_stands_unless_one_is_given(
    world, task, chosen, expected
):
    record_in_lists(world, logged())
    assert record(world, logged(task=task), task=chosen).status == expected


def test_one_run_measures_one_build(world):
    record(world, logged("CI"), version=None)
    with pytest.raises(RefusedError, match="this run is already"):
        record(world, logged())
    with pytest.raises(RefusedError, match="it copies results"):
        record(world, logged("CI", run="retry", model="larger"), version=None)
    larger = manifest_for(logged(model="larger"), "bot", None, BEGAN)
    with pytest.raises(RefusedError, match="this run is already"):
        record(world, logged("CI", model=UNSPECIFIED), version=None, manifest=larger)
    assert record(world, logged("CI", run="retry"), folder=Path("logs")).status == "imported"


def test_a_log_is_left_over_if_nobody_imported_it_and_it_ended_first(world):
    def is_left_over(run, began):
        request, view = prepared(world, run)
        return request.is_left_over(view, logged(at=began))

    ended, after = later(BEGAN, SECOND), later(BEGAN, SECOND + 1)
    assert [is_left_over(logged(), at) for at in (None, ended, after)] == [False, False, True]
    assert not is_left_over(logged(at=None), after)
    record(world, logged())
    assert not is_left_over(logged(), after)


def test_open_terms_are_those_of_the_runs_last_import_or_else_of_its_tasks(world):
    world.run()
    record(world, logged(), **HALF)
    record(world, RETRY, terms=ReceiptTerms(Fraction(1, 3)))
    other = record(world, apart("other", "C", task="other"))
    assert (other.evaluator.pass_rate, other.new_campaign.last) == (1, None)
    assert record(world, logged()).evaluator.pass_rate == Fraction(1, 2)
    assert record(world, apart("next")).evaluator.pass_rate == Fraction(1, 3)


@pytest.mark.parametrize(("write", "checks"), [(record, 2), (record_in_lists, 1)])
def test_a_new_scorer_is_judged_only_if_every_one_is_known_to_have_been(world, write, checks):
    write(world, logged())
    both = apart("next", results=[scored(), scored(scorer="tone")])
    assert len(record(world, both).outcomes) == checks


def test_runs_gather_on_a_manifest_of_a_key_that_counts(world):
    def issued(name, after, by="assessor", **members):
        run = apart(name, at=later(BEGAN, after), **members)
        return record(world, run, by).manifest["issuedAt"] == run.started_at

    assert [issued("a", 0, "stranger"), issued("b", 1), issued("c", 2)] == [True, True, False]
    assert issued("d", 3, config={"temperature": 1})
    assert not covers(world.manifest, world.clock(), world.manifest["expiresAt"])


def test_a_retry_joins_once_and_only_under_the_same_system(world):
    record(world, CUT)
    assert record(world, logged(run="hotter", config={"temperature": 1})).new_campaign.apart
    assert record(world, RETRY).status == "retried"
    assert not record(world, logged(run="again")).new_campaign.apart


def test_a_misread_run_is_no_retry_and_fills_no_plan(world):
    record_in_lists(world, CUT)
    with pytest.raises(RefusedError, match="where it was misread"):
        record(world, logged("IC"), campaign=plan_for(world, logged()))
    assert not record(world, logged("IC")).new_campaign.apart


@pytest.mark.parametrize(
    ("trusted", "again"), [(TEAM[1:], "assessor"), (TEAM, "reviewer")], ids=["own", "trusted"]
)
def test_in_a_plan_ones_own_imports_count_and_those_that_its_policy_trusts(world, trusted, again):
    campaign = plan_for(world, logged(), attempts=2, assessors=TEAM, policy=trusting(*trusted))
    record(world, logged(), campaign=campaign)
    assert record(world, logged(), again, campaign=campaign).status == "repeated"


def test_a_run_takes_the_attempt_that_it_names_or_else_one_that_nobody_else_started(world):
    manifests = [manifest_for(logged(), "bot", version, BEGAN) for version in "01"]
    terms = manifests, profile_for(EVALUATOR), EVALUATOR.document
    planned = commands.plan_campaign(world.ledger, *terms, attempts=3, assessors=TEAM)
    own = [each["id"] for each in planned.json["attempts"][1::2]]
    world.writer(planned.campaign, "reviewer").start(own[0])
    assert record(world, logged(), campaign=planned.campaign, attempt=own[2]).attempt == own[2]
    assert record(world, apart("next"), campaign=planned.campaign).attempt == own[1]


@pytest.mark.parametrize(
    ("first", "is_in_plan", "retry", "by"),
    [
        (logged(), True, RETRY, "assessor"),
        (CUT, False, RETRY, "assessor"),
        (CUT, True, RETRY, "reviewer"),
        (CUT, True, logged(run="retry", at=later(BEGAN, -1)), "assessor"),
    ],
)
def test_a_full_plan_takes_only_the_retry_of_its_own_attempt(world, first, is_in_plan, retry, by):
    campaign = plan_for(world, logged(), policy=trusting(*TEAM))
    record(world, first, campaign=campaign if is_in_plan else None)
    if not is_in_plan:
        record(world, apart("other"), campaign=campaign)
    with pytest.raises(RefusedError, match="no open attempt"):
        record(world, retry, by, campaign=campaign)


def test_of_many_builds_an_import_reads_those_that_can_place_it(world, tmp_path, monkeypatch):
    def read_for(run):
        with reading(in_part=True):
            known = manifests_of(prepared(world, run, "5")[1], "bot").values()
        return "".join(each.claimed["agent"]["version"] for each in known)

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    other = {"task": "other", "task_digest": hashed("other")}
    for version, members in zip("1234", ({"questions": hashed(1)}, {}, other, other), strict=True):
        world.wait()
        record(world, apart(version, **members), version=version)
    usual = logged(), logged(**BROKEN), logged(questions=None)
    assert list(map(read_for, usual)) == ["24"] * 3
    assert read_for(logged(questions=None, **BROKEN)) == read_for(logged(series="1")) == "124"


@pytest.mark.parametrize(("marks", "is_v1"), [("CI", False), ("CCI", True)])
def test_a_new_reading_never_shares_the_evaluator_of_the_one_that_it_corrects(world, marks, is_v1):
    record_in_lists(world, logged(format="junit"))
    assert record(world, logged(marks, format="junit")).evaluator.is_v1 == is_v1


def test_only_a_run_that_broke_off_before_its_questions_takes_the_last_ones(world):
    record(world, logged())
    runs = {"questions": None}, {"questions": hashed(1), **BROKEN}, {"questions": None, **BROKEN}
    found = [record(world, apart(str(n), **each)).evaluator for n, each in enumerate(runs)]
    assert [each.questions for each in found] == [None, hashed(1), hashed(1)]


def test_a_manifest_that_was_given_is_not_swapped_for_one_like_it(world):
    record(world, logged())
    given = manifest_for(logged(), "bot", "1", later(BEGAN, -1))
    assert record(world, apart("next"), manifest=given).manifest == given
