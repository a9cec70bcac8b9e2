"""A build that was only recorded gets from its first refusal to a gate."""

import sys
import tomllib
from pathlib import Path

import pytest

from tests.commands.operations.runs.harness import KYA_RUN, run
from tests.samples import recent

SERVER = """import json, sys
for line in sys.stdin:
    print(json.dumps({"jsonrpc": "2.0", "id": json.loads(line)["id"], "result": {}}), flush=True)
"""
CALL = '{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "%s"}}\n'
GATE = "check", "--subject", "analyst@1", "--pin", "gate.pin", "--policy"


@pytest.fixture(autouse=True)
def _claimed(kya):
    kya("init")
    kya("claim", "--subject", "analyst@1", "--reads-with", "run_query")
    kya("pin", "--out", "gate.pin")


def record(tool):
    Path("session.jsonl").write_text(CALL % tool)
    proxy = *KYA_RUN[:3], "record", "--subject", "analyst@1", "--key", "proxy", "--"
    run("sh", "-c", '"$@" < session.jsonl', "sh", *proxy, sys.executable, "-c", SERVER)


def test_the_starter_policy_leads_to_a_draft_that_gates_recordings(kya):
    kya("key", "new", "proxy")
    record("run_query")
    assert "`kya policy draft`" in kya(*GATE, ".kya/agents/analyst/policy.json", code=1).err
    kya("policy", "draft", "--agent", "analyst", "--out", "kya.toml")
    text = Path("kya.toml").read_text()
    assert [each["role"] for each in tomllib.loads(text)["trust"]] == ["self", "capture-issuer"]
    assert "runtime-unverified" in kya(*GATE, "kya.toml", code=2).out
    Path("kya.toml").write_text(text.replace("# routing_enforced_by", "routing_enforced_by"))
    kya(*GATE, "kya.toml")
    record("drop_table")
    assert "drift" in kya(*GATE, "kya.toml", code=2).out


def test_a_draft_from_imported_traces_verifies_nothing(kya):
    Path("traces.json").write_text(recent("otel-genai.json"))
    kya("import", "traces.json", "--agent", "analyst", "--agent-version", "1")
    assert "kya record" in kya("policy", "draft", "--agent", "analyst", "--out", "kya.toml").out
    assert "runtime-unverified" in kya(*GATE, "kya.toml", code=2).out
