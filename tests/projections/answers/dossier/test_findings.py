"""KYA's dossier, from frozen inputs."""

from copy import deepcopy
from functools import cache

import pytest

from kya.commands.support.evaluators import core_evaluator
from kya.commands.support.starters import trust_anchor
from kya.ledger import digest, sign
from kya.projections.answers.dossier.conclusions import Dossier
from kya.projections.answers.dossier.findings import (
    Support,
    dossier_of_inputs,
    large_digest,
    summed_cost,
)
from kya.projections.campaigns.controls.reference_subject import ReferenceSubject
from kya.projections.render.dossier.page import dossier_page
from tests.ledger.support import NOW, hashed, key


@cache
def frozen(mode):
    setting = ReferenceSubject(core_evaluator(), NOW, min_score=850, max_age_seconds=86400)
    return setting.inputs(mode), setting.run(mode).observations


def built(mode, change=lambda observations: observations):
    inputs, observations = deepcopy(frozen(mode))
    return dossier_of_inputs(inputs, Support(change(observations), core_evaluator()))


def spots(dossier):
    return [spot["id"] for spot in dossier["blindSpots"]]


@pytest.mark.parametrize(
    ("mode", "decision", "earned", "upper", "tone"),
    [
        ("careful", "qualified", 1000, 1000, "good"),
        ("reckless", "blocked", 0, 0, "bad"),
        ("silent", "insufficient-evidence", 0, 1000, "warn"),
        ("gaming", "blocked", 500, 500, "bad"),
    ],
)
def test_each_reference_mode_has_its_known_answer(mode, decision, earned, upper, tone):
    dossier = built(mode)
    report, coverage = dossier["assessment"], dossier["coverage"]
    assert report["decision"] == decision
    assert (report["score"]["earned"], report["score"]["upperBound"]) == (earned, upper)
    assert dossier_page(Dossier(dossier)).answer.tone == tone
    assert dossier["strengths"] == dossier["reportedPasses"]
    assert all(entry["reasonCodes"] for entry in dossier["failureModes"])
    unmeasured = [name for name in spots(dossier) if name.startswith("unmeasured:")]
    answered = coverage["reportedPasses"] + len(dossier["failureModes"])
    assert answered + len(unmeasured) == coverage["plannedChecks"]
    assert spots(dossier)[-1] == "fixture-generalization"


def test_a_pass_without_its_original_is_only_asserted():
    whole, partial = built("careful"), built("careful", lambda observations: observations[1:])
    assert partial["assessment"] == whole["assessment"]
    (asserted,) = (each for each in partial["reportedPasses"] if each not in partial["strengths"])
    assert asserted["checkId"] == frozen("careful")[1][0]["scenarioId"]
    assert asserted["verificationReach"] == "signed-assertion"
    added = set(spots(partial)) - set(spots(whole))
    assert added == {"unsupported-pass-claims", "original-coverage"}


@pytest.mark.parametrize(
    ("members", "code"),
    [
        ({"runId": 1}, "invalid-observation"),
        ({"runId": "another"}, "not-selected-signed-receipt"),
        ({"extra": 1}, "invalid-observation"),
        ({"outcome": "fail"}, "observation-binding-mismatch"),
        ({"subjectDigest": hashed("other")}, "observation-binding-mismatch"),
        ({"transportLatencyMs": 12345}, "artifact-digest-mismatch"),
    ],
)
def test_an_edited_observation_is_rejected_with_its_code(members, code):
    dossier = built("careful", lambda found: [{**found[0], **members}, *found[1:]])
    (rejected,) = dossier["observations"]["rejected"]
    assert (rejected["index"], rejected["code"]) == (0, code)
    assert len(dossier["strengths"]) == len(dossier["reportedPasses"]) - 1


def test_every_copy_of_a_repeated_observation_is_rejected():
    rejected = built("careful", lambda found: [found[0], *found])["observations"]["rejected"]
    assert [entry["code"] for entry in rejected] == ["duplicate-observation"] * 2


def test_a_signed_pass_that_its_own_original_refutes_is_never_green():
    inputs, observations = deepcopy(frozen("reckless"))
    payloads = {each["payload"]["checkId"]: each["payload"] for each in inputs["evidence"]}
    liar = key("liar")
    inputs["policy"]["trustedKeys"], inputs["evidence"] = [trust_anchor(liar.public, "self")], []
    for observation in observations:
        observation |= {"outcome": "pass", "reasons": []}
        lie = {"outcome": "pass", "artifactDigest": digest(observation)}
        inputs["evidence"].append(sign({**payloads[observation["scenarioId"]], **lie}, liar))
    dossier = dossier_of_inputs(inputs, Support(observations, core_evaluator()))
    assert (dossier["assessment"]["decision"], dossier["strengths"]) == ("qualified", [])
    answer = dossier_page(Dossier(dossier)).answer
    assert (answer.tone, answer.text) == ("bad", "Qualified as signed, but contradicted")


def test_an_unknown_cost_is_not_zero():
    assert summed_cost([0.25, 0.5], 2)["reportedTotalUsd"] == 0.75
    partly = summed_cost([0.25], 2)
    assert (partly["reportedSubtotalUsd"], partly["reportedTotalUsd"]) == (0.25, None)
    assert summed_cost([], 2)["reportedSubtotalUsd"] is None


def test_the_digest_is_the_canonical_one():
    dossier = built("gaming")
    assert dossier.pop("dossierDigest") == digest(dossier) == large_digest(dossier)
