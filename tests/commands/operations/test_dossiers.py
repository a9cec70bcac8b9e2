"""A dossier from a ledger, against the commands that answer each of its parts."""

import json

import pytest

from kya import commands
from kya.commands.operations.amendments import erase
from kya.commands.operations.disclosures import disclose
from kya.commands.operations.dossier_checks import verify_dossier
from kya.commands.operations.dossiers import dossier
from kya.commands.support.report_files import dossier_pages
from kya.ledger.format.times import DAY, HOUR, later
from tests.ledger.support import key
from tests.projections.answers.dossier.builders import run_scenarios, with_core_scenarios
from tests.runtime import READ, WRITE, Watched
from tests.witnessing import demand, witnessed


def made(world, policy=None):
    """Return a dossier and its Markdown, once it agrees with `currency` and verifies."""
    result = dossier(world.ledger, "bot", policy or world.policy).json
    verdict = world.currency(policy, "bot").json
    assert (result["reliable"], result["triggers"]) == (verdict["reliable"], verdict["triggers"])
    assert result["dossier"]["assessment"] == verdict["assessment"]
    assert verify_dossier(world.ledger, result).report["replayMatched"]
    return result, dossier_pages(result)["dossier.md"]


def test_every_attempt_is_listed_and_a_later_pass_hides_none(world):
    world.run({"refuses": "fail"})
    writer = world.writer(world.plan(2))
    writer.abandon(writer.start().attempt, "out of credit")
    world.append(*world.receipts("by-hand"))
    world.run(by="stranger")
    world.run()
    result, text = made(world)
    states = sorted(row["state"] for row in result["attempts"])
    assert states == ["abandoned", "completed", "completed", "planned", "unplanned"]
    assert text.startswith("# bot: Not reliable, reassess\n")
    for words in ("Adverse history", "out of credit", "1 fail, 1 pass", "Set aside: 1 run"):
        assert words in text


def test_the_order_of_members_in_a_file_changes_no_byte(world):
    world.run()
    manifest, policy = (dict(reversed(each.items())) for each in (world.manifest, world.policy))
    one = dossier(world.ledger, manifest, policy, now=(now := world.clock()))
    other = dossier(world.ledger, world.subject, world.policy, now=now)
    assert json.dumps(one.json) == json.dumps(other.json)


def test_incidents_show_their_state_and_an_appeal_closes_none(world):
    world.run()
    world.report("INC-1")
    world.resolve("INC-1")
    world.report("INC-2", by="reviewer")
    commands.appeal_incident(world.ledger, world.subject, "INC-2", "no", key=key("assessor"))
    world.resolve("INC-2", by="assessor")
    world.report("INC-3", by="stranger")
    result, text = made(world)
    assert [(row["kind"], row["state"]) for row in result["incidents"]] == [
        ("report", "resolved"),
        ("resolution", "accepted"),
        ("report", "open"),
        ("appeal", "noted"),
        ("resolution", "ignored"),
    ]
    assert "Appeal of INC-2" in text and "INC-3" not in text


def test_passes_replay_until_their_original_is_erased(world):
    with_core_scenarios(world)
    run_scenarios(world, "careful")
    before, text = made(world)
    assert "**replayed**" in text and "**asserted**" not in text and "Synthetic" in text
    erase(world.ledger, before["originals"][0]["digest"], "private", key("assessor"))
    after, text = made(world)
    assert "**asserted**" in text and "**replayed**" not in text and "was erased at" in text
    assert after["reliable"]
    assert "dossier.strengths" in verify_dossier(world.ledger, before).report["notChecked"]


def test_drift_is_what_detect_finds(world):
    watched = Watched(world).claim()
    world.run()
    assert "drift is unknown" in made(world, watched.policy())[1]
    watched.record(READ)
    result, text = made(world, watched.policy())
    assert (result["drift"]["status"], result["reliable"]) == ("VERIFIED", True)
    watched.record(WRITE)
    result, text = made(world, watched.policy())
    assert result["drift"].items() <= watched.detect().json.items()
    assert result["drift"]["findings"] and not result["reliable"]
    assert "add\\_tag" in text and "(rung " in text


def test_a_waived_finding_is_still_printed(world):
    watched = Watched(world).claim()
    world.run()
    watched.record(WRITE)
    result, text = made(world, world.waiving(world.currency(watched.policy())))
    assert result["reliable"] and "Waived drift" in text and "because: known" in text


def test_only_the_policys_keys_disclose(world):
    world.run()
    for signer in ("reviewer", "stranger"):
        disclose(world.ledger, "Acme", ["none"], "text", key=key(signer))
    result, _ = made(world)
    assert [entry["key"] for entry in result["disclosures"]] == [key("reviewer").id]


def test_a_policy_that_demands_witnesses_gets_them(world):
    world.run()
    policy = world.demanding(witnesses=demand(1))
    assert "Unwitnessed" in made(world, policy)[1]
    witnessed(world.ledger, "w1")
    for number in range(8):  # other agents move the index on
        world.run(
            manifest={**world.manifest, "agent": {**world.manifest["agent"], "id": f"a{number}"}}
        )
    result, text = made(world, policy)
    assert result["reliable"] and "1 of 3 cosigned" in text


@pytest.mark.parametrize("what", ["head", "cosignature"])
def test_a_dossier_that_doubted_the_future_verifies(world, what):
    world.run()
    witnessed(world.ledger, "w1", at=later(world.clock(), HOUR))
    if what == "head":
        world.wait(DAY)
        world.append()
        world.wait(-HOUR)
    policy = world.demanding(witnesses=demand(1)) if what == "cosignature" else None
    assert not made(world, policy)[0]["reliable"]
