import sys

import pytest

from kya.commands.connectors.agents.function import FunctionAdapter
from kya.commands.connectors.agents.limits import Limits
from kya.ledger.format.errors import RefusedError
from tests.commands.connectors.agents.doubles import failure, script

AGENTS = """
from __future__ import annotations
import dataclasses, os, sys, threading, time
from neighbour import WORD

print("imported")

@dataclasses.dataclass
class Agent:
    word: str

    def answer(self, request):
        return self.word

instance = Agent(WORD)

def echo(request):
    print("chatter")
    os.system("echo more chatter")
    threading.Thread(target=time.sleep, args=(600,)).start()
    return request

async def later(request):
    import asyncio
    await asyncio.sleep(0)
    return request

def environment(request): return [os.environ.get("NAMED"), os.environ.get("UNNAMED"), sys.argv[1:]]
def hang(request): time.sleep(600)
def crash(request): raise KeyError("two\\nlines")
def leave(request): sys.exit(0)
def vanish(request): os._exit(0)
def no_json(request): return {1, 2}
def no_number(request): return float("nan")
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "agents.py").write_text(AGENTS)
    (tmp_path / "neighbour.py").write_text("WORD = 'nearby'")
    monkeypatch.chdir(tmp_path)


def respond(function, request=None, variables=None, **limits):
    return FunctionAdapter(function, limits=Limits(**limits), variables=variables).respond(
        request or {}
    )


@pytest.mark.parametrize("function", ["agents:echo", "agents.py:echo", "agents:later"])
def test_the_return_value_is_the_response_whatever_else_is_printed(function):
    assert respond(function, {"prompt": "né 😀"}) == {"prompt": "né 😀"}


def test_a_file_elsewhere_finds_its_neighbours(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path.parent)
    assert respond(f"{tmp_path}/agents.py:instance.answer") == "nearby"


def test_a_module_is_found_on_pythonpath(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path.parent)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert respond("agents:instance.answer") == "nearby"


def test_only_named_variables_and_no_arguments_are_passed(monkeypatch):
    monkeypatch.setenv("UNNAMED", "1")
    assert respond("agents:environment", variables={"NAMED": "2"}) == ["2", None, []]


def test_another_interpreter_can_be_named(tmp_path):
    body = f"os.environ['NAMED'] = 'other'; os.execv({sys.executable!r}, ['python', *sys.argv[1:]])"
    adapter = FunctionAdapter("agents:environment", python=script(tmp_path / "py", body))
    assert adapter.respond({})[0] == "other"


@pytest.mark.parametrize(
    ("name", "code", "detail"),
    [
        ("crash", "NONZERO_EXIT", "KeyError"),
        ("leave", "NONZERO_EXIT", "SystemExit"),
        ("vanish", "MALFORMED_JSON", "one JSON value"),
        ("no_json", "NONZERO_EXIT", "not JSON serializable"),
        ("no_number", "NONZERO_EXIT", "ValueError"),
    ],
)
def test_a_bad_call_is_an_error_with_a_cause(name, code, detail):
    error = failure(respond, f"agents:{name}")
    assert error.code == code
    assert detail in error.detail
    assert "Traceback" not in error.detail


def test_a_hang_times_out():
    assert failure(lambda: respond("agents:hang", seconds=0.3)).code == "TIMEOUT"


def test_cancel_aborts_later_calls():
    adapter = FunctionAdapter("agents:echo")
    adapter.cancel()
    assert failure(adapter.respond, {}).code == "ABORTED"


def test_the_check_loads_without_calling():
    adapter = FunctionAdapter("agents:crash")
    adapter.check()
    assert failure(adapter.respond, {}).code == "NONZERO_EXIT"


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        ("agents", "neither module:function"),
        ("absent:echo", "No module named 'absent'"),
        ("limits:Limits", "No module named 'limits'"),  # a file beside the host program
        ("absent.py:echo", "No such file"),
        ("agents:absent", "has no attribute 'absent'"),
        ("agents:WORD", "WORD is not callable"),
    ],
)
def test_a_function_that_does_not_load_is_refused(function, cause):
    with pytest.raises(RefusedError, match=cause):
        FunctionAdapter(function).check()
