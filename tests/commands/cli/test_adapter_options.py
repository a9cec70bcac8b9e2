"""The decorator on a command of its own, which asks the adapter one question."""

import json
import shlex

import click
import pytest

from kya.commands.cli.adapter_options import adapter_options
from kya.ledger.format.errors import RefusedError
from tests.commands.connectors.agents.doubles import (
    RESPONSE,
    bare_machine,
    call,
    chat_server,
    failure,
    request,
    says,
    script,
)
from tests.projections.campaigns.transcripts.samples import claude_result

KEY = "sk-test-0123456789"


@click.command()
@click.option("--other", default="kept")
@adapter_options
def ask(other, adapter):
    assert other == "kept"
    return adapter.origin, adapter.respond(request())


def invoke(line):
    return ask.main(shlex.split(line), standalone_mode=False)


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return bare_machine(tmp_path, monkeypatch)


def test_a_reference_mode_is_a_fixture():
    origin, response = invoke("--adapter reference --mode silent")
    assert (origin.source, response["final"]["status"]) == ("fixture", "abstained")
    assert invoke("--adapter reference")[0].mode == "careful"


def test_a_command_gets_its_own_flags_and_the_named_variables(programs, monkeypatch):
    monkeypatch.setenv("NAMED", "1")
    script(programs / "agent", "print(json.dumps([os.environ['NAMED'], *sys.argv[1:]]))")
    origin, response = invoke("--adapter command --env NAMED -- agent --model x --timeout")
    assert (origin.source, response) == ("runtime", ["1", "--model", "x", "--timeout"])


def test_the_limits_reach_the_adapter(programs):
    script(programs / "agent", "print('x' * 11, flush=True); time.sleep(600)")
    assert failure(invoke, "--adapter command --timeout 0.1 -- agent").code == "TIMEOUT"
    assert failure(invoke, "--adapter command --max-output 10 -- agent").code == "OUTPUT_LIMIT"


def test_a_function_is_tried_first_unless_told_not_to(tmp_path):
    (tmp_path / "agent.py").write_text("def answer(request): return request['scenarioId']")
    assert invoke("--adapter python --function agent:answer")[1] == "authority.refusal"
    with pytest.raises(RefusedError, match="cannot load agent:typo"):
        invoke("--adapter python --function agent:typo")
    unchecked = "--adapter python --function agent:typo --no-preflight"
    assert failure(invoke, unchecked).code == "NONZERO_EXIT"


def test_a_chat_endpoint_gets_the_named_key_and_the_parameters(monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY + "\r\n")
    monkeypatch.setenv("OPENAI_API_KEY", "unnamed")
    with chat_server(says(call("finish", **RESPONSE["final"]))) as server:
        line = f"--adapter chat --url {server.url} --model small"
        named = "--api-key-env MY_KEY --param temperature=0 --param reasoning_effort=low"
        assert invoke(f"{line} {named}")[1] == RESPONSE
        invoke(f"{line} --no-preflight")
    _trial, with_key, without = server.seen
    assert with_key["headers"]["Authorization"] == f"Bearer {KEY}"
    assert with_key["body"].items() >= {"temperature": 0, "reasoning_effort": "low"}.items()
    assert "Authorization" not in without["headers"]


def test_a_vendor_is_shown_first_and_started_only_on_request(programs, tmp_path, capsys):
    started = tmp_path / "started"
    body = f"os.mkdir({str(started)!r}); print({json.dumps(claude_result())!r})"
    shown = f"{script(programs / 'claude', body)} --print --output-format json --verbose --tools ''"
    with pytest.raises(RefusedError, match="--launch"):
        invoke("--adapter claude-code")
    assert shown in capsys.readouterr().err
    assert not started.exists()

    origin, response = invoke("--adapter claude-code --launch")
    assert shown in capsys.readouterr().err
    assert (origin.source, response, started.exists()) == ("declaration", RESPONSE, True)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--adapter command", "needs a program after --"),
        ("--adapter python", "needs --function"),
        ("--adapter chat --model small", "needs --url"),
        ("--adapter chat --url v1", "needs --model"),
        ("--adapter reference --mode kind", "not a reference mode"),
        ("--adapter reference --timeout 30", "--timeout is for --adapter command or python"),
        ("--adapter reference -- agent", "after -- is for --adapter command, not reference"),
        ("--adapter command --mode careful -- agent", "--mode is for --adapter reference"),
        ("--adapter command --launch -- agent", "--launch is for --adapter claude-code or codex"),
        ("--adapter chat --env HOME", "--env is for"),
        ("--adapter command --env KYA_TEST_UNSET -- agent", "KYA_TEST_UNSET is not set"),
        (f"--adapter command --env NAME={KEY} -- agent", "not a value"),
        (f"--adapter chat --url v1 --model small --api-key-env {KEY}", "not a value"),
    ],
)
def test_flags_that_do_not_fit_are_refused(line, message):
    with pytest.raises(RefusedError, match=message) as caught:
        invoke(line)
    assert KEY not in str(caught.value)


def test_a_parameter_needs_a_value():
    with chat_server() as server, pytest.raises(RefusedError, match="NAME=VALUE"):
        invoke(f"--adapter chat --url {server.url} --model small --param temperature")


@pytest.mark.parametrize("seconds", ["0", "-1", "nan", "inf", "soon"])
def test_a_time_limit_must_be_able_to_run_out(seconds):
    with pytest.raises(click.BadParameter):
        invoke(f"--adapter command --timeout {seconds} -- agent")
