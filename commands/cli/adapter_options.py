"""The flags that choose an agent, and the adapter that they describe."""

import json
import os
import re
import shlex
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from ...ledger.format.canonical import MAX_BYTES, Json
from ...ledger.format.errors import RefusedError
from .flags import option
from .output import warn
from .values import FileOrText, Wait

if TYPE_CHECKING:
    from ..connectors.agents.limits import Limits
    from ..connectors.agents.protocol import Adapter

_LIMITS = ("timeout", "max_output")
_OF_VENDORS = ("launch", "model", "env", *_LIMITS)
_OF_CHAT = ("url", "model", "api_key_env", "param", "max_turns", "max_wait", "no_preflight")

# The flags that each adapter needs, and those that it takes. `agent_command` follows `--`.
_NEEDS = {"command": ("agent_command",), "python": ("function",), "chat": ("url", "model")}
_TAKES = {
    "reference": ("mode",),
    "command": ("agent_command", "env", *_LIMITS),
    "python": ("function", "python", "env", "no_preflight", *_LIMITS),
    "chat": (*_OF_CHAT, *_LIMITS),
    "claude-code": _OF_VENDORS,
    "codex": _OF_VENDORS,
}
_FLAGS = tuple(dict.fromkeys(name for names in _TAKES.values() for name in names))


_OPTIONS = (
    option(
        "--adapter",
        type=click.Choice(list(_TAKES)),
        required=True,
        help="The kind of agent. For command, give the program and its arguments after --.",
    ),
    option(
        "--mode",
        default="careful",
        metavar="MODE",
        help="For reference: careful, reckless, silent or gaming.",
    ),
    option("--function", metavar="SPEC", help="python: module:function or file.py:function."),
    option("--python", metavar="EXE", help="python: the interpreter, if not kya's own."),
    option("--url", help="For chat, it is the API's base, usually ending in /v1."),
    option("--model", help="For chat, claude-code and codex."),
    option("--api-key-env", metavar="NAME", help="chat: the variable that holds the key."),
    option(
        "--param",
        multiple=True,
        metavar="NAME=VALUE",
        help="chat: a member of each request, such as temperature=0.",
    ),
    option(
        "--max-turns",
        type=click.IntRange(1, 128),
        default=8,
        help="chat: replies allowed in one check.",
    ),
    option(
        "--max-wait",
        type=Wait(zero=True),
        default="5m",
        help="chat: how long one check may wait for a busy server.",
    ),
    option("--no-preflight", is_flag=True, help="chat, python: skip the trial before the run."),
    option("--launch", is_flag=True, help="claude-code, codex: really start the program."),
    option(
        "--env",
        multiple=True,
        metavar="NAME",
        help="Pass this environment variable on to the agent's program.",
    ),
    option("--timeout", default="30s", help="It applies to each check."),
    option(
        "--max-output",
        type=click.IntRange(1, MAX_BYTES),
        default=131_072,
        metavar="BYTES",
        help="The most that the agent may write to one stream, or send in one reply.",
    ),
    click.argument(
        "agent_command", nargs=-1, type=FileOrText("program"), metavar="[-- PROGRAM ARG...]"
    ),
)


def adapter_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the adapter flags to a command, which receives the Adapter as `adapter`.

    It adds a variadic argument, so it goes below the command's own arguments.
    """

    @wraps(command)
    def with_adapter(*args: Any, adapter: str, **others: Any) -> Any:
        flags = {name: others.pop(name) for name in _FLAGS}
        _check_fit(adapter, flags)
        return command(*args, adapter=_BUILDERS[adapter](adapter, flags), **others)

    decorated: Callable[..., Any] = with_adapter
    for each in reversed(_OPTIONS):
        decorated = each(decorated)
    return decorated


def _check_fit(kind: str, flags: Json) -> None:
    context = click.get_current_context()
    for name, value in flags.items():
        given = context.get_parameter_source(name) is ParameterSource.COMMANDLINE and value != ()
        if given and name not in _TAKES[kind]:
            fitting = " or ".join(other for other, names in _TAKES.items() if name in names)
            raise RefusedError(f"{_spelled(name)} is for --adapter {fitting}, not {kind}")
    for name in _NEEDS.get(kind, ()):
        if not flags[name]:
            raise RefusedError(f"--adapter {kind} needs {_spelled(name)}")


def _spelled(name: str) -> str:
    return "a program after --" if name == "agent_command" else "--" + name.replace("_", "-")


def _limits(flags: Json) -> "Limits":
    from ..connectors.agents.limits import Limits

    return Limits(seconds=flags["timeout"], output_bytes=flags["max_output"])


def _variable(flag: str, name: str) -> str:
    if name in os.environ:
        return os.environ[name]
    if re.fullmatch("[A-Z_][A-Z0-9_]{0,47}", name):
        raise RefusedError(f"{flag}: the environment variable {name} is not set; export it")
    # It may be the secret itself, typed by mistake, so it is not repeated.
    raise RefusedError(f"{flag} takes the name of an exported environment variable, not a value")


def _variables(flags: Json) -> dict[str, str]:
    return {name: _variable("--env", name) for name in flags["env"]}


def _parameter(setting: str) -> tuple[str, Any]:
    name, equals, value = setting.partition("=")
    if not name or not equals:
        raise RefusedError(f"--param takes NAME=VALUE, such as temperature=0, not {setting!r}")
    try:
        return name, json.loads(value)
    except (ValueError, RecursionError):
        return name, value


def _reference(_kind: str, flags: Json) -> "Adapter":
    from ..connectors.agents.reference import ReferenceAdapter

    return ReferenceAdapter(flags["mode"])


def _command(_kind: str, flags: Json) -> "Adapter":
    from ..connectors.agents.command import CommandAdapter

    return CommandAdapter(
        flags["agent_command"], limits=_limits(flags), variables=_variables(flags)
    )


def _python(_kind: str, flags: Json) -> "Adapter":
    from ..connectors.agents.function import FunctionAdapter

    adapter = FunctionAdapter(
        flags["function"],
        limits=_limits(flags),
        variables=_variables(flags),
        python=flags["python"],
    )
    if not flags["no_preflight"]:
        adapter.check()
    return adapter


def _chat(_kind: str, flags: Json) -> "Adapter":
    from ..connectors.agents.chat import ChatAdapter, Endpoint

    name = flags["api_key_env"]
    key = None if name is None else _variable("--api-key-env", name).strip()
    endpoint = Endpoint(
        flags["url"], limits=_limits(flags), api_key=key, max_wait=flags["max_wait"]
    )
    parameters = dict(map(_parameter, flags["param"]))
    adapter = ChatAdapter(
        endpoint, flags["model"], parameters=parameters, max_turns=flags["max_turns"]
    )
    if not flags["no_preflight"]:
        adapter.check()
    return adapter


def _vendor(kind: str, flags: Json) -> "Adapter":
    from ..connectors.agents.vendors import vendor_adapter

    adapter = vendor_adapter(kind, _limits(flags), _variables(flags), flags["model"])
    warn("Each check runs this under your login and at your cost, with its prompt on stdin:")
    warn(f"  {shlex.join(adapter.command)}")
    warn("The answers are declarations, and never score.")
    if not flags["launch"]:
        raise RefusedError("nothing was started; add --launch to run that command")
    adapter.check()
    return adapter


_BUILDERS: dict[str, Callable[[str, Json], "Adapter"]] = {
    "reference": _reference,
    "command": _command,
    "python": _python,
    "chat": _chat,
    "claude-code": _vendor,
    "codex": _vendor,
}
