"""Under a policy that demands witnesses, green means that enough of them saw this very evidence."""

from dataclasses import replace

import pytest

from kya import commands
from kya.ledger import Ledger, sign
from kya.ledger.format.canonical import canon, sha256
from kya.ledger.format.errors import RefusedError, VerificationError
from kya.ledger.format.times import DAY, HOUR, SECOND, later, millis
from kya.ledger.log.checkpoint_trees import root_from
from kya.ledger.log.events import Header, StoredEvent, open_event
from kya.ledger.proofs.checkpoints import AUDITOR, Checkpoint
from kya.ledger.proofs.notes import COSIGNER, NoteKey
from kya.ledger.records.structure import HANDOVER
from kya.projections.evidence.policy import Policy
from kya.projections.render.text.verdicts import verdict_text
from tests.ledger.support import keep_key, key, key_record, receipt
from tests.projections.verdict.support import ran_loose, tasks
from tests.witnessing import checkpoint_of, cosign, demand, gathered, record, witness_key, witnessed
from tests.world import World


@pytest.fixture
def ledger(world):
    world.run()
    assert world.currency().reliable
    return world.ledger


@pytest.fixture
def ask(world):
    def asking(quorum=2, now=None, max_age=DAY, **members):
        witnesses = demand(quorum, **members)
        policy = world.demanding(witnesses=witnesses, maxHeadAgeSeconds=max_age // SECOND)
        return world.currency(policy, now=now)

    return asking


@pytest.mark.parametrize("quorum", [1, 2, 3])
@pytest.mark.parametrize("count", [0, 1, 2, 3])
def test_it_takes_k_of_n(ledger, ask, count, quorum):
    witnessed(ledger, *["w1", "w2", "w3"][:count])
    verdict = ask(quorum)
    assert verdict.reliable == (count >= quorum)
    assert verdict.triggers == ([] if count >= quorum else ["unwitnessed"])
    assert len(verdict.json["witnesses"]["vouched"]) == count


def test_one_witness_counts_once_however_often_it_signs(world, ledger, ask):
    head = ledger.view().head
    for _ in range(3):
        world.wait()
        earlier = cosign(ledger, "w1", at=later(world.clock(), -HOUR), head=head)
        record(ledger, [*cosign(ledger, "w1", "w1", audited=True, head=head), *earlier], head)
    assert ask().triggers == ["unwitnessed"]
    assert ask(1).reliable


def test_two_records_of_one_head_add_up_and_of_two_heads_do_not(ledger, ask):
    head = ledger.view().head
    witnessed(ledger, "w1")
    witnessed(ledger, "w2")
    assert ask().triggers == ["unwitnessed"]
    record(ledger, cosign(ledger, "w3", head=head), head)
    assert ask().reliable


@pytest.mark.parametrize(
    "second",
    [NoteKey("alias", COSIGNER, key("w1").public), NoteKey("w1", COSIGNER, key("w2").public)],
)
def test_a_policy_cannot_list_one_key_or_name_twice(world, second):
    keys = [{"key": str(witness_key("w1"))}, {"key": str(second)}]
    with pytest.raises(RefusedError, match="listed twice"):
        Policy(world.demanding(witnesses={"keys": keys, "quorum": 2}))


def _stranger(ledger):
    return cosign(ledger, "stranger")


def _stranger_under_its_name_and_id(ledger):
    return [line._replace(name="w2", key_id=witness_key("w2").id) for line in _stranger(ledger)]


def _the_first_witness_relabelled(ledger):
    return [line._replace(name="w2", key_id=witness_key("w2").id) for line in cosign(ledger, "w1")]


def _of_another_head(ledger):
    first_seal = next(ledger.history(ledger.view(), 1))
    return cosign(ledger, "w2", head=first_seal.digest)


def _of_another_origin(ledger):
    ours = checkpoint_of(ledger)
    theirs = Checkpoint.signed("example.org/other", ours.size, ours.root, key("ledger"))
    return theirs.cosign("w2", key("w2"), millis(ledger.clock()) // SECOND, audited=False)


def _with_its_time_changed(ledger):
    (old,), (new,) = cosign(ledger, "w2", at=later(ledger.clock(), -DAY)), cosign(ledger, "w2")
    return [old._replace(value=new.value[:8] + old.value[8:])]


def _from_the_future(ledger):
    return cosign(ledger, "w2", at=later(ledger.clock(), HOUR))


def _without_a_time(ledger):
    return cosign(ledger, "w2", at="1970-01-01T00:00:00.000Z")


def _only_an_audit_mark(ledger):
    return cosign(ledger, "w2", audited=True)[1:]


@pytest.mark.parametrize(
    "second",
    [
        _stranger,
        _stranger_under_its_name_and_id,
        _the_first_witness_relabelled,
        _of_another_head,
        _of_another_origin,
        _with_its_time_changed,
        _from_the_future,
        _without_a_time,
        _only_an_audit_mark,
    ],
)
def test_a_foreign_or_false_cosignature_fills_no_quorum_and_spoils_none(world, ledger, ask, second):
    head, first = ledger.view().head, cosign(ledger, "w1")
    record(ledger, [*first, *second(ledger)])
    assert ask().triggers == ["unwitnessed"]
    assert ask(now=world.clock()).triggers == ["unwitnessed"]
    record(ledger, [*first, *cosign(ledger, "w3", head=head)], head)
    assert ask().reliable


@pytest.mark.parametrize("origin", ["example.org/ledger", "example.org/other"])
def test_cosignatures_of_another_ledger_neither_count_nor_accuse(
    tmp_path, world, ledger, ask, origin
):
    with Ledger.create(tmp_path / "other", origin=origin, clock=world.clock) as other:
        world.append(gathered(other, cosign(other, "w1", "w2")))
    assert ask().triggers == ["unwitnessed"]


def test_witnesses_cannot_accuse_the_ledger_with_a_seal_that_it_never_signed(world, ledger, ask):
    payload, seal = gathered(ledger, []), ledger.view().seal
    forged = canon(sign({**seal.payload, "index": "0" * 64}, key("w1")))
    header = Header.encode(seal.header._replace(record=sha256(forged).hex()))
    forged = open_event(StoredEvent(header, forged))
    path = list(map(bytes.fromhex, payload["path"]))
    root = root_from(seal.seq, seal.seq + 1, bytes.fromhex(forged.digest), path)
    note = Checkpoint.signed("example.org/ledger", seal.seq + 1, root, key("w1"))
    note = note.with_signatures(
        note.cosign("w1", key("w1"), millis(seal.at) // SECOND, audited=False)
    )
    world.append({**payload, "checkpoint": note.encode(), "seal": forged.to_json()})
    assert ask(1).triggers == ["unwitnessed"]


def test_old_cosignatures_cannot_be_pinned_on_a_newer_seal(world, ledger, ask):
    old = gathered(ledger, cosign(ledger, "w1", "w2"))
    world.run()
    new = gathered(ledger, [])
    world.append({**new, "checkpoint": old["checkpoint"]})
    assert ask().triggers == ["unwitnessed"]


def test_the_age_is_the_witnesses_and_neither_a_heartbeat_nor_a_replay_renews_it(
    world, ledger, ask
):
    head, lines = ledger.view().head, cosign(ledger, "w1", "w2")
    record(ledger, lines)
    world.wait(DAY - SECOND)
    assert ask().reliable
    world.wait(2 * SECOND)
    ledger.append([])
    record(ledger, lines, head)
    assert world.currency().reliable
    assert ask().triggers == ["head-stale"]
    witnessed(ledger, "w1", "w3")
    assert ask().reliable


def test_one_fresh_witness_does_not_renew_a_quorum(world, ledger, ask):
    head = ledger.view().head
    witnessed(ledger, "w1", "w2")
    world.wait(DAY + HOUR)
    record(ledger, cosign(ledger, "w1", head=head), head)
    assert ask().triggers == ["head-stale"]
    assert ask(1).reliable


def test_a_longer_allowance_reaches_back_over_days_without_cosignatures(world, ledger, ask):
    witnessed(ledger, "w1", "w2")
    world.wait(3 * DAY)
    ledger.append([])
    assert ask(max_age=4 * DAY).reliable
    assert ask().triggers == ["head-stale"]


def test_a_head_from_the_future_does_not_admit_cosignatures_from_there(world, ledger, ask):
    present = world.clock.now
    world.wait(HOUR)
    witnessed(ledger, "w1", "w2")
    world.clock.now = present
    assert ask().triggers == ["head-stale", "unwitnessed"]


def test_the_verdict_says_which_kind_vouched(ledger, ask):
    record(ledger, [*cosign(ledger, "w1"), *cosign(ledger, "w2", audited=True)])
    verdict = ask(auditing=1)
    assert verdict.reliable
    kinds = [(each["name"], each["kind"]) for each in verdict.json["witnesses"]["vouched"]]
    assert kinds == [("w1", "consistency"), ("w2", "auditing")]
    assert "w2 audited every event and seal" in "\n".join(verdict_text(verdict.json))
    assert ask(auditing=2).triggers == ["unwitnessed"]


def test_a_cosignature_cannot_be_relabelled_as_an_audit(ledger, ask):
    (line,) = cosign(ledger, "w1")
    record(ledger, [line, line._replace(key_id=replace(witness_key("w1"), type=AUDITOR).id)])
    assert ask(1, auditing=1).triggers == ["unwitnessed"]


def test_a_stale_audit_is_not_renewed_by_plain_cosignatures(world, ledger, ask):
    head = ledger.view().head
    witnessed(ledger, "w1", audited=True)
    world.wait(DAY + HOUR)
    record(ledger, cosign(ledger, "w1", "w2", head=head), head)
    assert ask(auditing=1).triggers == ["head-stale"]


def test_a_first_run_after_the_witnessed_head_is_not_green(world, ask):
    witnessed(world.ledger, "w1", "w2")
    world.run()
    assert ask().triggers == ["unwitnessed"]
    witnessed(world.ledger, "w1", "w2")
    assert ask().reliable


def test_a_planned_run_that_ends_after_the_witnessed_head_is_not_green(world, ask):
    campaign = world.plan()
    witnessed(world.ledger, "w1", "w2")
    world.run(campaign=campaign)
    assert ask().triggers == ["unwitnessed"]


def test_a_newer_run_waits_for_the_witnesses_too(world, ledger, ask):
    witnessed(ledger, "w1", "w2")
    world.run()
    witnessed(ledger, "w1")
    assert ask().triggers == ["unwitnessed"]


def test_a_resolution_after_the_witnessed_head_clears_nothing(world, ledger, ask):
    world.report()
    witnessed(ledger, "w1", "w2")
    world.resolve()
    assert world.currency().reliable
    assert ask().triggers == ["unwitnessed"]
    witnessed(ledger, "w1", "w2")
    assert ask().reliable


def test_an_agents_name_does_not_move_to_an_unwitnessed_manifest(world, ledger):
    witnessed(ledger, "w1", "w2")
    world.run(manifest={**world.manifest, "agent": {**world.manifest["agent"], "version": "2"}})
    assert world.currency(subject="bot").reliable
    assert world.currency(world.demanding(witnesses=demand()), "bot").triggers == ["unwitnessed"]


def test_an_incident_after_the_witnessed_head_counts_at_once(world, ledger, ask):
    witnessed(ledger, "w1", "w2")
    world.report()
    assert ask().triggers == ["incident-open"]


def test_later_records_that_change_nothing_leave_it_green(world, ledger, ask):
    witnessed(ledger, "w1", "w2")
    ledger.append([receipt(number, subject=number) for number in range(40)])
    world.report(by="stranger")
    keep_key(world.folder, "next")
    ledger.append([key_record(ledger, HANDOVER, "next", recoveryKeyId=None)])
    assert ask().reliable
    witnessed(ledger, "w1", "w2")
    assert ask().reliable


def test_the_gate_demands_witnesses_too(world, ledger):
    def check():
        policy = world.demanding(witnesses=demand())
        return commands.check(ledger, world.subject, policy, head=ledger.view().head)

    assert check().triggers == ["unwitnessed"]
    witnessed(ledger, "w1", "w2")
    ledger.append([receipt(number, subject=number) for number in range(40)])
    assert check().reliable


@pytest.mark.parametrize("padding", [0, 6])
def test_a_branch_without_the_incident_cannot_borrow_the_cosignatures(
    tmp_path, world, ledger, ask, padding
):
    twin = World(tmp_path / "twin")
    with twin.ledger:
        twin.run()
        twin.report()
        assert twin.ledger.view().authority.ledger_id == ledger.view().authority.ledger_id
        payload = gathered(twin.ledger, cosign(twin.ledger, "w1", "w2"))
    world.wait(HOUR)
    for _ in range(padding):
        ledger.append([])
    world.append(payload)
    with pytest.raises(VerificationError):
        ask()


def test_under_a_policy_of_tasks_a_later_pass_leaves_it_green(world, ledger):
    witnessed(ledger, "w1", "w2")
    world.run()
    assert world.currency(tasks(witnesses=demand(2))).reliable


def test_a_strangers_later_word_leaves_a_run_without_a_plan_green(world, ask):
    ran_loose(world, world.manifest)
    witnessed(world.ledger, "w1", "w2")
    world.report(by="stranger")
    assert ask().reliable
