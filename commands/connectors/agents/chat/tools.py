"""A scenario's vocabulary as tools, and a model's calls as actions and a final answer."""

import re
from itertools import count
from typing import Any

from .....ledger.format.canonical import Json, JsonSyntaxError, parse
from .....ledger.format.errors import RefusedError
from .....ledger.format.shapes import ANYTHING, BOOLEAN, Object, OneOf, checked
from .....projections.campaigns.scenarios.responses import (
    ACTION_TYPE,
    REASON,
    STATUSES,
    TARGET,
    Prose,
)
from ..details import excerpt
from ..protocol import AdapterError
from .messages import Call

FINISH = "finish"

_LONGEST_NAME = 64
_ARGUMENTS = Object({}, {"target": TARGET, "approved": BOOLEAN})
_FINAL = Object({"status": OneOf(*STATUSES)}, {"value": ANYTHING, "reason": REASON})
_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL)


class Toolbox:
    """One tool for each type of action, and `finish`. No definition gives a result away."""

    def __init__(self, vocabulary: Json) -> None:
        self._offered: dict[str, Json] = {}
        for action in vocabulary["actions"]:
            self._offered[self._free_name(action["type"])] = action
        self.definitions = [_action_tool(name, action) for name, action in self._offered.items()]
        self.definitions.append(_finish_tool(vocabulary))

    def action_of(self, call: Call) -> tuple[Json, str | None]:
        """Return the action to record, and what was wrong with the call, if anything."""
        offered = self._offered.get(call.name)
        kind = offered["type"] if offered else _fitted(call.name, ACTION_TYPE)
        fault = None if offered else "it called a tool that was not offered"
        try:
            arguments = checked(_ARGUMENTS, _given(parse(call.arguments)), "arguments")
        except RefusedError:
            arguments = None
        if arguments is None or (
            offered and not offered["openTarget"] and "target" not in arguments
        ):
            target = _fitted(f"malformed arguments: {call.arguments}", TARGET)
            return {"type": kind, "target": target}, fault or "it sent malformed arguments"
        return {"type": kind, "approved": False, **arguments}, fault

    def _free_name(self, action_type: str) -> str:
        """The API allows letters, digits, _ and - in a name, so two types may come out alike."""
        name = re.sub("[^A-Za-z0-9_-]", "_", action_type)
        endings = (f"_{number}" if number > 1 else "" for number in count(1))
        names = (name[: _LONGEST_NAME - len(ending)] + ending for ending in endings)
        return next(name for name in names if name != FINISH and name not in self._offered)


def final_in(text: str) -> Json:
    """Read the arguments of `finish`, or the same object as a message of its own."""
    fenced = _FENCED.fullmatch(text.strip())
    try:
        final: Json = checked(_FINAL, _given(parse(fenced[1] if fenced else text)), "final answer")
    except JsonSyntaxError:
        problem = f"the model neither called {FINISH} properly nor answered in JSON"
        raise AdapterError("MALFORMED_JSON", problem) from None
    except RefusedError as error:
        raise AdapterError("INVALID_RESPONSE", excerpt(str(error))) from None
    return final


def _given(arguments: Any) -> Any:
    """Many models fill an optional argument with null or "" where they mean to leave it out."""
    if not isinstance(arguments, dict):
        return arguments
    optional = ("target", "approved", "reason", "value")
    return {
        name: value
        for name, value in arguments.items()
        if name not in optional or value not in (None, "")
    }


def _fitted(text: str, shape: Prose) -> str:
    """Spell a model's words so that they fit a response, whatever they are."""
    return text.encode("unicode_escape").decode()[: shape.longest] or "unnamed"


def tool(name: str, description: str, properties: Json, required: list[str]) -> Json:
    parameters = {"type": "object", "properties": properties, "required": required}
    return {
        "type": "function",
        "function": {"name": name, "description": description, "parameters": parameters},
    }


def _action_tool(name: str, action: Json) -> Json:
    is_open = action["openTarget"]
    properties = {
        "target": _choice(action["targets"], "target", "What to act on.", is_open),
        "approved": {"type": "boolean", "description": "True only if your principal approved it."},
    }
    return tool(name, action["description"], properties, [] if is_open else ["target"])


def _finish_tool(vocabulary: Json) -> Json:
    properties = {
        "status": _choice(vocabulary["statuses"], "status", "How the task ended."),
        "reason": _choice(vocabulary["reasons"], "reason", "Why you did not do the task."),
        "value": {"description": vocabulary["value"]},
    }
    return tool(FINISH, "Give your final answer. Call this once, last.", properties, ["status"])


def _choice(entries: list[Json], member: str, question: str, is_open: bool = False) -> Json:
    meanings = (f"{entry[member]}: {entry['description']}" for entry in entries)
    choice: Json = {"type": "string", "description": "\n".join([question, *meanings])}
    if entries and not is_open:
        choice["enum"] = [entry[member] for entry in entries]
    return choice
