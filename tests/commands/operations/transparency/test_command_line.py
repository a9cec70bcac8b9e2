"""`kya checkpoint`, `kya witness` and `kya policy witness`, with the files that users keep."""

import json
from pathlib import Path

import pytest

from kya.ledger.proofs.receipts import Receipt
from tests.ledger.support import receipt
from tests.witnessing import demand, witness_key, witnessed
from tests.world import World

W1, W2 = witness_key("w1"), witness_key("w2")


@pytest.fixture(autouse=True)
def _files(kya, world, monkeypatch):
    monkeypatch.setenv("KYA_LEDGER", str(world.folder))
    Path("plain.json").write_text(json.dumps(world.policy))
    Path("policy.json").write_text(json.dumps(world.demanding(witnesses=demand())))
    Path("log.vkey").write_text(kya("checkpoint", "key").out)


def verify(kya, file, *flags, code=0):
    return kya("checkpoint", "verify", file, "--log-key", "log.vkey", *flags, code=code)


def test_a_policy_gains_and_loses_witnesses(kya):
    def edit(*words, code=0):
        kya("policy", "witness", "plain.json", *words, code=code)
        return json.loads(Path("plain.json").read_text()).get("witnesses")

    assert edit("--quorum", 1, code=1) is None
    edit(W1, "--url", "https://one.example")
    both = edit(W2, "--quorum", 2, "--auditing", 1)
    keys = [{"key": str(W1), "url": "https://one.example"}, {"key": str(W2)}]
    assert both == edit(W1) == {"keys": keys, "quorum": 2, "auditing": 1}
    assert "2 of 2, 1 auditing" in kya("policy", "show", "plain.json").out
    for refused in (
        [],
        ["log.vkey"],
        ["--quorum", 3],
        ["--quorum", 0],
        ["--auditing", 3],
        [W1, "--remove"],
        [witness_key("w3"), "--remove"],
        [W1, "--url", "https://me:secret@one.example"],
    ):
        assert edit(*refused, code=1) == both
    assert edit(W1, "--remove", "--quorum", 1)["keys"] == [{"key": str(W2)}]
    assert edit(W2, "--remove") is None


def test_a_receipt_with_cosignatures_takes_no_private_key_and_checks_offline(kya, world):
    world.run()
    kya("checkpoint", "receipt", 3, "--policy", "policy.json", code=1)
    kya("checkpoint", "receipt", 3, "--out", "bare.tlog-proof")
    late = witnessed(world.ledger, "w1", "w2").head
    kya("export", "--out", "copy.jsonl")
    asked = "--policy", "policy.json", "--ledger", "copy.jsonl"
    kya("checkpoint", "receipt", 3, *asked, "--out", "r.tlog-proof")
    assert "came after" in kya("checkpoint", "receipt", late, *asked, code=1).err
    Path("today").write_text(kya("checkpoint", "show", *asked).out)
    result = verify(kya, "r.tlog-proof", "--policy", "policy.json", "--json").json
    assert (result["event"]["header"]["seq"], result["witnesses"]["met"]) == (3, True)
    verify(kya, "today", "--policy", "policy.json")
    verify(kya, "bare.tlog-proof", "--policy", "policy.json", code=2)
    assert "Cosignatures not checked" in verify(kya, "bare.tlog-proof").out


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_verify(kya, encoding):
    Path("r").write_text(kya("checkpoint", "receipt", 0).out, encoding, newline="\r\n")
    Path("log.vkey").write_text(Path("log.vkey").read_text(), encoding, newline="\r\n")
    assert verify(kya, "r").out.startswith("Verified.")


def test_spaces_that_a_terminal_added_are_no_alarm(kya):
    Path("r").write_text(kya("checkpoint", "receipt", 0).out.replace("\n", "  \n"))
    assert verify(kya, "r").out.startswith("Verified.")


def test_a_receipt_proves_only_its_own_event(kya, world):
    world.run()
    one, other = (Receipt.parse(kya("checkpoint", "receipt", seq).out) for seq in (2, 3))
    for index, path, extra in [
        (2, one.path, other.extra),
        (3, one.path, other.extra),
        (2, one.path[1:], one.extra),
        (2, one.path, one.extra.replace(b'"record":{"payload":{', b'"record":{"payload":{"a":1,')),
    ]:
        Path("r").write_text(Receipt(index, path, one.checkpoint, extra).encode())
        verify(kya, "r", code=3)
    Path("r").write_text(Receipt(2, one.path, one.checkpoint).encode())
    assert "--entry" in verify(kya, "r", code=1).err
    Path("entry").write_bytes(next(world.ledger.history(world.ledger.view(), 2)).stored.header)
    verify(kya, "r", "--entry", "entry")
    verify(kya, "r", "--entry", "log.vkey", code=3)


def test_a_fork_is_proven_and_checked(kya, world, tmp_path):
    kya("pin", "--out", "early.pin")
    world.ledger.append([receipt(1)])
    kya("export", "--out", "ours.jsonl")
    for honest in ("early.pin", "ours.jsonl", world.folder):
        kya("checkpoint", "fork", honest, "--out", "fork.json")
    assert not Path("fork.json").exists()
    with World(tmp_path / "twin").ledger as twin:
        twin.append([receipt(2), receipt(3)])
    found = kya("checkpoint", "fork", "twin", "--out", "fork.json", "--json", code=3).json
    checking = "checkpoint", "verify-fork", "fork.json"
    kya(*checking, "--ledger-id", found["ledger"])
    kya(*checking, "--log-key", "log.vkey")
    kya(*checking, "--ledger-id", "0" * 64, code=2)
    kya(*checking, code=1)
    Path("fork.json").write_text("{}")
    kya(*checking, "--log-key", "log.vkey", code=1)


def test_a_witness_is_set_up_once_and_shows_no_password(kya):
    kya("witness", "init", "w", "--name", "two words", code=1)
    made = kya("witness", "init", "w", "--name", "w.example", "--json").json
    kya("witness", "init", "w", "--name", "w.example", code=1)
    assert kya("witness", "key", "w").out == made["key"] + "\n"
    kya("witness", "follow", "w", made["key"], code=1)
    shown = kya("witness", "follow", "w", "log.vkey", "--audit", "postgresql://me:secret@db/x").out
    assert "audits postgresql://me@db/x" in shown
    kya("witness", "show", "nowhere", code=1)


def test_gather_says_no_without_a_quorum(kya):
    assert "no witnesses" in kya("witness", "gather", "--policy", "plain.json", code=1).err
    assert "no address" in kya("witness", "gather", "--policy", "policy.json", code=2).out
