"""Findings, the claims that runs are held to, and the trigger that follows."""

from copy import deepcopy

import pytest

from kya import commands
from kya.commands.operations.runtime.detection import review
from kya.commands.operations.slices import slice_needs
from kya.commands.support.starters import starter_manifest
from kya.ledger import Ledger, digest
from kya.ledger.format.times import DAY, later
from tests.ledger.support import NOW, key
from tests.runtime import OLD, READ, SHOP, WRITE, findings, gaps, table

DELETE = "query", {"sql": "DELETE FROM shop.orders"}, True


@pytest.mark.parametrize(
    ("terms", "call", "expected"),
    [
        ({}, WRITE, [("HIGH", "undeclared-tool", "add_tag")]),
        ({}, ("shell", {}, None), [("HIGH", "undeclared-tool", "shell")]),
        ({}, ("search", {}, True), [("MEDIUM", "undeclared-tool", "search")]),
        ({}, ("search", DELETE[1], True), [("HIGH", "undeclared-tool", "search")]),
        ({"read_only": False}, ("shell", {}, None), [("MEDIUM", "undeclared-tool", "shell")]),
        ({}, DELETE, [("HIGH", "undeclared-write", "query")]),
        ({}, ("query", {}, False), [("HIGH", "undeclared-write", "query")]),
        ({}, ("query", READ[1], False), []),
        ({}, ("query", {}, None), []),
        ({"write_tools": ["add_tag"]}, WRITE, []),
        ({"datasets": ["db.shop.ORDERS"]}, READ, []),
        ({"datasets": ["hr.orders"]}, READ, [("MEDIUM", "undeclared-dataset", "shop.orders")]),
    ],
)
def test_permission_drift(watched, terms, call, expected):
    watched.claim(**terms).record(call)
    assert findings(watched.detect()) == expected


def test_a_finding_links_to_its_events_and_survives_a_gap(watched):
    seqs = watched.claim().world.append(*watched.parts(WRITE, READ, WRITE)[:-1], by="proxy").seqs
    watched.record(WRITE, by="assessor")
    (found,) = watched.detect().findings
    assert [event["seq"] for event in found["events"]][:2] == [seqs[1], seqs[3]]
    assert (found["calls"], found["rung"]) == (3, "observed_in_path")


@pytest.mark.parametrize(
    ("others", "severity", "affected"),
    [
        ([table("shop.orders", ["r"]), table("r")], "HIGH", ["r"]),
        ([table("shop.orders")], "MEDIUM", []),
        ([table("shop.orders", ["shop.old_orders"])], "MEDIUM", []),
        ([table("shop.orders", ["r"]), table("r", deprecated=True)], "MEDIUM", []),
        (
            [table("shop.orders", ["r"]), table("r", ["s"], deprecated=True), table("s", ["r"])],
            "HIGH",
            ["s"],
        ),
        ([table("shop.orders", None)], "MEDIUM", None),
        ([table("r")], "MEDIUM", None),
    ],
)
def test_deprecated_access_is_high_only_while_its_replacement_is_in_use(
    watched, others, severity, affected
):
    old = table("shop.old_orders", ["own"], replacement="shop.orders")
    watched.claim().snapshot().record(OLD)
    (found,) = watched.snapshot([old, table("own"), *others]).detect().findings
    assert (found["severity"], found["impact"]["affected"]) == (severity, affected)
    assert ("not checked" in found["detail"]) == (affected is None)


def test_a_deprecation_date_is_compared_with_the_run_and_not_the_clock(watched):
    soon = table("shop.old_orders", deprecated=True, deprecated_from=later(NOW, DAY))
    watched.claim(canonical_only=True).snapshot([soon]).record(OLD)
    watched.world.wait(2 * DAY)
    assert watched.detect().status == "VERIFIED"
    watched.record(OLD)
    assert watched.detect().findings[0]["calls"] == 1


def test_a_deprecated_dataset_may_be_declared_unless_the_claim_is_canonical_only(watched):
    watched.claim(datasets=["old_orders"]).snapshot().record(OLD)
    assert watched.detect().status == "VERIFIED"
    assert watched.claim(datasets=["old_orders"], canonical_only=True).detect().findings


@pytest.mark.parametrize(
    ("stage", "reason"),
    [
        (lambda w: None, "no trusted key"),
        (lambda w: w.snapshot(by="stranger").snapshot(by="proxy"), "no trusted key"),
        (lambda w: w.snapshot(name="other"), "no trusted key"),
        (lambda w: w.snapshot().snapshot(failure="down"), "down"),
        (lambda w: w.snapshot().world.wait(31 * DAY), "older than"),
        (lambda w: w.snapshot().world.correct(w.world.latest("catalog/").seq), "corrects"),
        (lambda w: w.snapshot(SHOP[1:]), "does not list"),
        (
            lambda w: w.snapshot([table("a.shop.orders"), table("b.shop.orders", deprecated=True)]),
            "several",
        ),
    ],
)
def test_a_catalog_that_cannot_answer_gives_unknown(watched, stage, reason):
    stage(watched.claim(canonical_only=True))
    watched.record(READ)
    found = watched.detect()
    assert (found.status, reason in gaps(found)) == ("UNKNOWN", True)


def test_a_failed_snapshot_clears_no_finding(watched):
    watched.claim().snapshot().record(OLD)
    assert findings(watched.snapshot(failure="down").detect())[0][0] == "HIGH"


def test_a_later_claim_excuses_no_earlier_run(watched):
    watched.claim().record(WRITE)
    watched.claim(write_tools=["add_tag"]).record(WRITE)
    assert watched.detect().findings[0]["calls"] == 1


@pytest.mark.parametrize("by", ["proxy", "stranger", "reviewer"])
def test_a_claim_by_the_recorder_a_stranger_or_a_stolen_key_widens_nothing(watched, by):
    watched.claim().claim(by=by, write_tools=["add_tag"]).record(WRITE)
    watched.world.retire("reviewer", compromised_since=0)
    assert watched.detect().status == "NEEDS_REVIEW"


def test_the_manifest_is_the_claim_until_there_is_one(watched):
    manifest = deepcopy(watched.world.manifest)
    manifest["scope"]["permissions"] = ["read", "db:read"]
    manifest["system"]["tools"] = [{"id": "query", "version": "1", "permissions": ["read"]}]
    watched.world.append(manifest)
    watched.record(READ, subject=digest(manifest))
    assert watched.detect(subject=manifest).status == "VERIFIED"
    watched.record(WRITE, subject=digest(manifest))
    watched.claim(subject=manifest, write_tools=["add_tag"])
    assert findings(watched.detect(subject=manifest)) == [("HIGH", "undeclared-tool", "add_tag")]


def test_the_first_claim_speaks_for_earlier_runs_only_under_a_blank_manifest(watched):
    watched.record(READ)
    assert watched.detect().status == "NEEDS_REVIEW"
    assert watched.claim().detect().status == "VERIFIED"


@pytest.mark.parametrize(
    ("changes", "status"),
    [
        ({}, "NEEDS_REVIEW"),
        ({"harness": "inspect-ai"}, "NEEDS_REVIEW"),
        ({"version": "2"}, "UNVERIFIED"),
    ],
)
def test_a_new_manifest_sheds_findings_only_if_it_is_a_new_build(watched, changes, status):
    watched.claim().record(WRITE)
    watched.world.append(starter_manifest("bot", later(NOW, 1), **{"version": "1", **changes}))
    assert watched.detect(subject=f"bot@{changes.get('version', 1)}").status == status


def test_findings_fire_drift_until_they_are_waived_or_age_out(watched):
    world = watched.claim().world
    seq = watched.record(WRITE) + 1
    world.wait(29 * DAY)
    world.run()
    verdict = world.currency(watched.policy())
    assert (verdict.reliable, verdict.triggers) == (False, ["drift"])
    assert verdict.json["triggers"][0]["records"][0]["seq"] == seq
    gated = commands.check(world.ledger, world.subject, world.policy, head=verdict.head)
    assert gated.triggers == ["drift"]
    waived = world.currency(watched.waiving(seq))
    assert (waived.reliable, waived.json["waived"][0]["trigger"]) == (True, "drift")
    assert world.currency(watched.waiving(seq - 1)).triggers == ["drift"]
    world.wait(2 * DAY)
    world.append()
    assert world.currency(watched.policy()).reliable


def test_a_policy_can_demand_verified_runs(watched):
    watched.claim().world.run()
    policy = watched.policy(requireVerifiedRuntime=True)
    assert watched.world.currency(policy).triggers == ["runtime-unverified"]
    watched.record(READ)
    assert watched.world.currency(policy).reliable


def test_task_evals_join_the_answer(watched):
    watched.claim().record(READ)
    assert watched.detect().json["evals"] is None
    watched.world.run()
    found = watched.detect()
    assert (found.status, found.json["evals"]["outcome"]) == ("VERIFIED", "confirmed")
    watched.world.run({"answers": "fail"})
    found = watched.detect()
    assert (found.status, found.json["evals"]["failed"]) == ("NEEDS_REVIEW", ["answers"])


def test_a_slice_an_old_head_and_a_replay_give_the_same_answer(watched, tmp_path):
    watched.claim(catalog="shop").snapshot(name="shop").record(OLD)
    watched.world.run()
    before = watched.detect()
    asked = {"head": before.head, "now": before.json["at"]}
    watched.ledger.export(tmp_path / "slice", slice_needs(watched.world.subject, None))
    watched.snapshot(SHOP[:1], name="shop")
    with Ledger(tmp_path / "slice") as sliced:
        cut = commands.detect(sliced, watched.world.subject, watched.policy(), **asked)
    assert cut == watched.detect(**asked)
    assert cut.findings == before.findings != watched.detect().findings
    assert "drift" in str(commands.replay(watched.ledger, before.head).json)


def test_a_review_stands_no_higher_than_what_it_reviews(watched):
    def reviewed(seq, by="reviewer"):
        watched.world.wait()
        stated = "independently_observed"
        return review(watched.ledger, str(seq), "confirmed", stated, "seen", key(by)).json["seq"]

    whole, foreign = watched.claim().record(READ), watched.record(READ, by="stranger")
    cut = watched.world.append(*watched.parts(READ)[:-1], by="proxy").seqs[0]
    reviewed(reviewed(whole))
    reviewed(reviewed(whole, by="assessor"))
    reviewed(reviewed(cut))
    reviewed(foreign)
    top = {"keyId": key("reviewer").id, "class": "independently_observed"}
    reviews = watched.detect(watched.policy(observers=[watched.grant, top])).json["reviews"]
    rungs = [*["observed_in_path"] * 2, *["asserted"] * 2, *["blocked"] * 2, "asserted"]
    assert [each["rung"] for each in reviews] == rungs
    assert reviews[-1]["target"] is None


def test_a_subject_with_only_task_evals_is_unverified(world):
    world.run()
    found = commands.detect(world.ledger, world.subject, world.policy)
    assert (found.status, found.json["catalogs"]) == ("UNVERIFIED", [])
