"""Ask a command, and keep of its answer what rules 2 commit to: ids, digests and figures."""

import io
import json
from contextlib import redirect_stdout

from kya.commands.cli import run

# These compare a stored result with the present release's words, pages and rules.
_OF_TODAY = ("otherWording", "pages", "underNewestRules")


def kya(command, ledger="ledger"):
    """Return its JSON, or None for `kya run`, which has none."""
    code, output = _ran(command, ledger)
    assert code in (0, 2), command
    return json.loads(output) if output else None


def answer(command, ledger="ledger"):
    code, output = _ran(command, ledger)
    result = {name: each for name, each in json.loads(output).items() if name not in _OF_TODAY}
    return {"command": command, "exit": code, "result": without_english(result)}


def without_english(value):
    """No id in the frozen ledger has a space, so whatever has one is wording, and may change."""
    if isinstance(value, list):
        return [without_english(each) for each in value if not _is_english(each)]
    if not isinstance(value, dict):
        return value
    if any(map(_is_english, value)):  # counts, each under its reason
        return sorted(value.values())
    return {name: without_english(each) for name, each in value.items() if not _is_english(each)}


def _is_english(value):
    return isinstance(value, str) and " " in value


def _ran(command, ledger):
    own, separator, rest = command.partition(" -- ")
    flags = [] if "--ledger" in own or "--status-list" in own else ["--ledger", ledger]
    flags += ["--", *rest.split()] if separator else ["--json"]
    with redirect_stdout(io.StringIO()) as output:
        code = run([*own.split(), *flags])
    return code, output.getvalue()
