"""Slices, servers and replays under a policy that demands witnesses."""

from urllib.request import urlopen

import pytest

from kya import commands
from kya.commands.operations.slices import slice_needs
from kya.commands.operations.transparency.gathering import gather
from kya.ledger import Ledger
from kya.ledger.format.errors import NotInSliceError
from tests.ledger.support import receipt
from tests.serving import serving
from tests.witnessing import new_witness, witness_serving


@pytest.fixture
def policy(tmp_path, world):
    with witness_serving(new_witness(tmp_path / "w", world.ledger), world.clock) as entry:
        yield world.demanding(witnesses={"keys": [entry], "quorum": 1})


def others_write(world):
    world.ledger.append([receipt(number, subject=number) for number in range(40)])


def verdict_from(location, world, policy):
    with Ledger(location, home=world.folder.parent / "home", clock=world.clock) as copy:
        return commands.currency(copy, world.subject, policy)


def sliced(world, campaign=None):
    out = world.folder.parent / "slice.jsonl"
    world.ledger.export(out, slice_needs(None if campaign else world.subject, campaign))
    return out


def test_a_slice_gives_the_ledgers_own_verdict(world, policy):
    world.run()
    others_write(world)
    assert verdict_from(sliced(world), world, policy).triggers == ["unwitnessed"]
    gather(world.ledger, policy)
    world.ledger.append([])
    verdict = verdict_from(sliced(world), world, policy)
    assert verdict.reliable
    assert verdict.json == world.currency(policy).json


def test_after_other_commits_a_slice_needs_its_subject_gathered(world, policy):
    world.run()
    gather(world.ledger, policy)
    others_write(world)
    with pytest.raises(NotInSliceError, match="--subject"):
        verdict_from(sliced(world), world, policy)
    gather(world.ledger, policy, subjects=["bot"])
    world.ledger.append([receipt(number, subject=number) for number in range(40, 80)])
    assert verdict_from(sliced(world), world, policy).reliable
    world.report()
    assert verdict_from(sliced(world), world, policy).triggers == ["incident-open"]


def test_a_server_and_its_slice_satisfy_the_policy(tmp_path, world, policy):
    world.run()
    gather(world.ledger, policy)
    with serving(world.ledger) as url:
        with urlopen(f"{url}/v1/bundles/subjects/bot") as reply:
            (tmp_path / "served.jsonl").write_bytes(reply.read())
        others_write(world)
        assert verdict_from(url, world, policy).reliable
    assert verdict_from(tmp_path / "served.jsonl", world, policy).reliable


def test_witnessed_campaigns_share_no_verdict(world, policy):
    campaigns = [world.run(policy=policy) for _ in range(2)]
    gather(world.ledger, policy)
    head = world.ledger.view().head
    first, second = together = commands.replay(world.ledger, head).campaigns
    assert first["subjects"] is not second["subjects"]
    alone = [commands.replay(world.ledger, head, campaign=name).campaigns[0] for name in campaigns]
    assert together == alone


@pytest.mark.parametrize("carried", [False, True])
def test_a_replay_weighs_the_witnesses_of_the_plans_policy(world, policy, carried):
    def replayed(ledger):
        return commands.replay(ledger, world.ledger.view().head, campaign=campaign)

    campaign = world.run(policy=policy)
    (judged,) = replayed(world.ledger).campaigns[0]["subjects"]
    assert [trigger["id"] for trigger in judged["triggers"]] == ["unwitnessed"]
    gather(world.ledger, policy, campaigns=[campaign] * carried)
    others_write(world)
    whole = replayed(world.ledger)
    assert whole.campaigns[0]["subjects"][0]["reliable"]
    with Ledger(sliced(world, campaign)) as copy:
        if carried:
            assert replayed(copy).json == whole.json
        else:  # other bytes than the ledger's would be worse than none
            with pytest.raises(NotInSliceError):
                replayed(copy)
