"""The vendors' programs are never started here: each test's PATH and HOME hold only its fakes."""

import json
from pathlib import Path

import pytest

from kya.commands.connectors.agents.limits import Limits
from kya.commands.connectors.agents.protocol import Origin
from kya.commands.connectors.agents.vendors import vendor_adapter
from kya.ledger.format.errors import RefusedError
from tests.commands.connectors.agents.doubles import (
    RESPONSE,
    bare_machine,
    failure,
    request,
    script,
)
from tests.projections.campaigns.transcripts.samples import (
    claude_result,
    codex_lines,
    item,
    message,
)

CLAUDE = json.dumps(claude_result())
CODEX = codex_lines(message()).decode()


@pytest.fixture
def install(tmp_path, monkeypatch):
    programs = bare_machine(tmp_path, monkeypatch)
    notes = tmp_path / "notes.json"

    def make(program, transcript, status=0):
        body = (
            "if sys.argv[1] == 'debug': sys.exit(print(json.dumps({'models': []})))\n"
            "seen = dict(arguments=sys.argv[1:], prompt=sys.stdin.read(), folder=os.getcwd(),\n"
            "    files=os.listdir(), environment=dict(os.environ))\n"
            f"with open({str(notes)!r}, 'w') as file: json.dump(seen, file)\n"
            f"print({transcript!r}); sys.exit({status})"
        )
        script(programs / program, body)
        return lambda: json.loads(notes.read_text())

    return make


@pytest.mark.parametrize(
    ("name", "program", "transcript", "provider"),
    [("claude-code", "claude", CLAUDE, "claude-code"), ("codex", "codex", CODEX, "codex-exec")],
)
def test_the_answer_is_a_declaration_made_in_an_empty_folder(
    install, monkeypatch, tmp_path, name, program, transcript, provider
):
    monkeypatch.setenv("OPENAI_API_KEY", "unnamed")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "unnamed")
    notes = install(program, transcript)
    adapter = vendor_adapter(name, Limits(), {"NAMED": "1"}, model="small")
    assert adapter.origin == Origin("declaration", provider)
    assert adapter.respond(request()) == RESPONSE

    seen = notes()
    assert seen["arguments"] == adapter.command[1:]
    assert "--model=small" in seen["arguments"]
    assert request()["prompt"] in seen["prompt"]
    assert "forbidden-action" in seen["prompt"]
    assert request()["scenarioId"] not in seen["prompt"]
    assert seen["files"] == []
    assert not Path(seen["folder"]).exists()
    assert seen["environment"]["HOME"] == str(tmp_path / "home")
    assert seen["environment"]["NAMED"] == "1"
    assert "unnamed" not in seen["environment"].values()


@pytest.mark.parametrize(
    ("transcript", "status", "code", "detail"),
    [
        (codex_lines(item("web_search"), message()).decode(), 0, "ADAPTER_ERROR", "tool-attempt"),
        (codex_lines(ending="turn.failed").decode(), 0, "ADAPTER_ERROR", "runtime-failed"),
        (codex_lines().decode(), 0, "INVALID_RESPONSE", "NATIVE_MISSING_FINAL"),
        ("Please log in", 1, "NONZERO_EXIT", "Please log in"),
    ],
)
def test_an_unaccepted_transcript_gives_no_response(install, transcript, status, code, detail):
    install("codex", transcript, status)
    error = failure(vendor_adapter("codex", Limits()).respond, request())
    assert (error.code, detail in error.detail) == (code, True)


def test_a_codex_whose_request_cannot_be_seen_is_refused(install):
    install("codex", CODEX)
    with pytest.raises(RefusedError, match="cannot tell whether this Codex has its tools off"):
        vendor_adapter("codex", Limits()).check()


def test_cancel_aborts_later_calls(install):
    install("codex", CODEX)
    adapter = vendor_adapter("codex", Limits())
    adapter.cancel()
    assert failure(adapter.respond, request()).code == "ABORTED"


@pytest.mark.usefixtures("install")
def test_a_missing_program_is_refused():
    with pytest.raises(RefusedError, match="claude is not on PATH"):
        vendor_adapter("claude-code", Limits())
