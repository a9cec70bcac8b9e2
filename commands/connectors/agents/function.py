"""A Python function as an agent. It gets its own process, since a thread cannot be killed."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ....ledger.format.canonical import Json
from ....ledger.format.errors import RefusedError
from .command import find_program, request_line, response_in
from .limits import DEFAULT_LIMITS, Limits
from .processes import Processes
from .protocol import AdapterError, Origin

_HOST = Path(__file__).with_name("function_host.py")


class FunctionAdapter:
    """Calls `module:function` or `file.py:function` with each request, in a fresh `python`."""

    origin = Origin("runtime", "python-callable")

    def __init__(
        self,
        function: str,
        *,
        limits: Limits = DEFAULT_LIMITS,
        variables: Mapping[str, str] | None = None,
        python: str | None = None,
    ) -> None:
        where, _, name = function.rpartition(":")
        if not where or not name:
            raise RefusedError(f"{function!r} is neither module:function nor file.py:function")
        self._function = function
        self._command = [find_program(python or sys.executable), str(_HOST), where, name]
        search = {"PYTHONPATH": os.environ["PYTHONPATH"]} if "PYTHONPATH" in os.environ else {}
        self._processes = Processes(limits, search, variables)

    def check(self) -> None:
        """Load the function without calling it, and refuse one that does not load."""
        try:
            self._processes.run([*self._command, "load"])
        except AdapterError as error:
            raise RefusedError(f"cannot load {self._function}: {error.detail}") from None

    def respond(self, request: Json) -> Any:
        return response_in(self._processes.run([*self._command, "call"], request_line(request)))

    def cancel(self) -> None:
        self._processes.cancel()
