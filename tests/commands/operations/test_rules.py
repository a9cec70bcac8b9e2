"""Which rules answer, and what a result that is stored under the newest commits to."""

import json
from pathlib import Path

import pytest

from kya import commands
from kya.commands.operations import universes
from kya.commands.support.questions import as_question
from kya.ledger import Ledger
from kya.ledger.format.times import DAY, HOUR
from kya.projections.answers.facts import verdict_facts
from kya.projections.answers.scores.doubts import Doubt
from kya.projections.verdict.alarms import Alarm
from tests.commands.operations.credentials.support import Issuer, payload_of
from tests.commands.ui.support import saved
from tests.runtime import WRITE, Watched

ASKED = "--subject", "bot", "--policy", "policy.json"


@pytest.fixture
def campaign(kya, world, monkeypatch):
    monkeypatch.setenv("KYA_LEDGER", str(world.folder))
    saved(Path("policy.json"), world.policy)
    return world.run()


@pytest.mark.parametrize("command", ["assess", "currency", "detect"])
def test_earlier_rules_answer_only_at_a_given_head(kya, world, campaign, command):
    asked = command, *ASKED, "--now", world.clock(), "--json"
    head = "--head", world.ledger.view().head
    assert kya(*asked, *head, code=None).json["rules"] == 2
    assert kya(*asked, *head, "--rules", 1, code=None).json["rules"] == 1
    assert "needs that answer's --head" in kya(*asked, "--rules", 1, code=1).err
    assert "rules 3" in kya(*asked, *head, "--rules", 3, code=1).err
    kya(*asked, *head, "--rules", 0, code=1)


def test_a_gate_about_the_present_takes_no_earlier_rules(kya, world, campaign):
    head = world.ledger.view().head
    asked = "check", "--subject", world.subject, *ASKED[2:], "--head", head, "--rules", 1
    assert "only the newest rules" in kya(*asked, code=1).err
    assert kya(*asked, "--now", world.clock(), "--json").json["rules"] == 1


def test_files_that_name_no_rules_take_none(kya):
    kya("diagnose", "--out", "out")
    for command in (["dossier", "--out", "again"], ["universe", "--question", "Fit?"]):
        ran = kya(*command, "--inputs", "out/inputs.json", "--rules", 1, code=1)
        assert "does not take --rules" in ran.err


def test_a_new_sentence_in_a_verdict_is_no_fact(world):
    world.run()
    world.report()
    verdict = world.currency().json
    (trigger,) = verdict["triggers"]
    chatty = {**verdict, "advice": "Wait", "triggers": [{**trigger, "detail": "x", "hint": "y"}]}
    assert verdict_facts(chatty) == verdict_facts(verdict)
    assert trigger["records"][0]["record"] in json.dumps(verdict_facts(verdict))
    for change in ({"live": False}, {"triggers": [{**trigger, "records": []}]}, {"build": "bot@2"}):
        assert verdict_facts({**verdict, **change}) != verdict_facts(verdict)


def test_a_reworded_release_verifies_what_was_stored(kya, world, campaign, monkeypatch):
    watched = Watched(world).claim()
    watched.record(WRITE)
    world.report()
    world.correct(world.latest("evidence").seq)
    saved(Path("watching.json"), watched.policy())
    asked = "--subject", "bot", "--policy", "watching.json", "--now", world.clock()
    signed = universes.create_universe(world.ledger, "bot", watched.policy(), "Fit?").json
    kya("dossier", *asked, "--out", "out")
    kya("score", "build", "--campaign", campaign, "--out", "score.json")

    for citing in (Alarm, Doubt):
        as_written = citing.to_json
        monkeypatch.setattr(citing, "to_json", lambda it, f=as_written: {**f(it), "reason": "Anew"})
    replayed = kya("universe", "replay", signed["universe"], "--json").json
    assert replayed["triggers"] != signed["triggers"]
    kya("dossier-verify", "--dossier", "out/dossier.json", code=2)  # its pages are in other words
    checked = kya("dossier-verify", "--dossier", "out/dossier.json", "--without-pages")
    assert checked.json["otherWording"] == ["campaigns", "triggers"]
    assert "NOT verified: the sentences in" in checked.err
    assert kya("score", "verify", "score.json", "--json").json["otherWording"] == ["doubts"]


def test_the_facts_beside_the_sentences_still_count(kya, world, campaign):
    world.correct(world.latest("evidence").seq)
    stored = kya("dossier", *ASKED, "--now", world.clock(), "--out", "out", "--json").json
    stored["triggers"][0]["records"][0]["seq"] += 1
    saved(Path("out/dossier.json"), stored)
    assert "triggers" in kya("dossier-verify", "--dossier", "out/dossier.json", code=1).err
    score = kya("score", "build", "--campaign", campaign, "--json").json
    saved(Path("score.json"), {**score, "doubts": []})
    assert "doubts-differs" in kya("score", "verify", "score.json", code=1).out


def test_a_credential_made_by_the_clock_is_computed_again_as_such(world, tmp_path):
    world.run()
    world.wait(DAY)
    world.append()
    world.wait(-HOUR)
    issuer = Issuer(world, tmp_path)
    token = issuer.credential(allow_unreliable=True)
    claims = payload_of(token)["credentialSubject"]
    assert (claims["live"], claims["triggers"]) == (True, ["head-stale"])
    codes = issuer.verify(token, ledger=world.ledger, policy=world.policy).codes
    assert codes == ["NOT_RELIABLE"]


def test_lists_of_earlier_rules_do_not_vouch_for_a_newer_credential(world, tmp_path):
    world.run()
    issuer = Issuer(world, tmp_path / "status")
    token = issuer.credential()
    issuer.publish(head=world.ledger.view().head, rules=1)
    assert set(issuer.by_lists(token)) == {"STATUS_LIST_STALE"}
    issuer.publish()
    assert issuer.by_lists(token) == []


def test_the_python_api_takes_the_number(world):
    world.run()
    head = world.ledger.view().head
    assert commands.replay(world.ledger, head, rules=1).json["rules"] == 1
    assert world.currency(head=head, rules=1).json["rules"] == 1


def test_a_slice_cut_for_earlier_rules_bears_out_the_claims_and_gives_no_green(world, tmp_path):
    world.run()
    issuer = Issuer(world, tmp_path)
    token = issuer.credential(head=world.ledger.view().head, rules=1)
    world.ledger.export(tmp_path / "slice", as_question(world.subject, world.policy).needs)
    with Ledger(tmp_path / "slice") as sliced:
        assert issuer.by_ledger(token, ledger=sliced) == ["STATUS_NOT_CHECKED"]
