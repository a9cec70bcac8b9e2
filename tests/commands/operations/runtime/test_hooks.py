"""`kya hook`, fed by hand and by the real Claude Code."""

import io
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from kya.ledger import Ledger
from kya.ledger.format.errors import StorageError
from kya.ledger.machine.files import locked
from tests.commands.connectors.agents.doubles import chat_server
from tests.commands.connectors.agents.test_real_vendors import messages_api, stream

HOOK = [sys.executable, "-m", "kya.commands.cli", "hook", "--subject", "bot@1"]
POLICY = ".kya/agents/bot/policy.json"
EVENTS = "PreToolUse", "PostToolUse", "PostToolUseFailure", "SessionEnd"
PRE, POST, FAILED, END = EVENTS
VENDOR_PROGRAMS = os.environ.get("KYA_VENDOR_PROGRAMS")


@pytest.fixture
def detect(kya):
    kya("init")
    kya("claim", "--subject", "bot@1", "--reads-with", "query", "--reads-with", "Read")
    return lambda: kya("detect", "--subject", "bot", "--policy", POLICY, "--json", code=None).json


@pytest.fixture
def hook(kya, monkeypatch):
    def given(text, *flags):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text)))
        done = kya("hook", *(flags or ("--subject", "bot@1")))
        assert done.out == ""
        return done.err

    return given


def event(name, use="a", sql="SELECT 1", session="one"):
    call = {"tool_name": "mcp__shop__query", "tool_use_id": use, "tool_input": {"sql": sql}}
    return json.dumps({"session_id": session, "hook_event_name": name, **call}).encode()


def test_a_session_is_one_run_with_each_call_once(detect, hook):
    for each in (
        *(event(PRE, use) for use in ("a", "a", "b", "denied")),
        event(PRE, session="two"),
        event(FAILED, "b"),
        event(POST, "a"),
        event(POST, "whose first hook was lost"),
        event("Stop"),
        event(END),
        event(END, session="without calls"),
    ):
        assert hook(each) == ""
    found = detect()
    assert (found["status"], found["findings"]) == ("UNVERIFIED", [])
    assert [run["counts"] for run in found["runs"]] == [
        {"calls": 4, "ok": 2, "error": 1, "other": 1},
        {"calls": 1, "ok": 0, "error": 0, "other": 1},
    ]
    assert sum("no closing record" in gap for gap in found["gaps"]) == 1


def test_input_that_another_hook_changed_is_recorded_as_it_ran(detect, hook):
    hook(event(PRE))
    hook(event(POST, sql="DELETE FROM shop.orders WHERE who = 'jane'"))
    found = detect()
    assert (found["status"], found["runs"][0]["counts"]["calls"]) == ("NEEDS_REVIEW", 1)
    assert not any(b"jane" in p.read_bytes() for p in Path(".kya").rglob("*") if p.is_file())


@pytest.mark.parametrize(
    ("text", "flags", "cause"),
    [
        (b"\xff", [], "not JSON"),
        (b"[]", [], "the hook's input"),
        (event(PRE, use=""), [], "tool_use_id"),
        (event(PRE), ["--subject", "nobody"], "nobody"),
        (event(PRE), ["--subject", "bot@1", "--ledger", "absent"], "absent"),
        (event(PRE), ["--subject", "bot@1", "--key", "absent"], "absent"),
        (event(PRE), ["--subjct", "bot@1"], "--subjct"),
        (event(PRE), ["--subject", "bot@1", "--subject", "bot@2"], "--subject"),
    ],
)
def test_whatever_is_wrong_it_exits_0_and_says_so_only_on_stderr(detect, hook, text, flags, cause):
    assert cause in hook(text, *flags)
    assert (detect()["runs"], Path("absent").exists()) == ([], False)


def test_events_wait_on_disk_while_the_ledger_is_away(detect, hook, monkeypatch):
    def away(*_arguments, **_settings):
        raise StorageError("it is away")

    hook(event(PRE))
    with monkeypatch.context() as patch:
        patch.setattr(Ledger, "view", away)
        patch.setattr(Ledger, "append", away)
        assert "it is away" in hook(event(POST, "b", "DROP TABLE shop.orders"))
    assert detect()["status"] == "NEEDS_REVIEW"


@pytest.mark.thorough
def test_a_hook_that_is_held_up_gives_way(detect, hook):
    hook(event(PRE))
    with locked(Path(".kya/sessions")):
        done = subprocess.run(HOOK, input=event(POST), capture_output=True, timeout=120)
    assert (done.returncode, done.stdout, b"not in the ledger" in done.stderr) == (0, b"", True)


def tool_uses(*calls):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": "t", "role": "assistant", "model": "m", "content": [], "usage": usage}
    events = [{"type": "message_start", "message": message}]
    for index, (name, given) in enumerate(calls):
        block = {"type": "tool_use", "id": f"toolu_{index}", "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(given)}
        events += [
            {"type": "content_block_start", "index": index, "content_block": block},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    ending = {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": usage}
    return stream(*events, ending, {"type": "message_stop"})


@pytest.mark.thorough
def test_the_real_claude_code_is_recorded_and_goes_on_past_a_broken_hook(detect, tmp_path):
    if not VENDOR_PROGRAMS:
        pytest.skip("KYA_VENDOR_PROGRAMS is not set")
    commands = shlex.join(HOOK), shlex.join([*HOOK, "--misspelt"])
    hooks = [{"type": "command", "command": each, "timeout": 60} for each in commands]
    Path("hooks.json").write_text(json.dumps({"hooks": {e: [{"hooks": hooks}] for e in EVENTS}}))
    Path("notes").write_text("words of the user")
    notes, absent, new = (str(Path(name).absolute()) for name in ("notes", "absent", "new"))
    calls = tool_uses(
        ("Read", {"file_path": notes}),
        ("Read", {"file_path": absent}),
        ("Write", {"file_path": new, "content": "written"}),
    )
    (home := tmp_path / "made-up-home").mkdir()
    with chat_server(calls, messages_api()) as mock:
        origin = mock.url.removesuffix("/v1")
        environment = {
            "HOME": str(home),
            "PATH": os.defpath,
            "HTTPS_PROXY": origin,  # which refuses, and notes, a request for any other host
            "NO_PROXY": "127.0.0.1",
            "ANTHROPIC_BASE_URL": origin,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        words = "-p", "--settings=hooks.json", "--tools=Read,Write", "--permission-mode=acceptEdits"
        command = [Path(VENDOR_PROGRAMS, "claude"), *words]
        subprocess.run(command, input=b"Go.", env=environment, check=True, timeout=300)
    told = json.dumps(mock.seen[-1]["body"]["messages"])
    assert ("words of the user" in told, "not in the ledger" in told) == (True, False)
    assert Path(new).read_text() == "written"
    found = detect()
    assert found["runs"][0]["counts"] == {"calls": 3, "ok": 2, "error": 1, "other": 0}
    assert [each["kind"] for each in found["findings"]] == ["undeclared-tool"]
    assert not any("closing record" in gap for gap in found["gaps"])
