"""A slice for one build gives the whole ledger's answer, under any policy with requirements."""

from urllib.request import urlopen

import pytest

from kya import commands
from kya.commands.operations.slices import slice_needs
from kya.commands.operations.transparency.gathering import gather
from kya.ledger import Ledger, canon
from kya.ledger.format.times import DAY
from kya.ledger.proofs.streams import campaign_stream
from tests.ledger.support import receipt
from tests.projections.verdict.test_pool import TRUSTED, Nights
from tests.requirements import policy_of, requiring
from tests.serving import serving
from tests.witnessing import new_witness, witness_serving

LAB = requiring(by="independent", maxAgeSeconds=365 * 86_400)


@pytest.fixture
def nights(world, tmp_path):
    """The lab failed build 0 nearly a year ago, and has passed build 1. So has the vendor."""
    made = Nights(world, tmp_path)
    made.run(10, by="reviewer", version="0")
    world.wait(300 * DAY)
    made.run(48, by="reviewer")
    world.wait(64 * DAY)
    made.run(45)
    made.run(20, version="2")
    return made


def answer_from(location, world, policy):
    with Ledger(location, home=world.folder.parent / "home", clock=world.clock) as copy:
        return canon(commands.currency(copy, "bot@1", policy).json)


def test_a_slice_holds_the_other_builds_that_fell_short(kya, world, nights):
    kya("export", "--subject", "bot@1", "--ledger", world.folder, "--out", "cut.jsonl")
    for requirements, short in (([requiring()], 1), ([LAB], 1), ([requiring(), LAB], 2)):
        whole = nights.ask(*requirements)
        assert (whole.reliable, whole.json["otherBuildsFellShort"]) == (True, short)
        policy = policy_of(TRUSTED, *requirements)
        assert answer_from("cut.jsonl", world, policy) == canon(whole.json)


def test_a_servers_slice_does_too(tmp_path, world, nights):
    with serving(world.ledger) as url, urlopen(f"{url}/v1/bundles/subjects/bot") as reply:
        (served := tmp_path / "served.jsonl").write_bytes(reply.read())
    policy = policy_of(TRUSTED, requiring(), LAB)
    assert answer_from(served, world, policy) == canon(world.currency(policy, "bot@1").json)


def test_so_does_one_under_witnesses_on_a_busy_ledger(tmp_path, world, nights):
    with witness_serving(new_witness(tmp_path / "w", world.ledger), world.clock) as entry:
        policy = policy_of(TRUSTED, requiring(), LAB, witnesses={"keys": [entry], "quorum": 1})
        gather(world.ledger, policy, subjects=["bot@1"])
    world.ledger.append([receipt(number, subject=number) for number in range(40)])
    world.ledger.export(out := tmp_path / "cut.jsonl", slice_needs("bot@1", None))
    whole = world.currency(policy, "bot@1")
    assert whole.reliable and answer_from(out, world, policy) == canon(whole.json)


def test_other_builds_results_that_no_policy_could_read_are_left_out(tmp_path, world):
    nights = Nights(world, tmp_path)
    own, old = nights.run(50), nights.run(10, version="0")
    world.wait(365 * DAY)
    recent = nights.run(10, version="0")
    held = world.ledger.export(out := tmp_path / "cut.jsonl", slice_needs("bot@1", None)).view
    found = [campaign_stream(each.campaign) in held.streams for each in (own, old, recent)]
    assert found == [True, False, True]
    assert answer_from(out, world, policy_of(TRUSTED, LAB)) == canon(nights.ask(LAB).json)
