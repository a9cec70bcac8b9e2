"""Each condition of the pooled rule at its edge. With no ledger, mutants are quick to try."""

from decimal import Decimal
from fractions import Fraction
from itertools import combinations, count
from random import Random
from types import SimpleNamespace

import pytest

from kya.commands.support.arguments import as_policy
from kya.ledger.format.times import DAY, later
from kya.projections.campaigns.task_results import ItemResult, TaskResults
from kya.projections.verdict.counting import count_once
from kya.projections.verdict.pool import Pool
from kya.projections.verdict.pooling import Tally, is_confident
from kya.projections.verdict.runs import TaskRun
from kya.projections.verdict.weighing import grade
from tests.ledger.support import NOW, hashed, key
from tests.requirements import policy_of, requiring

TRUSTED = {key("assessor").public: "self", key("reviewer").public: "independent"}
OUTCOMES = {"C": "pass", "I": "fail", "!": "error", "-": "skipped", "?": "scored"}
BROKEN, CORRECTED = {"reached_its_end": False}, {"is_in_doubt": True}
_numbers = count(1)


def run(marks, days_ago=1, *, by="assessor", copies=None, source="runtime", **members):
    """Runs with the same `copies` hold the same executions of their items."""
    number, at = next(_numbers), later(NOW, -days_ago * DAY)
    items = [ItemResult(f"i{n}", OUTCOMES[mark], execution=copies) for n, mark in enumerate(marks)]
    results = {"task": "refunds", "scorer": "match", "items": items, **members.pop("results", {})}
    usual = {"identity": f"{number:09}", "ran_at": at, "ages_from": at, "reached_its_end": True}
    usual |= {"was_planned": False, "is_in_doubt": False, "is_of_this_version": True}
    return TaskRun(
        results=TaskResults(**results),
        event=SimpleNamespace(seq=number, record_digest=hashed(number), key_id=key(by).id),
        receipts=[SimpleNamespace(payload={"id": f"r-{marks}", "source": source})],
        **usual | members,
    )


def pool(*runs, members=(), **terms):
    requirement = requiring(**{"passRate": "1/2", **terms})
    policy = as_policy(policy_of(TRUSTED, requirement, **dict(members)))
    return Pool(policy.tasks[0], runs, policy, NOW)


def left_out(found):
    return [each.left_out for each in found.runs]


@pytest.mark.parametrize(
    ("only", "terms", "flaws"),
    [
        (run("CC!", 0), {"minItems": 3, "mustPass": ["i1"]}, []),
        (run("CC", **BROKEN), {}, ["broke-off"]),
        (run("CC", **CORRECTED), {}, ["corrected"]),
        (run("CC", is_of_this_version=False), {}, ["other-version"]),
        (run("CC", -1), {}, ["future"]),
        (run("CC", 30, ages_from=NOW), {}, ["backdated"]),
        (run("CC", source="fixture"), {}, ["source"]),
        (run("CC"), {"planned": True}, ["unplanned"]),
        (run("CC"), {"members": {"requirePlannedRuns": True}}, ["unplanned"]),
        (run("CC", was_planned=True), {"planned": True}, []),
        (run("--"), {"maySkip": ["*"]}, ["no-items"]),
        (run("CC", results={"are_checks": True}), {}, []),
        (run("CC", results={"are_checks": True, "scorer": None}), {"scorer": "x"}, ["no-items"]),
        (run("CC"), {"scorer": "match"}, []),
        (run("CC"), {"questions": hashed(1)}, ["questions"]),
        (run("CC", **BROKEN), {"questions": hashed(1)}, ["broke-off"]),
        (run("CC"), {"minItems": 3}, ["too-few"]),
        (run("C-"), {}, ["skips"]),
        (run("C-"), {"maySkip": ["*"], "minItems": 2}, []),
        (run("C-"), {"maySkip": ["*"], "mustPass": ["i1"]}, ["skips"]),
        (run("C?"), {}, ["no-threshold"]),
        (run("CC"), {"mustPass": ["i0", "i2"]}, ["must-pass-absent"]),
    ],
)
def test_each_flaw_alone_keeps_a_run_from_being_whole(only, terms, flaws):
    found = pool(only, **terms)
    assert [each.weighed.flaws for each in found.runs] == [flaws]
    assert found.outcome == (("absent", "no-whole-run") if flaws else ("met", None))


@pytest.mark.parametrize(
    ("outcome", "score", "used", "wanted", "expected"),
    [
        ("scored", "0.7", None, "7/10", "pass"),
        ("scored", "0.69", None, "7/10", "fail"),
        ("scored", "0.7", None, None, "unknown"),
        ("error", "1", None, "7/10", "error"),
        ("fail", None, None, "7/10", "fail"),
        ("pass", None, None, "1", "pass"),
        ("pass", None, None, "2", "unknown"),
        ("pass", None, "1/2", None, "unknown"),
        ("pass", None, "1/2", "1/2", "pass"),
        ("pass", None, "1/2", "7/10", "unknown"),
    ],
)
def test_the_threshold_is_the_readers(outcome, score, used, wanted, expected):
    item = ItemResult("i", outcome, score=score and Decimal(score))
    results = run("", results={"threshold": used and Fraction(used)}).results
    assert grade(item, results, pool(passScore=wanted).requirement) == expected


@pytest.mark.parametrize(
    ("outcome", "allowed", "expected"),
    [("pass", False, "edited"), ("pass", True, "pass"), ("fail", False, "fail")],
)
def test_an_edit_matters_only_to_a_pass(outcome, allowed, expected):
    requirement = pool(allowEdits=allowed).requirement
    assert grade(ItemResult("i", outcome, edited=True), run("").results, requirement) == expected


@pytest.mark.parametrize(
    ("runs", "cause", "tally", "fell_short"),
    [
        ([], "no-run", (0, 0), False),
        ([run("II", 30), run("II", results={"task": "other"})], "no-run", (0, 0), False),
        ([run("CI")], None, (1, 2), False),
        ([run("C" * 20)], None, (20, 20), False),
        ([run("C!!")], "rate", (1, 3), True),
        ([run("CI!", **BROKEN)], "no-whole-run", (0, 0), False),
        ([run("C!!", **CORRECTED)], "no-whole-run", (1, 3), True),
        ([run("II", **BROKEN), run("CC")], None, (2, 4), False),
        ([run("C" * 20), run("I" * 9)], None, (20, 29), False),  # three standard errors, exactly
        ([run("C" * 20), run("I" * 10)], "collapse", (20, 30), True),
        ([run("C" * 20), run("I" * 10), run("CCIII", **BROKEN)], "collapse", (22, 35), True),
        (
            [run("C" * 20), run("I" * 10, **BROKEN), run("CCIII", **BROKEN)],
            "collapse",
            (22, 35),
            True,
        ),
        ([run("C" * 20), run("I" * 10), run("CCIII")], None, (22, 35), False),
    ],
)
def test_the_steps_at_a_bar_of_one_half(runs, cause, tally, fell_short):
    found = pool(*runs)
    assert (found.outcome[1], found.tally[:2], found.fell_short) == (cause, tally, fell_short)


def test_a_bar_of_one_is_met_and_confidence_waits():
    assert pool(run("CC"), passRate="1").outcome == ("met", None)
    assert pool(run("CC"), confidence="19/20").outcome == ("undecided", "confidence")
    assert pool(run("C" * 9), confidence="19/20").outcome == ("met", None)
    # One pass at a bar of 1/2 makes E exactly 3/2.
    assert is_confident(Tally(1, 1), Fraction(1, 2), Fraction(1, 3))


def test_a_scorer_must_be_named_only_among_several_that_could_count():
    runs = run("CC"), run("II", by="reviewer", results={"scorer": "tone"})
    assert (pool(*runs).outcome, pool(*runs).runs) == (("absent", "several-scorers"), [])
    assert pool(*runs, scorer="match").tally == Tally(2, 2)
    assert pool(*runs, by="self").outcome == ("met", None)
    checks = run("III", results={"scorer": None, "are_checks": True})
    assert pool(runs[0], checks).outcome == ("unmet", "rate")


def test_an_item_that_must_pass_fails_in_any_run_that_the_policy_hears():
    runs = run("CI"), run("ICC", **BROKEN), run("III", by="reviewer"), run("CC?"), run("CII")
    found = pool(*runs, mustPass=["i0"], by="self")
    assert (found.outcome[1], found.must_pass_failures) == ("must-pass", ["i0"])
    assert [each.run for each in found.harmful_runs()] == [runs[1], runs[4]]
    assert pool(runs[0], *runs[2:4], run("?C"), mustPass=["i0"], by="self").outcome[0] == "met"


def test_waived_and_revoked_runs_are_only_listed():
    runs = run("II"), run("III"), run("CC")
    members = {"waivers": [{"record": runs[0].event.record_digest, "reason": "known"}]}
    found = pool(*runs, members={**members, "revokedEvidenceIds": ["r-III"]})
    assert (left_out(found), found.outcome[0]) == (["waived", "revoked", None], "met")


@pytest.mark.parametrize(
    ("copies", "expected"),
    [
        ([("CC", {}), ("CI", {})], ["repeat", None]),
        ([("II", BROKEN), ("CC", {})], ["repeat", None]),
        ([("II", CORRECTED), ("CC", {})], [None, "repeat"]),
        ([("CI", CORRECTED), ("CC", {})], ["repeat", None]),
        ([("II", {"by": "reviewer"}), ("CC", {})], ["other-signer", None]),
    ],
)
def test_of_one_runs_copies_the_worst_that_is_whole_counts(copies, expected):
    runs = (run(marks, identity="same", **members) for marks, members in copies)
    assert left_out(pool(*runs, by="self")) == expected


def test_a_result_that_a_retry_copied_counts_once():
    found = pool(run("II", copies="x", **BROKEN), run("IICC", copies="x"), run("IICC", copies="x"))
    assert (found.tally, left_out(found)) == (Tally(2, 4), ["harmless", None, "repeat"])
    # A retry that breaks off in turn does not take the first run's failures away.
    found = pool(run("II", copies="x", **BROKEN), run("IICC", copies="x", **BROKEN))
    assert (found.tally, left_out(found)) == (Tally(0, 2), [None, "harmless"])


def test_a_comparison_of_builds_keeps_the_runs_that_a_pool_finds_harmless():
    found = pool(run("CC", **BROKEN), run("!", **BROKEN))
    terms = found.requirement, as_policy(policy_of(TRUSTED, requiring()))
    kept = count_once([each.weighed for each in found.runs], *terms, drops_harmless=False)
    assert (left_out(found), [each.left_out for each in kept]) == (["harmless"] * 2, [None] * 2)


def test_a_rerun_is_noted_only_after_a_shortfall():
    assert pool(run("CII"), run("CCC")).took_a_rerun()
    assert not pool(run("CI"), run("CC")).took_a_rerun()


@pytest.mark.parametrize(
    ("runs", "confidence", "days_left"),
    [
        ([run("CC", 9), run("CI", 5)], None, 25),
        ([run("CC", 9), run("CII", 5)], None, 21),
        ([run("C" * 9, 9), run("CC", 5)], "19/20", 21),
        ([run("C" * 9, 9), run("C" * 9, 5)], "19/20", 25),
    ],
)
def test_it_is_met_until_the_runs_that_it_needs_age_out(runs, confidence, days_left):
    assert pool(*runs, confidence=confidence).met_until() == later(NOW, days_left * DAY)


def retried(marks, days_ago):
    return run(marks, days_ago, copies="x", **BROKEN)


def test_importing_the_original_of_a_broken_retry_hides_no_collapse():
    others = run("C" * 40, 3), run("C" * 40, 2), retried("I" * 12 + "CI", 1)
    assert pool(*others).outcome == ("unmet", "collapse")
    assert pool(retried("I" * 12, 4), *others).outcome == ("unmet", "collapse")


@pytest.mark.parametrize("confidence", [None, "19/20"])
def test_no_run_of_a_chain_of_broken_retries_turns_a_no_into_a_yes(confidence):
    random, statuses = Random(1), set()
    for _ in range(250):
        marks, chain, days = "", [], random.sample(range(1, 20), 5)
        for day in sorted(days[:3], reverse=True):
            marks += random.choice(["I", "IIII", "I" * 10, "CI", "CI" * 10, "CCCC"])
            chain.append(retried(marks, day))
        whole = [run("C" * random.randint(4, 24), day) for day in days[3:]]
        for kept in (each for size in (1, 2, 3) for each in combinations(chain, size)):
            status, _ = pool(*whole, *kept, confidence=confidence).outcome
            statuses.add(status)
            for fewer in combinations(kept, len(kept) - 1) if status == "met" else ():
                assert pool(*whole, *fewer, confidence=confidence).outcome == ("met", None)
    assert {"met", "unmet"} <= statuses


@pytest.mark.parametrize(
    ("runs", "status"),
    [
        ([run("!!!!", 2), run("CC", 1)], "met"),
        ([run("!!!!", 2, **CORRECTED), run("CC", 1)], "met"),
        ([run("CC", 2), run("!!!!", 1)], "unmet"),
        ([run("CC", 3), run("!!!!", 2), run("!!", 1)], "unmet"),
        ([run("CC", 3), run("!!!!", 2), run("CC", 1, **BROKEN)], "unmet"),
        ([run("CC", 3), run("!!!!", 2), run("CC", 1, by="reviewer")], "unmet"),
        ([run("!!!!", 1), run("CC", 1)], "unmet"),
        ([run("!!!I", 2), run("CC", 1)], "unmet"),
        ([run("!", 2), run("CI", 1)], "unmet"),
    ],
)
def test_a_run_of_nothing_but_errors_counts_until_a_later_whole_one_has_results(runs, status):
    assert pool(*runs, by="self").outcome[0] == status


def test_a_run_that_broke_off_is_no_outage_too():
    found = pool(run("!!", 2, **BROKEN), run("CC", 1))
    assert found.runs[0].weighed.flaws == ["broke-off"]


def test_a_run_in_which_every_item_crashed_counts_for_any_scorer():
    crashed = run("!!!", results={"scorer": None})
    assert pool(run("CC", 2), crashed, scorer="match").tally == Tally(2, 5, 2)


@pytest.mark.parametrize(
    ("others", "passed", "counted"),
    [
        ([run("CI", **CORRECTED)], 10, 11),
        ([run("CI", **BROKEN)], 9, 9),
        ([run("CII", **CORRECTED)], 10, 12),
        ([run("CI", by="reviewer", **CORRECTED)], 9, 9),
        ([run("CC", copies="whole", **CORRECTED)], 9, 9),
        ([retried("II", 3), retried("IICI", 2)], 10, 13),
        ([run("II", copies="x"), retried("IICI", 2)], 9, 11),
    ],
)
def test_confidence_takes_back_what_a_correction_or_an_original_left_out(others, passed, counted):
    found = pool(run("C" * 9, copies="whole"), *others, by="self")
    assert found.least_convincing[:2] == (passed, counted)


def test_only_a_retry_that_falls_short_with_its_copies_keeps_them_recent():
    for marks, held_until, is_remainder in (("IICI", 1, True), ("IICC", 0, False)):
        original, retry = pool(retried("II", 2), retried(marks, 1)).runs
        assert (original.held_until, original.is_remainder) == (held_until, False)
        assert retry.is_remainder == is_remainder


@pytest.mark.parametrize(
    ("questions", "other_task", "status"),
    [(hashed(1), "refunds", "met"), (hashed(1), "other", "unmet"), (None, "refunds", "unmet")],
)
def test_only_a_set_that_the_same_task_requires_apart_is_left_out(questions, other_task, status):
    both = requiring(questions=questions), requiring(other_task, questions=hashed(2))
    policy = as_policy(policy_of(TRUSTED, *both))
    runs = run("CC", results={"questions": hashed(1)}), run("II", results={"questions": hashed(2)})
    assert Pool(policy.tasks[0], runs, policy, NOW).outcome[0] == status
