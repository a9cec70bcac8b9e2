"""Logs, plans and policies that the first release has already seen."""

import pytest

from tests.commands.operations.imports.made_logs import (
    NOW,
    as_read_today,
    first_release_import,
    first_release_plan,
    imported,
    inspect,
    junit,
    triggers,
    verdict,
)
from tests.commands.operations.privacy.test_masking import TOKEN
from tests.frozen.rules_1 import first_release, frozen
from tests.samples import SAMPLES

__all__ = ["first_release", "imported"]

LOGS = [each for each in frozen("imports") if each["campaign"]]
LATER = "--now", "2026-12-28T00:00:00Z"


def item(name, outcome):
    return {"id": name, "epoch": 1, "outcome": outcome}


@pytest.mark.parametrize("log", LOGS, ids=lambda log: log["flags"])
def test_what_it_imported_is_a_repeat_and_keeps_its_files(kya, first_release, log):
    ledger = "--ledger", "imports"
    head, files = kya("head", *ledger).out, set(first_release.glob("imports/agents/*/*.json"))
    words = "import", SAMPLES / log["sample"], *log["flags"].split(), *ledger, *LATER, "--json"
    result = kya(*words).json
    assert (result["status"], result["campaign"]) == ("repeated", log["campaign"])
    assert kya("head", *ledger).out == head
    assert first_release / result["files"]["policy"] in files


def test_a_score_edited_since_is_still_a_conflict(kya, first_release):
    flags = "--agent", "inspect", "--pass-rate", "0.6", "--ledger", "imports", *LATER, "--json"
    result = kya("import", SAMPLES / "inspect-edited.eval", *flags, code=2).json
    assert result["conflicts"] == ["2 (epoch 1): fail became pass"]


def test_its_policy_for_tests_fits_the_next_run(kya, first_release):
    log = first_release / "next.xml"
    log.write_text((SAMPLES / "junit-mixed.xml").read_text().replace("2026-12-25T", "2026-12-26T"))
    flags = "--agent", "junit", "--pass-rate", "0.3", "--ledger", "imports", *LATER, "--json"
    result = kya("import", log, *flags).json
    assert result["status"] == "imported"
    assert result["files"]["policy"].endswith("junit/policy.json")


def test_the_next_eval_says_how_to_update_its_policy(kya, first_release):
    flags = "--agent", "split", "--pass-rate", "0.6", "--ledger", "imports", *LATER
    said = kya("import", inspect("next"), *flags).out
    assert "covers the questions" in said
    assert "kya policy accept" in said


def test_names_that_it_did_not_mask_make_no_other_run_or_build(kya, imported, tmp_path):
    log = tmp_path / inspect("run")
    model = "hf//home/ada/model"
    text = log.read_text().replace("mockllm/model", model).replace("over-limit", "/home/ada/x")
    log.write_text(text)
    like, origin, items = as_read_today(kya, log)
    unmasked = [{**each, "id": each["id"].replace("~", "/home/ada")} for each in items]
    campaign = first_release_import(like, origin, unmasked, model)
    result = imported(log)
    assert (result["status"], result["campaign"]) == ("repeated", campaign)


@pytest.mark.parametrize(
    "misread",
    [[item("a", "pass"), item("b", "pass")], [item("a", "pass")]],
    ids=["a failure read as a pass", "a failure left out"],
)
def test_a_false_pass_is_corrected_by_importing_the_log_again(kya, imported, misread):
    log = junit("run.xml", {"a": "pass", "b": "fail"})
    like, origin, _ = as_read_today(kya, log)
    campaign = first_release_import(like, origin, misread)
    old = {"subject": "bot", "files": {"policy": ".kya/agents/bot/policy.json"}}
    assert verdict(kya, old)["reliable"]
    result = imported(log)
    assert (result["status"], result["counts"]["fail"]) == ("imported", 1)
    assert any("misread" in note and campaign in note for note in result["notes"])
    assert not verdict(kya, old)["reliable"]
    assert not verdict(kya, result)["reliable"]
    assert imported(log)["status"] == "repeated"


def test_a_false_failure_is_corrected_and_can_be_waived(kya, imported):
    log = junit("run.xml", {"a": "pass"})
    like, origin, _ = as_read_today(kya, log)
    first_release_import(like, origin, [item("a", "error")])
    result = imported(log)
    assert triggers(kya, result) == ["adverse-history"]
    [cause] = verdict(kya, result)["triggers"][0]["records"]
    kya("policy", "waive", result["files"]["policy"], cause["record"], "--reason", "misread")
    assert verdict(kya, result)["reliable"]


@pytest.mark.parametrize(("before", "after"), [("pass", "fail"), ("error", "pass")])
def test_an_edit_of_what_this_release_read_is_a_conflict(imported, before, after):
    imported(junit("run.xml", {"a": before}))
    assert imported(junit("run.xml", {"a": after}), code=2)["status"] == "conflict"


def test_its_plan_is_filled(kya, imported):
    like, _, items = as_read_today(kya, inspect("like"))
    campaign = first_release_plan(like, items, "mockllm/model")
    result = imported(inspect("run"), "--campaign", campaign)
    assert verdict(kya, result)["reliable"]
    assert "names no questions" in result["notes"][-1]
    assert imported("run.json", "--campaign", campaign)["status"] == "repeated"


def test_a_plan_that_holds_a_secret_in_an_id_says_what_to_do(kya, imported):
    log = junit("run.xml", {TOKEN: "pass"})
    campaign = first_release_plan(as_read_today(kya, log)[0], [item(TOKEN, "pass")])
    said = kya("import", log, "--campaign", campaign, *NOW, code=1).err
    assert "its items have other ids" in said
    assert "kya campaign abandon" in said
