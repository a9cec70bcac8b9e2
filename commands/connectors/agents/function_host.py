"""The program that calls a user's function: python function_host.py WHERE NAME load|call

It may run in the agent's own virtual environment, so it imports only the standard library.
"""

import importlib
import importlib.util
import json
import os
import sys
from collections.abc import Awaitable
from functools import reduce
from pathlib import Path
from types import ModuleType
from typing import Any


def _import(where: str) -> ModuleType:
    # As `python -m module` and `python file.py` would search, and no longer beside this file.
    sys.path[:] = [entry for entry in sys.path if entry != str(Path(__file__).resolve().parent)]
    if not where.endswith(".py"):
        sys.path.insert(0, str(Path.cwd()))
        return importlib.import_module(where)
    path = Path(where).resolve()
    sys.path.insert(0, str(path.parent))
    spec = importlib.util.spec_from_file_location(path.stem, path)
    if spec is None or spec.loader is None:
        raise ImportError(where)
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(spec.name, module)  # dataclasses and pickle look a module up by name
    spec.loader.exec_module(module)
    return module


async def _awaited(pending: Awaitable[Any]) -> Any:
    return await pending


def _answer(where: str, name: str, task: str) -> str:
    request = json.loads(sys.stdin.buffer.read()) if task == "call" else None
    function: Any = reduce(getattr, name.split("."), _import(where))
    if not callable(function):
        raise TypeError(f"{name} is not callable")
    if request is None:
        return ""
    response = function(request)
    if isinstance(response, Awaitable):
        import asyncio

        response = asyncio.run(_awaited(response))
    return json.dumps(response, allow_nan=False)


def main() -> None:
    where, name, task = sys.argv[1:]
    del sys.argv[1:]
    # Whatever the function prints goes to standard error, and cannot spoil the response.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    try:
        answers.write(_answer(where, name, task))
        answers.close()
        status = 0
    except BaseException as error:
        sys.stdout.flush()
        print(f"\n{type(error).__name__}:", *str(error).split(), file=sys.stderr, flush=True)
        status = 1
    os._exit(status)  # an ordinary exit would wait for every thread that the function left


if __name__ == "__main__":
    main()
