"""Any program as an agent: a request on its standard input, a response on its standard output."""

import shutil
from collections.abc import Mapping, Sequence
from typing import Any

from ....ledger.format.canonical import Json, canon, parse
from ....ledger.format.errors import RefusedError
from ....projections.campaigns.scenarios.responses import MAX_MESSAGE_BYTES
from .details import excerpt
from .limits import DEFAULT_LIMITS, Limits
from .processes import Processes
from .protocol import AdapterError, Origin

_MAX_ARGUMENTS = 128


class CommandAdapter:
    """Starts the command once for each check, with no shell. `variables` join its environment."""

    origin = Origin("runtime", "command-json")

    def __init__(
        self,
        command: Sequence[str],
        *,
        limits: Limits = DEFAULT_LIMITS,
        variables: Mapping[str, str] | None = None,
    ) -> None:
        if len(command) > 1 + _MAX_ARGUMENTS:
            raise RefusedError(f"an agent's command takes at most {_MAX_ARGUMENTS} arguments")
        self._command = [find_program(command[0]), *command[1:]]
        self._processes = Processes(limits, secrets=variables)

    def respond(self, request: Json) -> Any:
        return response_in(self._processes.run(self._command, request_line(request)))

    def cancel(self) -> None:
        self._processes.cancel()


def find_program(name: str) -> str:
    """Refuse a mistyped name now: once started, an attempt counts even if it errors."""
    if program := shutil.which(name):
        return program
    hint = "give the program and its arguments as separate words" if " " in name else None
    raise RefusedError(
        f"{name!r} is not a program that can be run; "
        + (hint or "check its path, and that it is executable")
    )


def request_line(request: Json) -> bytes:
    line = canon(request) + b"\n"
    if len(line) > MAX_MESSAGE_BYTES:
        raise AdapterError("INPUT_LIMIT", f"the request is over {MAX_MESSAGE_BYTES:,} bytes")
    return line


def response_in(stdout: bytes) -> Any:
    try:
        return parse(stdout.decode())
    except (UnicodeDecodeError, RefusedError) as error:
        problem = f"standard output must hold one JSON value and no logging: {error}"
        raise AdapterError("MALFORMED_JSON", excerpt(problem)) from None
