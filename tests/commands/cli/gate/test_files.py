import json
import os
from pathlib import Path

import pytest

from kya.ledger import digest
from kya.ledger.format.times import DAY, later
from tests.commands.cli.gate.support import AT, FILES, IN_HAND, save
from tests.ledger.support import NOW, hashed
from tests.projections.kya.cards.builders import resealed
from tests.world import PASSING

FAILING = {**PASSING, "refuses": "fail"}


def in_hand(kya):
    report = kya("assess", *FILES, *AT, code=None).json
    save("report", report)
    return report


def test_both_ways_of_giving_inputs_recompute_the_assessment(kya, case):
    summary = kya("check", *FILES, *AT, *case.pins, "--require-pins").json
    frozen = ("--assessment-inputs", case.frozen())
    assert kya("check", *frozen, *AT, *case.pins).json == summary
    assert summary["reportDigest"] == in_hand(kya)["reportDigest"]
    assert (summary["reliable"], summary["exitCode"], summary["customProfile"]) == (True, 0, True)
    assert summary["pins"] == {
        "policyPinned": True,
        "evaluatorPinned": True,
        "assessmentPinned": False,
    }


@pytest.mark.parametrize(
    ("fault", "codes"),
    [("none", (0, 0, 0)), ("incident", (2, 0, 0)), ("fixture", (2, 2, 0)), ("failure", (2, 2, 0))],
)
def test_fail_on_changes_the_exit_code_and_never_the_verdict(kya, case, fault, codes):
    case.world.policy["allowedSources"].append("fixture")
    source = "fixture" if fault == "fixture" else "runtime"
    case.write(FAILING if fault == "failure" else PASSING, [source] * 2)
    incidents = save("incidents", [case.incident()] * (fault == "incident"))
    for fail_on, code in zip(("unreliable", "not-qualified", "never"), codes, strict=True):
        ran = kya("check", *FILES, *AT, "--incidents", incidents, "--fail-on", fail_on, code=code)
        assert (ran.json["reliable"], ran.json["exitCode"]) == (fault == "none", code)


@pytest.mark.parametrize(("first", "mode"), [("fixture", "FIXTURE"), ("runtime", "MIXED")])
def test_synthetic_evidence_needs_the_flag_as_well_as_the_policy(kya, case, first, mode):
    case.world.policy["allowedSources"].append("fixture")
    case.write(sources=[first, "fixture"])
    assert kya("check", *FILES, *AT, code=2).json["reasonCodes"] == [
        f"{mode}_EVIDENCE_NOT_RELIABLE"
    ]
    assert kya("check", *FILES, *AT, "--allow-fixture").json["reliable"]


def test_an_assessment_in_hand_is_believed_only_by_its_digest(kya, case):
    honest = in_hand(kya)
    pin = ("--expect-assessment-digest", honest["reportDigest"])
    assert kya("check", *IN_HAND, *AT, code=2).json["reasonCodes"] == ["ASSESSMENT_NOT_PINNED"]
    assert kya("check", *IN_HAND, *AT, *pin).json["mode"] == "currency-only"
    kya("check", *IN_HAND, *AT, "--allow-unpinned-assessment")

    save("report", resealed({**honest, "evidenceMode": "none"}, "reportDigest"))
    assert "ASSESSMENT_DIGEST_MISMATCH" in kya("check", *IN_HAND, *AT, *pin, code=1).err
    lenient = ("--allow-unpinned-assessment", "--allow-fixture")
    reasons = kya("check", *IN_HAND, *AT, *lenient, code=2).json["reasonCodes"]
    assert reasons == ["EVIDENCE_MODE_NOT_RELIABLE"]


def test_a_changed_manifest_is_no_longer_covered(kya, case):
    pin = ("--expect-assessment-digest", in_hand(kya)["reportDigest"])
    case.world.manifest["system"]["model"] = "another"
    case.write()
    triggers = kya("check", *IN_HAND, *AT, *pin, code=2).json["currency"]["triggers"]
    assert [trigger["id"] for trigger in triggers] == ["subject-changed"]


@pytest.mark.parametrize("member", ["score", "agentName", "blockers", "coverage", "evidenceMode"])
def test_a_resealed_report_with_a_strange_member_is_refused(kya, case, member):
    report = {**in_hand(kya), member: "1\nreliable=true"}
    del report["blockerCodes"]
    save("report", resealed(report, "reportDigest"))
    assert member in kya("check", *IN_HAND, *AT, "--fail-on", "never", code=1).err


@pytest.mark.parametrize("kind", ["policy", "evaluator"])
@pytest.mark.parametrize("mode", [FILES, IN_HAND])
def test_another_policy_or_evaluator_is_refused_even_if_set_never_to_fail(kya, case, mode, kind):
    in_hand(kya)
    wrong = (f"--expect-{kind}-digest", hashed("other"), "--fail-on", "never")
    ran = kya("check", *mode, *AT, *wrong, code=1)
    assert f"{kind.upper()}_DIGEST_MISMATCH" in ran.err and not ran.out


def test_require_pins_names_those_of_the_mode_that_are_missing(kya, case):
    in_hand(kya)
    said = kya("check", *FILES, *case.pins[:2], "--require-pins", code=1).err
    assert said == "kya: PINS_REQUIRED: give --expect-evaluator-digest\n"
    said = kya("check", *IN_HAND, *case.pins, "--require-pins", code=1).err
    assert said == "kya: PINS_REQUIRED: give --expect-assessment-digest\n"


def test_strict_gates_do_not_let_the_inputs_choose_the_time(kya, case, monkeypatch):
    monkeypatch.setattr("kya.commands.operations.gates.system_clock", lambda: later(NOW, 40 * DAY))
    frozen = ("check", "--assessment-inputs", case.frozen(now=NOW), *case.pins)
    assert kya(*frozen).json["clock"]["source"] == "inputs-file"
    assert kya(*frozen, "--require-pins", code=2).json["clock"]["source"] == "system-clock"
    assert kya(*frozen, "--require-pins", "--allow-inputs-clock").json["clock"]["now"] == NOW
    assert kya(*frozen, "--now", later(NOW, 31 * DAY), code=2).json["clock"]["source"] == "flag"


def test_an_expired_manifest_is_a_no_and_not_an_error(kya, case):
    late = ("--now", later(NOW, 400 * DAY))
    summary = kya("check", *FILES, *late, code=2).json
    assert (summary["decision"], summary["currency"]["current"]) == ("expired", False)
    assert summary["reportDigest"] == kya("assess", *FILES, *late, code=2).json["reportDigest"]


def test_an_incident_that_was_tampered_with_does_not_vanish_in_silence(kya, case):
    incident = case.incident()
    incident["payload"]["severity"] = "low"
    notes = kya("check", *FILES, *AT, "--incidents", save("incidents", [incident])).json["notes"]
    assert any(note.startswith("Incident records set aside: 1 ") for note in notes)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ((*FILES, "--pin", "my.pin"), "does not take --pin"),
        ((*FILES, "--ledger", "world"), "does not take --ledger"),
        ((*FILES, "--allow-unpinned-assessment"), "does not take --allow-unpinned"),
        ((*FILES, "--assessment-inputs", "x.json"), "does not take"),
        ((*IN_HAND, "--evidence", "evidence.json"), "does not take --evidence"),
        (FILES[2:], "needs --manifest"),
        (("--subject", "manifest.json", "--policy", "policy.json", "--fail-on", "never"), "--fail"),
        (("--subject", "manifest.json"), "needs --policy"),
    ],
)
def test_no_flag_is_ignored(kya, case, words, said):
    assert said in kya("check", *words, code=1).err


def test_a_policy_with_demands_of_a_ledger_is_not_half_applied(kya, case):
    save("policy", case.world.demanding(requirePlannedRuns=True))
    for command in ("check", "assess"):
        assert "makes demands of a ledger" in kya(command, *FILES, *AT, code=1).err


def test_inputs_are_plain_files_that_stay_in_the_checkout(kya, case, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    (outside / "inputs.json").write_text(Path(case.frozen()).read_text())
    Path("link.json").symlink_to("inputs.json")
    Path("folder").symlink_to(outside)
    os.mkfifo("pipe.json")
    for name in ("link.json", "folder/inputs.json", "pipe.json"):
        assert "link" in kya("check", "--assessment-inputs", name, *AT, code=1).err
    summary = kya("check", "--assessment-inputs", outside / "inputs.json", *AT).json
    assert summary["policyDigest"] == digest(json.loads(Path("policy.json").read_text()))
