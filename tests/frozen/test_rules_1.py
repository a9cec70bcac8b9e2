"""What the first release answered keeps its bytes, and what it signed or stored still verifies."""

import pytest

from tests.frozen.rules_1 import frozen

pytestmark = pytest.mark.usefixtures("first_release")

TRIGGERS = {
    *("incident-open", "related-incident", "subject-changed", "subject-revoked", "newer-evidence"),
    *("assessment-expired", "assessment-aged", "policy-changed", "clock-regression", "drift"),
    *("adverse-history", "attempts-unaccounted", "unplanned-run", "evidence-corrected"),
    *("record-conflict", "runtime-unverified", "unwitnessed", "head-stale"),
}
OBJECTION = "Under rules 2, the same records are not: adverse-history"
ANSWERS, VERIFICATIONS = frozen("answers"), frozen("verifications")


def test_every_trigger_has_a_frozen_answer():
    raised = {each["id"] for case in ANSWERS for each in case["result"].get("triggers", ())}
    assert raised == TRIGGERS
    assert len(TRIGGERS) == 18


@pytest.mark.parametrize("case", ANSWERS)
def test_rules_1_give_the_frozen_answer(kya, case):
    ran = kya(*case["command"].split(), "--rules", 1, "--json", code=case["exit"])
    assert ran.json == case["result"]


@pytest.mark.parametrize("case", VERIFICATIONS)
def test_what_was_signed_or_stored_still_verifies(kya, case):
    found = kya(*case["command"].split(), "--json", code=None).json
    if "errors" in found:  # whether it also holds today is for today's rules to say
        assert {error["code"] for error in found["errors"]} <= {"NOT_CURRENT"}
        assert found["claims"] == case["result"]["claims"]
    else:
        kept = case["result"].keys() - {"rules"}
        assert {name: found[name] for name in kept} == {name: case["result"][name] for name in kept}


@pytest.mark.parametrize("ledger", ["ledger", "imports"])
def test_a_pin_of_the_first_release_still_holds(kya, ledger):
    pin = "pin.json" if ledger == "ledger" else "imports-pin.json"
    assert kya("audit", "--ledger", ledger, "--pin", pin, "--json").json["verified"]


def verifying(start):
    """Return the frozen commands that start so, in their order."""
    return [case["command"].split() for case in VERIFICATIONS if case["command"].startswith(start)]


def test_a_yes_that_the_newest_rules_refuse_verifies_and_says_so(kya):
    (of_dossier,) = verifying("dossier-verify --dossier split/")
    ran = kya(*of_dossier)
    assert (ran.json["reliable"], ran.json["underNewestRules"]["reliable"]) == (True, False)
    assert OBJECTION in ran.err
    assert OBJECTION in kya(*verifying("universe replay")[-1]).out
    replay = [case for case in ANSWERS if case["command"].startswith("replay")][-1]
    assert OBJECTION in kya(*replay["command"].split(), "--rules", 1).err


def test_a_yes_that_the_newest_rules_share_draws_no_objection(kya):
    (of_dossier,) = verifying("dossier-verify --dossier clean/")
    ran = kya(*of_dossier)
    assert ran.json["underNewestRules"]["reliable"] and "earlier rules" not in ran.err
    for command in [*verifying("vc verify clean/"), *verifying("attestation verify clean/")]:
        kya(*command)


@pytest.mark.parametrize("start", ["vc verify split/", "attestation verify split/"])
def test_the_ledger_gives_no_green_that_the_newest_rules_refuse(kya, start):
    command = verifying(start)[-1]
    assert [each["code"] for each in kya(*command, "--json", code=2).json["errors"]] == [
        "NOT_CURRENT"
    ]
    assert OBJECTION in kya(*command, code=2).out


@pytest.mark.parametrize(
    ("folder", "ledger", "policy", "codes"),
    [
        ("clean", "clean.jsonl", "policies/policy.json", []),
        ("split", "imports", "imports/agents/split/policy-2.json", ["SUSPENDED"]),
    ],
)
def test_renewed_lists_judge_an_old_credential_by_the_newest_rules(
    kya, folder, ledger, policy, codes
):
    by_lists = verifying(f"vc verify {folder}/")[0]
    assert "rules" in kya(*by_lists, "--json").json["notChecked"]
    kya(
        *("vc", "status-list", "--ledger", ledger, "--policy", policy, "--out", f"{folder}/status"),
        *("--status-url", "https://example.org/status", "--key", "ledger/keys/assessor.key"),
        *("--now", by_lists[by_lists.index("--now") + 1]),
    )
    found = kya(*by_lists, "--json", code=2 if codes else 0).json
    assert [each["code"] for each in found["errors"]] == codes
    assert "rules" not in found["notChecked"]
