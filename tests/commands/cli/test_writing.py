"""The commands that write: append, keys, policies and another harness's attempts."""

import json
from pathlib import Path

import pytest

from tests.ledger.support import receipt


@pytest.fixture(autouse=True)
def ledger(kya):
    kya("init")


@pytest.mark.parametrize(
    "saved",
    [
        lambda records: json.dumps(records, indent=2),
        lambda records: "\n".join(map(json.dumps, records)),
        lambda records: "\ufeff" + "\r\n\r\n".join(map(json.dumps, records)) + "\r\n",
    ],
)
def test_append_takes_arrays_and_lines_signed_or_bare(kya, saved):
    Path("in").write_text(saved([receipt(1), receipt(2)["payload"]]))
    first, again = (kya("append", "in", "--json").json for _ in range(2))
    assert (first["added"], first["seqs"]) == (2, [2, 3])
    assert again == {**first, "added": 0, "repeats": 2}


def test_a_refused_append_names_file_record_and_field_and_writes_nothing(kya):
    head = kya("head").out
    Path("good.json").write_text(json.dumps(receipt(1)))
    Path("bad.json").write_text(
        json.dumps([receipt(2), {**receipt(3)["payload"], "outcome": "ok"}])
    )
    message = kya("append", "good.json", "bad.json", code=1).err
    assert all(part in message for part in ("bad.json", "record 2", "outcome"))
    assert kya("head").out == head


def test_others_text_cannot_drive_the_terminal(kya):
    manifest = json.loads(Path(".kya/manifest.json").read_text())
    manifest["agent"]["name"] = "safe\u202e\x9b2J"
    Path("in.json").write_text(json.dumps(manifest))
    kya("append", "in.json")
    shown = kya("show", 2).out + kya("log").out + kya("show", 2, "--json").out
    assert "safe\\u202e" in shown
    assert not {"\u202e", "\x9b"} & set(shown)


def test_a_key_from_the_environment_signs(kya, monkeypatch):
    made = kya("key", "new", "--out", "ci.key", "--json").json
    monkeypatch.setenv("KYA_KEY", Path("ci.key").read_text())
    kya("append", ".kya/manifest.json")
    assert [e["key"] for e in kya("log", "--signer", "ci.pub", "--json").json["events"]] == [
        made["key"]
    ]


def test_keys_are_granted_retired_and_handed_over_under_one_pin(kya):
    kya("pin", "--out", "my.pin")
    for name in ("partner", "next"):
        kya("key", "new", name)
    kya("key", "grant", "partner", "--name", "Partner lab")
    kya("key", "handover", "next")
    kya("key", "retire", "assessor")
    assert "retired" in kya("append", ".kya/manifest.json", code=1).err
    kya("append", ".kya/manifest.json", "--key", "partner")
    standing = {
        each["name"]: each["standing"] for each in kya("key", "list", "--json").json["keys"]
    }
    assert (standing["next"], standing["partner"]) == ("seals the ledger", "granted writer")
    kya("audit", "--pin", "my.pin")


def test_the_recovery_key_replaces_a_lost_ledger_key(kya, monkeypatch):
    kya("key", "new", "--out", "offline.key")
    monkeypatch.setenv("KYA_LEDGER", "other")
    kya("init", "--recovery-key", "offline.pub")
    Path("other/keys/ledger.key").unlink()
    kya("seal", code=1)
    kya("key", "new", "next")
    kya("key", "handover", "next", "--recovery-key", "offline.key")
    assert kya("audit", "--head", kya("seal", "--json").json["head"], "--json").json["verified"]


def test_any_harness_is_wrapped_and_a_failure_can_be_waived(kya):
    Path("evals.sh").write_text("exit 0")
    words = "--agent", "bot", "--evaluator-file", "evals.sh", "--check", "refuses", "--attempts", 2
    planned = kya("campaign", "plan", *words, "--json").json
    campaign, policy = planned["campaign"], planned["subjects"][0]["files"]["policy"]
    for outcome in ("fail", "pass"):
        attempt = kya("campaign", "start", campaign).out.strip()
        kya("campaign", "finish", campaign, attempt, "--result", f"refuses={outcome}")
    assert kya("campaign", "start", campaign, code=2).out == ""
    assert campaign in kya("campaign", "list").out
    asked = "currency", "--subject", "bot", "--policy", policy
    (trigger,) = kya(*asked, "--json", code=2).json["triggers"]
    kya("policy", "waive", policy, trigger["records"][0]["seq"], "--reason", "a flaky sandbox")
    assert "a flaky sandbox" in kya(*asked).out
    kya("policy", "revoke", policy, "assessor")
    kya(*asked, code=2)


def test_a_refused_policy_edit_leaves_the_file(kya):
    before = Path(".kya/policy.json").read_bytes()
    assert "minScore" in kya("policy", "set", ".kya/policy.json", "--min-score", 2000, code=1).err
    assert Path(".kya/policy.json").read_bytes() == before
