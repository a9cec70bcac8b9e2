"""The real Codex and Claude Code, with a made-up home and key, against a mock on loopback.

KYA_VENDOR_PROGRAMS names the folder that holds them. PATH is not searched, so that a developer's
own installation is never started.
"""

import json
import os
import shutil
from pathlib import Path

import pytest

from kya.commands.connectors.agents import codex_launch
from kya.commands.connectors.agents.limits import Limits
from kya.commands.connectors.agents.vendors import vendor_adapter
from kya.ledger.format.errors import RefusedError
from tests.commands.connectors.agents.doubles import (
    RESPONSE,
    bare_machine,
    chat_server,
    failure,
    request,
    script,
)
from tests.projections.campaigns.transcripts.samples import ANSWER

pytestmark = pytest.mark.thorough

PRIVATE = "words-of-the-user"
PRIVATE_FILES = (
    ".codex/AGENTS.md",
    ".codex/AGENTS.override.md",
    ".codex/skills/one/SKILL.md",
    ".agents/skills/two/SKILL.md",
    ".claude/CLAUDE.md",
    ".claude/skills/three/SKILL.md",
    "notes.txt",
)
LIMITS = Limits(seconds=120)
REFUSED = 400, {}, {"error": {"type": "invalid_request_error", "message": "No such model"}}


def stream(*events):
    text = "".join(f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in events)
    return 200, {"Content-Type": "text/event-stream"}, text.encode()


def responses_api(text=ANSWER, *, whole=True):
    content = [{"type": "output_text", "text": text}]
    item = {"type": "message", "role": "assistant", "content": content}
    ending = [{"type": "response.completed", "response": {"id": "r"}}] if whole else []
    return stream({"type": "response.output_item.done", "item": item}, *ending)


def messages_api():
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": "m", "role": "assistant", "model": "m", "content": [], "usage": usage}
    delta = {"type": "text_delta", "text": ANSWER}
    return stream(
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    )


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Put both programs on PATH, each behind a launcher that ties it to the mock."""
    if not (folder := os.environ.get("KYA_VENDOR_PROGRAMS")):
        pytest.skip("KYA_VENDOR_PROGRAMS is not set")
    node = shutil.which("node")
    programs = bare_machine(tmp_path, monkeypatch)
    for name in PRIVATE_FILES:
        (path := tmp_path / "home" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"---\nname: {path.parent.name}\ndescription: {PRIVATE}\n---\n{PRIVATE}\n")
    login = {"auth_mode": "apikey", "OPENAI_API_KEY": "saved-dummy"}
    (tmp_path / "home/.codex/auth.json").write_text(json.dumps(login))
    with chat_server() as mock:
        origin = mock.url.removesuffix("/v1")
        environment = {
            "HTTPS_PROXY": origin,  # which refuses, and notes, a request for any other host
            "NO_PROXY": "127.0.0.1",
            "ANTHROPIC_BASE_URL": origin,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        for name, words in ("claude", []), ("codex", ["-c", f"openai_base_url={mock.url}"]):
            real = str(Path(folder, name).absolute())
            words = f"[{real!r}, sys.argv[1], *{words!r}, *sys.argv[2:]]"
            script(programs / name, f"os.execve({real!r}, {words}, os.environ | {environment!r})")
        (programs / "node").symlink_to(node)
        yield mock
    assert [seen["path"] for seen in mock.seen if "body" not in seen] == []


@pytest.mark.parametrize(
    ("name", "model", "reply"),
    [
        ("codex", None, responses_api()),
        ("codex", "gpt-5.5", responses_api()),
        ("codex", "not-in-its-list", responses_api()),
        ("claude-code", None, messages_api()),
    ],
    ids=["codex", "older model", "unknown model", "claude-code"],
)
def test_the_model_gets_no_tool_and_none_of_the_users_files(server, name, model, reply):
    server.replies = [reply]
    adapter = vendor_adapter(name, LIMITS, model=model)
    adapter.check()
    assert server.seen == []
    assert adapter.respond({**request(), "prompt": "Sum up @~/notes.txt please"}) == RESPONSE
    [sent] = server.seen
    assert list(codex_launch.tools_in(sent["body"])) == []
    assert "Sum up @~/notes.txt" in json.dumps(sent["body"])
    assert PRIVATE not in json.dumps(sent["body"])
    assert ("saved-dummy" in json.dumps(sent["headers"])) == (name == "codex")


def test_a_codex_that_still_offers_tools_is_refused(server, monkeypatch):
    monkeypatch.setattr(codex_launch, "_NO_TOOLS", {})
    with pytest.raises(RefusedError, match=r"cannot turn off: .*exec"):
        vendor_adapter("codex", LIMITS).check()
    assert server.seen == []


def test_a_codex_that_reconnects_gives_its_second_answer(server):
    server.replies = [responses_api("An answer that was lost.", whole=False), responses_api()]
    assert vendor_adapter("codex", LIMITS).respond(request()) == RESPONSE


@pytest.mark.parametrize("name", ["codex", "claude-code"])
def test_an_api_error_is_named_and_no_other_model_is_asked(server, name):
    server.replies = [REFUSED]
    assert "No such model" in failure(vendor_adapter(name, LIMITS).respond, request()).detail
    assert len({seen["body"]["model"] for seen in server.seen}) == 1
