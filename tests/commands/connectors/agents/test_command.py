import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from kya.commands.connectors.agents.command import CommandAdapter
from kya.commands.connectors.agents.limits import Limits
from kya.commands.connectors.agents.protocol import Origin
from kya.ledger.format.canonical import canon
from kya.ledger.format.errors import RefusedError
from tests.commands.connectors.agents.doubles import (
    RESPONSE,
    failure,
    is_gone,
    request,
    script,
    wait_until,
)

ANSWER = f"print({json.dumps(RESPONSE)!r}, flush=True)"


@pytest.fixture
def agent(tmp_path):
    def make(body, *arguments, variables=None, **limits):
        program = script(tmp_path / "agent", body)
        return CommandAdapter([program, *arguments], limits=Limits(**limits), variables=variables)

    return make


@pytest.fixture
def child(tmp_path):
    """Code that leaves a child holding all three pipes, and the file where its id appears."""
    note = tmp_path / "child"
    code = (
        "if not (pid := os.fork()): time.sleep(600); os._exit(0)\n"
        f"os.symlink(str(pid), {str(note)!r})\n"
    )
    return code, note


def test_the_request_arrives_as_one_canonical_line(agent):
    adapter = agent("print(json.dumps(sys.stdin.buffer.read().hex()))")
    assert bytes.fromhex(adapter.respond(request())) == canon(request()) + b"\n"
    assert adapter.origin == Origin("runtime", "command-json")


def test_arguments_reach_the_program_unexpanded(agent):
    arguments = ["$HOME", "a b", "; exit 3", "*", ""]
    assert agent("print(json.dumps(sys.argv[1:]))", *arguments).respond({}) == arguments


def test_only_named_variables_are_passed(agent, monkeypatch):
    monkeypatch.setenv("UNNAMED", "1")
    seen = agent("print(json.dumps(dict(os.environ)))", variables={"NAMED": "2"}).respond({})
    seen.pop("__CF_USER_TEXT_ENCODING", None)  # macOS adds it
    assert seen == {"PATH": os.environ["PATH"], "LANG": "C", "LC_ALL": "C", "NAMED": "2"}


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ("pass", "MALFORMED_JSON"),
        ("print('starting')\n" + ANSWER, "MALFORMED_JSON"),
        (f"{ANSWER}\n{ANSWER}", "MALFORMED_JSON"),
        ("""print('{"a": 1, "a": 2}')""", "MALFORMED_JSON"),
        ("os.write(1, b'\"\\xff\"')", "MALFORMED_JSON"),
        ("print('[' * 50000)", "MALFORMED_JSON"),
        (ANSWER + "\nsys.exit(3)", "NONZERO_EXIT"),
        (ANSWER + "\nos.kill(os.getpid(), 9)", "NONZERO_EXIT"),
        ("while True: print('x' * 9999)", "OUTPUT_LIMIT"),
        ("while True: print('x' * 9999, file=sys.stderr)", "OUTPUT_LIMIT"),
    ],
)
def test_a_bad_run_has_its_code(agent, body, code):
    assert failure(agent(body).respond, request()).code == code


@pytest.mark.parametrize("before", ["", ANSWER, "os.close(0); os.close(1); os.close(2)"])
def test_a_program_that_never_exits_times_out(agent, before):
    error = failure(agent(f"{before}\ntime.sleep(600)", seconds=0.2).respond, request())
    assert (error.code, "--timeout" in error.detail) == ("TIMEOUT", True)


def test_the_output_limit_is_exact(agent):
    assert agent("os.write(1, b'1234')", output_bytes=4).respond({}) == 1234
    assert (
        failure(agent("os.write(1, b'12345')", output_bytes=4).respond, {}).code == "OUTPUT_LIMIT"
    )


def test_a_large_request_blocks_neither_side(agent):
    large = {"prompt": "x" * 130_000}
    assert agent(ANSWER).respond(large) == RESPONSE
    talkative = agent("os.write(2, b'x' * 100000); print(len(sys.stdin.read()))")
    assert talkative.respond(large) == len(canon(large)) + 1
    assert failure(agent(ANSWER).respond, {"prompt": "x" * 131_072}).code == "INPUT_LIMIT"


def test_a_child_holding_the_pipes_is_killed_and_the_answer_kept(agent, child):
    code, note = child
    assert agent(code + ANSWER).respond(request()) == RESPONSE
    wait_until(lambda: is_gone(note.readlink()))


def test_a_child_is_killed_when_a_limit_is_passed(agent, child):
    code, note = child
    assert failure(agent(code + "while True: print('x' * 9999)").respond, {}).code == "OUTPUT_LIMIT"
    wait_until(lambda: is_gone(note.readlink()))


def test_a_child_that_left_the_group_cannot_hold_up_the_answer(agent):
    body = (
        "if not (pid := os.fork()): os.setsid(); time.sleep(60); os._exit(0)\n"
        "while os.getpgid(pid) != pid: time.sleep(0.01)\n"
        "print(pid)"
    )
    pid = agent(body).respond({})
    assert not is_gone(pid)
    os.kill(pid, signal.SIGKILL)


def test_cancel_kills_the_group_and_refuses_later_calls(agent, child):
    code, note = child
    adapter = agent(code + "time.sleep(600)")
    with ThreadPoolExecutor() as pool:
        pending = pool.submit(adapter.respond, request())
        wait_until(note.is_symlink)
        adapter.cancel()
        assert failure(pending.result).code == "ABORTED"
    wait_until(lambda: is_gone(note.readlink()))
    adapter.cancel()
    assert failure(adapter.respond, request()).code == "ABORTED"


def test_parallel_calls_get_their_own_answers(agent):
    adapter = agent("print(sys.stdin.read())")
    requests = [{"n": number} for number in range(6)]
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(adapter.respond, requests)) == requests


def test_a_crash_is_quoted_without_secrets_or_control_characters(agent):
    body = "sys.exit('first\\n\\x1b[2Jbad key ' + os.environ['KEY'] + 'x' * 999)"
    detail = failure(agent(body, variables={"KEY": "sk-0123456789"}).respond, {}).detail
    assert detail.startswith("exit status 1: \\x1b[2Jbad key [hidden]xxx")
    assert len(detail) < 400


def test_a_program_that_cannot_start_is_a_spawn_failure(agent, tmp_path):
    adapter = agent("")
    (tmp_path / "agent").write_text("no interpreter line")
    assert failure(adapter.respond, {}).code == "SPAWN_FAILED"


def test_a_mistyped_command_is_refused_before_any_run(agent, tmp_path):
    with pytest.raises(RefusedError, match="check its path"):
        CommandAdapter([str(tmp_path / "missing")])
    with pytest.raises(RefusedError, match="separate words"):
        CommandAdapter(["python agent.py"])
    with pytest.raises(RefusedError, match="at most 128"):
        agent("", *"x" * 129)
