"""Each `kya policy` command changes what it should in a TOML file, and no other line."""

from pathlib import Path

import pytest

from kya.commands.support.arguments import as_policy
from tests.commands.support.test_policy_files import (
    EVERYTHING,
    LAB,
    PROXY,
    VENDOR,
    WITNESS,
    A,
    ssh,
)
from tests.logs import hours_ago, inspect_log

WRITTEN = f"""\
# Our bar.
agent = "bot"

# Refunds matter most.
[[require]]
task = "refunds"
pass_rate = 0.850   # agreed with finance

# Their CI.
[[trust]]
role = 'self'
key = '''
{VENDOR.public.pem}'''

# Tone is new.
[[require]]
task = "safety"
scorer = "tone"
may_skip = [
  # flaky
  "a",
]

[[require]]
task = "safety"
scorer = "harm"
# The end.
"""


@pytest.fixture
def edit(kya):
    Path("kya.toml").write_text(WRITTEN)
    Path("lab.pub").write_text(LAB.public.pem)
    Path("proxy.pub").write_text(ssh(PROXY))
    Path("vendor.pub").write_text(ssh(VENDOR))

    def editing(command, *words, code=0):
        ran = kya("policy", command, "kya.toml", *words, code=code)
        return ran.err if code else as_policy("kya.toml")

    return editing


def test_a_member_lands_in_its_table_and_all_else_stays(edit):
    edit("set", "--task", "refunds", "--pass-rate", "90%", "--max-evidence-age", "168h")
    edit("set", "--max-head-age", "90m")
    edit("set", "--task", "safety", "--scorer", "tone", "--pass-score", "2/3")
    assert Path("kya.toml").read_text() == (
        WRITTEN.replace(
            "0.850   # agreed with finance", '0.9   # agreed with finance\nmax_age = "7d"'
        )
        .replace('"bot"\n', '"bot"\nmax_head_age = "90m"\n')
        .replace('"a",\n]\n', '"a",\n]\npass_score = "2/3"\n')
    )


def test_keys_are_trusted_observed_approved_and_revoked(edit):
    assert edit("trust", "lab.pub", "--role", "self").roles[LAB.id] == "self"
    assert edit("trust", "lab.pub", "--role", "independent").roles[LAB.id] == "independent"
    policy = edit("observer", "proxy.pub", "--routing-enforced-by", 'a "wall"')
    assert policy.roles[PROXY.id] == "capture-issuer"
    assert policy.observers[PROXY.id]["routingEnforcedBy"] == 'a "wall"'
    assert edit("set", "--approver", LAB.id).approvers == [LAB.id]
    assert edit("revoke", "lab.pub").revoked_keys == {LAB.id}
    assert edit("revoke", A).revoked_keys == {LAB.id, A}
    assert Path("kya.toml").read_text().startswith(WRITTEN)


def test_an_approver_gains_no_other_trust(edit):
    assert LAB.id not in edit("set", "--approver", "lab.pub").roles
    assert edit("set", "--approver", "vendor.pub").approvers == [VENDOR.id]
    assert ssh(LAB) not in Path("kya.toml").read_text()


def test_a_version_is_revoked_without_a_ledger(kya, edit):
    edit("revoke", "--subject", "bot@v1")
    assert edit("revoke", "--subject", "bot@v1").document["revokedVersions"] == ["v1"]
    assert "version v1" in kya("policy", "show", "kya.toml").out
    assert "not other" in edit("revoke", "--subject", "other@v1", code=1)


def test_witnesses_come_and_go(edit):
    before = as_policy("kya.toml").digest
    assert "no witness yet" in edit("witness", "--quorum", 1, code=1)
    assert edit("witness", WITNESS, "--url", "https://w", "--auditing", 1).witnesses == {
        "keys": [{"key": WITNESS, "url": "https://w"}],
        "quorum": 1,
        "auditing": 1,
    }
    assert "more than the 1 witness" in edit("witness", "--quorum", 2, code=1)
    assert edit("witness", WITNESS, "--remove").digest == before


def test_a_waiver_and_a_revocation_change_the_verdict(kya):
    kya("init")
    for hours, scores in ((3, "III"), (2, "CCC")):
        log = inspect_log("a.json", hours_ago(hours), scores)
        kya("import", log, "--agent", "bot", "--agent-version", "v1", code=None)
    kya("policy", "draft", "--agent", "bot", "--out", "kya.toml")
    ask = "currency", "--subject", "bot@v1", "--policy", "kya.toml", "--json"
    bad_run = kya(*ask, code=2).json["requirements"][0]["pool"]["runList"][0]["seq"]
    kya("policy", "waive", "kya.toml", bad_run, "--reason", "the sandbox was down")
    kya(*ask)
    kya("policy", "revoke", "kya.toml", "--subject", "bot@v1")
    kya(*ask, code=2)


def test_limits_of_the_profile_and_of_runtime_find_their_tables(edit):
    Path("kya.toml").write_text(EVERYTHING)
    policy = edit("set", "--min-score", 950, "--min-coverage", 0.5, "--allow-unverified-runtime")
    assert (policy.kya["minScore"], policy.kya["minCoverage"]) == (950, 0.5)
    assert not policy.requires_verified_runtime


def test_inline_tables_are_edited_too(edit):
    trust = f'trust = [{{role = "self", key = "{ssh(VENDOR)}"}}]'
    Path("kya.toml").write_text(f'{trust}\nrequire = [{{task = "a"}}]\nrevoke.versions = ["v0"]')
    edit("set", "--min-items", 9)
    edit("trust", "lab.pub", "--role", "independent")
    edit("revoke", A)
    policy = edit("revoke", "--subject", "bot@v1")
    assert (policy.tasks[0].min_items, len(policy.roles)) == (9, 2)
    assert (policy.revoked_versions, policy.revoked_keys) == ({"v0", "v1"}, {A})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_stays_one(edit, encoding):
    saved = WRITTEN.replace("\n", "\r\n")
    Path("kya.toml").write_bytes(saved.encode(encoding))
    edit("set", "--task", "refunds", "--pass-rate", "0.9")
    assert Path("kya.toml").read_bytes() == saved.replace("0.850", "0.9").encode(encoding)


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("--pass-rate 0.9", "choose one requirement with --task"),
        ("--task safety --pass-rate 0.9", "with --scorer: safety (tone), safety (harm)"),
        ("--task refund --pass-rate 0.9", "no such requirement; it has refunds"),
        ("--task refunds --max-head-age 1h", "leave out --task"),
        ("--task refunds --pass-rate 1 --confidence 0.9", "needs a `pass_rate` below 1"),
        ("--min-score 900", "this policy requires none"),
        (f"--approver {A}", "give its public file"),
    ],
)
def test_a_refused_edit_changes_nothing(edit, flags, said):
    assert said in edit("set", *flags.split(), code=1)
    assert Path("kya.toml").read_text() == WRITTEN
