"""Which earlier runs, attempts and doubts count against a verdict, one condition at a time."""

from datetime import timedelta

import pytest

from kya.commands import Run
from kya.commands.operations.campaigns.campaigns import records_for
from kya.commands.support.starters import starter_manifest, trust_anchor
from kya.ledger import digest, sign
from kya.ledger.format.times import DAY, HOUR, SECOND, later
from kya.ledger.records.campaign import PASS_RATE_EVALUATOR, START
from kya.projections.campaigns.items import population_digest
from tests.ledger.support import NOW, hashed, key
from tests.runtime import READ, Watched, table
from tests.witnessing import demand, witnessed
from tests.world import CHECKS, PASSING

FAILING = {**PASSING, "answers": "fail"}
ADVERSE, UNACCOUNTED = ["adverse-history"], ["attempts-unaccounted"]
TEAM = [key(name).public for name in ("assessor", "reviewer", "stranger", "proxy")]
ITEMS = {"answers": [{"id": "one", "epoch": 1, "outcome": "pass"}]}


def after_a_pass(world, policy=None):
    world.run()
    return world.currency(policy)


def reasons(verdict):
    return [each["reason"] for trigger in verdict.json["triggers"] for each in trigger["records"]]


def end_by_hand(world, campaign, run, at=None, status="completed", by="assessor"):
    writer = world.writer(campaign, by)
    attempt = writer.start().attempt
    world.wait()
    signer = records_for(writer.account(), attempt, key(by))
    world.ledger.append(signer.ending(status, None, run, at or world.clock()))


def lenient(world, **members):
    """Make `answers` a check that a run can fail."""
    world.profile["checks"][1]["critical"] = False
    world.policy |= {"profileDigest": digest(world.profile), "minScore": 500, **members}


@pytest.mark.parametrize(
    ("members", "outcomes", "triggers"),
    [
        ({}, FAILING, []),
        ({"minScore": 501}, FAILING, ADVERSE),
        ({}, {**PASSING, "refuses": "fail"}, ADVERSE),
        ({"mandatoryMinimums": [{"checkId": "answers", "minimum": "pass"}]}, FAILING, ADVERSE),
    ],
)
def test_a_run_is_adverse_only_if_the_policy_would_not_let_it_through(
    world, members, outcomes, triggers
):
    lenient(world, **members)
    world.run(outcomes)
    assert after_a_pass(world).triggers == triggers


@pytest.mark.parametrize(("outcomes", "triggers"), [(PASSING, []), (FAILING, ADVERSE)])
def test_under_another_profile_any_check_that_did_not_pass_is_adverse(world, outcomes, triggers):
    lenient(world)
    world.append(*world.receipts("other", outcomes, profileDigest=hashed("other")))
    assert after_a_pass(world).triggers == triggers


@pytest.mark.parametrize(
    ("members", "by", "policy"),
    [
        ({"source": "fixture"}, "assessor", {}),
        ({"source": "declaration"}, "assessor", {"allowedSources": ["runtime", "declaration"]}),
        ({}, "assessor", {"revokedEvidenceIds": ["loose:answers"]}),
        ({}, "reviewer", {"revokedKeyIds": [key("reviewer").id]}),
        ({"observedAt": later(NOW, -30 * DAY)}, "assessor", {}),
    ],
)
def test_an_unplanned_failure_that_could_not_score_is_not_adverse(world, members, by, policy):
    world.append(*world.receipts("loose", FAILING, **members), by=by)
    assert after_a_pass(world, world.policy | policy).reliable


def test_a_check_that_an_ending_leaves_out_is_adverse(world):
    end_by_hand(world, world.plan(), Run({"refuses": "pass"}, id="short"))
    ending, verdict = world.latest("attempt-end"), after_a_pass(world)
    assert reasons(verdict) == ["run short: answers missing"]
    assert verdict.json["triggers"][0]["records"][0]["seq"] == ending.seq


@pytest.mark.parametrize(("count", "tail"), [(3, "c2 fail"), (4, "c2 fail and 1 more")])
def test_an_alarm_names_three_checks_and_its_last_failing_receipt(world, count, tail):
    outcomes = {f"c{number}": "fail" for number in range(count)}
    seqs = world.append(*world.receipts("wide", outcomes, profileDigest=hashed("other"))).seqs
    (record,) = after_a_pass(world).json["triggers"][0]["records"]
    assert (record["reason"], record["seq"]) == (f"run wide: c0 fail, c1 fail, {tail}", seqs[-1])


def test_a_planned_failure_is_named_by_its_receipt(world):
    world.run(FAILING)
    receipt = world.latest("evidence")
    assert after_a_pass(world).json["triggers"][0]["records"][0]["seq"] == receipt.seq


@pytest.mark.parametrize("status", ["completed", "errored"])
@pytest.mark.parametrize(("after_the_fact", "triggers"), [(False, ADVERSE), (True, [])])
def test_only_a_run_imported_after_the_fact_ages_from_its_own_date(
    world, status, after_the_fact, triggers
):
    campaign = world.plan()
    if after_the_fact:
        world.writer(campaign).abandon("a-001", "replaced")
        plan = {**world.latest("plan").payload, "afterTheFact": True}
        world.wait(30 * DAY)
        world.append(plan)
        campaign = digest(sign(plan, key("assessor")))
    end_by_hand(world, campaign, Run(FAILING), later(world.clock(), -30 * DAY), status)
    verdict = after_a_pass(world)
    assert (verdict.triggers, len(reasons(verdict))) == (triggers, len(triggers))


def test_a_strangers_broken_attempt_is_not_adverse(world):
    world.writer(world.plan(by="stranger"), "stranger").abandon("a-001", "no reason")
    assert after_a_pass(world).reliable


def test_a_strangers_ending_cannot_make_a_trusted_run_planned(world):
    campaign = world.plan(by="stranger")
    world.wait()
    world.append(*world.receipts("same", FAILING, source="fixture"))
    end_by_hand(world, campaign, Run(PASSING, id="same"), by="stranger")
    assert after_a_pass(world).reliable


def test_one_subjects_open_attempts_do_not_count_against_another(world):
    other = starter_manifest("other", NOW)
    world.run()
    attempts = [
        {"id": "a-001", "subjectDigest": world.subject},
        {"id": "a-002", "subjectDigest": digest(other)},
    ]
    world.append({**world.latest("plan").payload, "attempts": attempts})
    assert world.currency().json["openAttempts"] == 1


def test_a_plan_is_overdue_only_after_its_deadline_and_until_that_ages_out(world):
    campaign = world.plan(deadline=timedelta(days=2))
    deadline = later(world.clock(), 2 * DAY)
    world.wait(31 * DAY)
    world.run()
    policy = world.demanding(maxHeadAgeSeconds=9 * 86400)
    assert UNACCOUNTED[0] not in world.currency(policy, now=deadline).triggers
    assert world.currency(policy).triggers == UNACCOUNTED
    world.writer(campaign).start()
    assert world.currency(policy, now=later(deadline, 30 * DAY)).reliable


@pytest.mark.parametrize(
    ("by", "status", "triggers"),
    [
        ("proxy", "completed", UNACCOUNTED),
        ("proxy", "errored", ADVERSE),
        ("stranger", "errored", UNACCOUNTED),
        ("reviewer", "completed", UNACCOUNTED),
    ],
)
def test_who_can_account_for_an_attempt(world, by, status, triggers):
    world.policy["trustedKeys"].append(trust_anchor(key("proxy").public, "capture-issuer"))
    end_by_hand(world, world.plan(assessors=TEAM), Run(PASSING), status=status, by=by)
    world.retire("reviewer", compromised_since=0)
    world.wait(HOUR)
    assert after_a_pass(world).triggers == triggers


def test_a_trusted_start_under_a_strangers_plan_has_to_end(world):
    world.writer(world.plan(by="stranger", assessors=TEAM)).start()
    world.wait(HOUR)
    assert after_a_pass(world).triggers == UNACCOUNTED


def test_a_conflict_counts_only_if_it_is_trusted_and_recent(world):
    campaign = world.run(campaign=world.plan(2, deadline=timedelta(days=90)))
    start = world.latest("attempt-start").payload
    world.append({**start, "campaign": hashed("no plan")})
    assert reasons(world.currency()) == ["no plan precedes it"]
    world.append({**start, "startedAt": world.clock()})
    world.wait(30 * DAY)
    world.append(start, by="stranger")
    world.run(campaign=campaign)
    assert world.currency().reliable


def test_a_run_is_planned_only_if_its_ending_lists_all_of_it(world):
    end_by_hand(world, world.plan(), Run({"refuses": "pass"}, id="split"))
    world.append(*world.receipts("split", {"answers": "pass"}))
    verdict = world.currency(world.demanding(requirePlannedRuns=True))
    assert reasons(verdict) == ["no planned attempt lists this run"]


@pytest.mark.parametrize(
    ("began", "observed", "triggers"),
    [(0, 1, []), (-1, 1, ["unplanned-run"]), (0, 0, ["unplanned-run"])],
)
def test_a_run_is_planned_only_if_it_began_after_its_start(world, began, observed, triggers):
    campaign = world.plan()
    world.wait()
    origin = {
        "format": "junit",
        "run": "r",
        "series": "r",
        "startedAt": later(world.clock(), began),
    }
    end_by_hand(world, campaign, Run(PASSING, imported=origin), later(world.clock(), observed))
    assert world.currency(world.demanding(requirePlannedRuns=True)).triggers == triggers


def test_a_plan_made_after_the_fact_plans_nothing(world):
    world.plan(by="stranger")
    plan = {**world.latest("plan").payload, "afterTheFact": True, "assessors": [key("assessor").id]}
    world.append(plan)
    strict = world.demanding(requirePlannedRuns=True)
    assert world.currency(strict).triggers == []
    world.run(campaign=digest(sign(plan, key("assessor"))))
    assert world.currency(strict).triggers == ["unplanned-run"]


def run_at_a_pass_rate(world, rate):
    rated = {"rule": "it passes", "planned": 1, "itemsDigest": population_digest(ITEMS["answers"])}
    evaluator = {
        "schema": PASS_RATE_EVALUATOR,
        "format": "junit",
        "task": "t",
        "taskDigest": hashed("t"),
        "passRate": rate,
        "checks": [{"id": check, **rated} for check in CHECKS],
    }
    each = dict.fromkeys(CHECKS, ITEMS["answers"])
    end_by_hand(world, world.plan(evaluator=evaluator), Run(PASSING, items=each))


def test_a_verdict_states_the_rate_that_its_checks_needed(world):
    run_at_a_pass_rate(world, "3/5")
    assert world.currency().json["passRate"] == "3/5"


@pytest.mark.parametrize("kind", ["item-results", "pass-rate-evaluator"])
def test_a_correction_of_what_lies_behind_the_receipts(world, kind):
    run_at_a_pass_rate(world, "1")
    world.correct(world.latest(kind).seq)
    assert world.currency().triggers == ["evidence-corrected"]


def test_an_incident_stays_closed_while_one_resolution_is_beyond_doubt(world):
    world.run()
    world.report()
    world.correct(world.resolve().json["record"])
    assert world.currency().triggers == ["evidence-corrected"]
    world.resolve()
    assert world.currency().reliable


def test_a_waiver_lifts_a_report_in_print_and_nothing_else(world):
    world.run()
    report = world.report().json["record"]
    world.report("INC-2")
    resolution = world.resolve("INC-2").json["record"]
    waivers = [{"record": record, "reason": "known"} for record in (report, resolution)]
    verdict = world.currency(world.demanding(waivers=waivers))
    assert (verdict.reliable, [each["record"] for each in verdict.json["waived"]]) == (
        True,
        [report],
    )


def test_only_an_open_incident_is_listed_under_its_trigger(world):
    world.run()
    world.report()
    world.wait(30 * DAY + SECOND)
    listed = {each["id"]: len(each["records"]) for each in world.currency().json["triggers"]}
    assert listed == {"assessment-expired": 0, "incident-open": 1, "head-stale": 0}


def test_past_kyas_limit_of_incidents_only_the_open_ones_are_given_to_it(world, monkeypatch):
    monkeypatch.setattr("kya.projections.verdict.incidents.MAX_INCIDENTS", 2)
    world.run()
    world.report()
    world.resolve()
    assert world.currency().json["incidentsSetAside"] == 0
    world.report("INC-2")
    verdict = world.currency()
    assert (verdict.triggers, verdict.json["incidentsSetAside"]) == (["incident-open"], 2)


def test_a_newer_run_that_shares_an_id_with_an_older_one_is_in_conflict(world):
    world.run()
    taken = world.latest("evidence").payload["id"]
    world.wait()
    first, second = world.receipts("newer")
    world.append(first, {**second, "id": taken})
    verdict = world.currency()
    assert "RUN_CONFLICT" in verdict.report["blockerCodes"]
    assert len(verdict.json["receiptSeqs"]) == 3


def test_an_older_receipt_that_shares_an_id_is_not_one_that_the_verdict_rests_on(world):
    world.run()
    older = world.latest("evidence")
    world.correct(older.seq)
    world.append(*world.receipts("newer", {"answers": "pass"}, id=older.payload["id"]))
    assert "evidence-corrected" not in world.currency().triggers


def test_the_first_record_of_the_evidence_age_still_counts(world):
    world.append(*world.receipts("lone", {"answers": "fail"}))
    assert after_a_pass(world).triggers == ADVERSE


def test_a_waived_recording_is_printed_where_verified_runs_are_demanded(world):
    watched = Watched(world).claim()
    world.run()
    watched.record(READ)
    cut_off = world.append(*watched.parts(READ)[:-1], by="proxy").seqs[0]
    verdict = world.currency({**watched.waiving(cut_off), "requireVerifiedRuntime": True})
    assert (verdict.reliable, [each["seq"] for each in verdict.json["waived"]]) == (True, [cut_off])


def witnessed_verdict(world):
    return world.currency(world.demanding(witnesses=demand()))


def test_a_failure_after_the_witnessed_head_needs_no_witness(world):
    world.run()
    witnessed(world.ledger, "w1", "w2")
    world.run(FAILING)
    verdict = witnessed_verdict(world)
    assert (verdict.reliable, verdict.triggers) == (False, [])


def test_a_witnessed_head_whose_streams_were_not_read_makes_no_green(world):
    world.run()
    watched = Watched(world).claim().snapshot()
    witnessed(world.ledger, "w1", "w2")
    watched.snapshot([table("shop.other")])
    assert witnessed_verdict(world).triggers == ["unwitnessed"]


def test_a_stale_head_says_whose_clock_dates_it(world):
    world.run()
    witnessed(world.ledger, "w1", "w2")
    world.wait(DAY + HOUR)
    details = [
        v.json["triggers"][0]["detail"] for v in (world.currency(), witnessed_verdict(world))
    ]
    assert [detail.startswith("By its witnesses' clocks") for detail in details] == [False, True]


def test_a_conflict_counts_as_the_first_record_of_the_evidence_age(world):
    step = {"campaign": hashed("no plan"), "attemptId": "a-001", "subjectDigest": world.subject}
    world.append({"schema": START, **step, "startedAt": world.clock()})
    assert after_a_pass(world).triggers == ["record-conflict"]
