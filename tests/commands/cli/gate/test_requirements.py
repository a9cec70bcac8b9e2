"""A gate under a TOML policy, as its user meets it: in a terminal, and in GitHub Actions."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.commands.cli.gate.support import commands_in
from tests.commands.cli.gate.test_action import ACTION, run_action
from tests.logs import hours_ago, inspect_log, junit_log
from tests.serving import KYA

BUILD = ("--agent", "bot", "--agent-version", "1")
GATE = ("--subject", "bot@1", "--policy", "kya.toml", "--pin", "gate.pin")
SERVER = """
import json, sys
for line in sys.stdin.buffer:
    reply = {"jsonrpc": "2.0", "id": json.loads(line)["id"], "result": {"content": []}}
    print(json.dumps(reply), flush=True)
"""


@pytest.fixture
def drafted(kya):
    kya("init")
    logs = inspect_log("a.json", hours_ago(9), "C" * 18 + "II"), junit_log("a.xml", hours_ago(9))
    kya("import", *logs, *BUILD)
    kya("policy", "draft", "--agent", "bot", "--pass-rate", "0.85", "--out", "kya.toml")
    kya("pin", "--out", "gate.pin")


def import_failing(kya, *flags):
    kya("import", inspect_log("b.json", hours_ago(1), "C" * 10 + "I" * 10), *BUILD, *flags)


def record_call(tool):
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
    call["params"] = {"name": tool, "arguments": {"sql": "SELECT * FROM shop.orders"}}
    proxy = [KYA, "record", "--subject", "bot@1", "--key", "proxy", "--"]
    subprocess.run(
        [*proxy, sys.executable, "-c", SERVER],
        input=json.dumps(call) + "\n",
        text=True,
        check=True,
        capture_output=True,
    )


def test_verified_runtime_evidence_alone_passes_a_policy_that_asks_only_for_it(kya):
    kya("init")
    kya("key", "new", "proxy")
    kya("claim", "--subject", "bot@1", "--reads-with", "query")
    vendor, proxy = (Path(f".kya/keys/{name}.pub").read_text() for name in ("assessor", "proxy"))
    Path("kya.toml").write_text(
        f'[runtime]\nverified = true\n[[trust]]\nrole = "self"\nkey = """{vendor}"""\n'
        f'[[trust]]\nkey = """{proxy}"""\nobserver = "boundary_observed"\n'
        'routing_enforced_by = "no network"\n'
    )
    kya("pin", "--out", "gate.pin")

    def asked(code):
        verdict = kya("check", *GATE, "--json", code=code).json
        assert verdict["requirements"] == []
        return verdict["runtime"] and verdict["runtime"]["status"], [
            each["id"] for each in verdict["triggers"]
        ]

    assert asked(2) == (None, ["runtime-unverified"])
    record_call("query")
    assert asked(0) == ("VERIFIED", [])
    record_call("drop_table")
    assert asked(2)[0] == "NEEDS_REVIEW"


def test_an_unvetted_keys_failing_run_stops_the_gate_until_the_policy_decides(kya, drafted):
    kya("key", "new", "lab")
    kya("import", inspect_log("c.json", hours_ago(2), "C" * 18 + "II"), *BUILD, "--key", "lab")
    kya("check", *GATE)
    import_failing(kya, "--key", "lab")
    verdict = kya("check", *GATE, "--json", code=2).json
    assert [each["id"] for each in verdict["triggers"]] == ["unvetted-signer"]
    assert {each["status"] for each in verdict["requirements"]} == {"met"}
    before = Path("kya.toml").read_text()
    kya("policy", "trust", "kya.toml", "lab", "--role", "independent")
    verdict = kya("check", *GATE, "--json", code=2).json
    assert (verdict["triggers"], verdict["requirements"][1]["status"]) == ([], "unmet")
    Path("kya.toml").write_text(before)
    kya("policy", "revoke", "kya.toml", "lab")
    kya("check", *GATE)


def cells(text, task):
    """Return the words of a task's row, whatever stands between its columns."""
    rows = (re.sub(r"[|\\]", "", line).split() for line in text.splitlines())
    return next(words for words in rows if words[:1] == [task])


@pytest.mark.parametrize(("code", "decision"), [(0, "qualified"), (2, "blocked")])
def test_the_summary_holds_the_terminals_table(kya, drafted, runner, code, decision):
    if code:
        import_failing(kya)
    ran = kya("check", *GATE, code=code)
    for task in ("refunds", "pytest"):
        assert cells(runner.summary, task) == cells(ran.out, task)
    assert ("28 of 40" if code else "18 of 20") in runner.summary
    assert "1000" not in runner.summary
    outputs = runner.outputs
    assert (outputs["decision"], outputs["exit-code"]) == (decision, str(code))
    assert outputs["reliable"] == ("false" if code else "true")
    assert outputs["head"] == kya("head", "--json").json["head"]
    statuses = [each["status"] for each in json.loads(outputs["summary-json"])["requirements"]]
    assert statuses == ["met", "unmet" if code else "met"]
    errors = [message for kind, _, message in commands_in(ran.out) if kind == "error"]
    assert any("28 of 40" in message for message in errors) == bool(code)


def test_the_action_asks_only_for_the_policys_digest(kya, drafted, runner, tmp_path):
    assert "PINS_REQUIRED" in run_action(tmp_path, runner, *GATE).stderr
    assert runner.outputs["reliable"] == "false"
    expected = re.search("[0-9a-f]{64}", kya("policy", "show", "kya.toml").out)[0]
    pinned = (*GATE, "--expect-policy-digest", expected)
    done = run_action(tmp_path, runner, *pinned)
    assert (done.returncode, runner.outputs["reliable"]) == (0, "true"), done.stderr
    assert set(runner.outputs) == set(ACTION["outputs"]) and "18 of 20" in runner.summary
    kya("policy", "set", "kya.toml", "--task", "refunds", "--pass-rate", "0.5")
    assert run_action(tmp_path, runner, *pinned).returncode == 1
    assert runner.outputs["reliable"] == "false"
