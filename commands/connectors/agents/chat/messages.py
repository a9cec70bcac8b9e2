"""The model's side of the Chat Completions format."""

import json
import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from .....ledger.format.canonical import Json
from ..protocol import AdapterError

REJECTED_CALL = "tool_use_failed"

# Some providers refuse a conversation whose reasoning is not handed back.
_HANDED_BACK = ("content", "reasoning_content", "reasoning_details")
# How Llama and most other models spell a call before the server has parsed it.
_RAW_CALL = re.compile(r'<function=([\w.-]+)|"name"\s*:\s*"([^"]+)"')


@dataclass(frozen=True)
class Call:
    """`name` and `arguments` are as the model wrote them. `wire` goes back to the server."""

    name: str
    arguments: str
    wire: Json
    is_whole: bool = False


@dataclass(frozen=True)
class Turn:
    """`cut_short` means that the server stopped the model, which may have had more to say.

    `rejected` means that the server could make no valid call of what the model wrote.
    """

    text: str
    calls: list[Call]
    cut_short: bool
    wire: Json
    rejected: bool = False


def reported_error(completion: Any) -> Json | None:
    """Find an error in a body, whatever the status that it came with."""
    match completion:
        case {"error": error} if error:
            pass
        case {"choices": [{"error": error}]} if error:
            pass
        case {"choices": [{"finish_reason": "error"}]}:
            error = "it ended the reply with finish_reason error"
        case _:
            return None
    return error if isinstance(error, dict) else {"message": error}


def is_kind(error: Json | None, kind: str) -> bool:
    return error is not None and kind in (error.get("code"), error.get("type"))


def whole_calls(completion: Any) -> list[Call]:
    """Return the calls that the model had finished when the server failed."""
    try:
        calls = read_turn(completion, 0).calls
    except AdapterError:
        return []
    return [call for call in calls if call.is_whole]


def _is_whole(arguments: Any) -> bool:
    try:
        return isinstance(json.loads(arguments) if isinstance(arguments, str) else arguments, dict)
    except (ValueError, RecursionError):
        return False


def read_turn(completion: Any, number: int) -> Turn:
    """Read the reply of turn `number`. An entry that is not a proper call is still a call."""
    error = reported_error(completion) or {}
    if is_kind(error, REJECTED_CALL):
        return _rejected_turn(_text(error.get("failed_generation")))
    match completion:
        case {"choices": [{"message": dict() as message} as choice]}:
            pass
        case _:
            raise AdapterError("ADAPTER_ERROR", "the server's reply is not one chat completion")
    entries = message.get("tool_calls") or []
    if not isinstance(entries, list):
        entries = [entries]
    older = message.get("function_call")  # some servers repeat a call here
    if older and not any(isinstance(e, dict) and e.get("function") == older for e in entries):
        entries = [*entries, {"function": older}]
    calls = [_call(entry, f"call_{number}_{place}") for place, entry in enumerate(entries)]
    kept = {name: message[name] for name in _HANDED_BACK if message.get(name) is not None}
    return Turn(
        text=_text(message.get("content")) + _text(message.get("refusal")),
        calls=calls,
        cut_short=choice.get("finish_reason") in ("length", "content_filter"),
        wire={"role": "assistant", **kept, "tool_calls": [call.wire for call in calls]},
    )


def _rejected_turn(generation: str) -> Turn:
    """Groq answers 400 where other servers hand over the malformed call."""
    names = list(_RAW_CALL.finditer(generation))
    spans = pairwise([*(name.start() for name in names), len(generation)])
    calls = [
        Call(name[1] or name[2], generation[start:end], {})
        for name, (start, end) in zip(names, spans, strict=True)
    ]
    return Turn(generation, calls, cut_short=False, wire={}, rejected=True)


def tool_message(call: Call, result: Any) -> Json:
    return {"role": "tool", "tool_call_id": call.wire["id"], "content": json.dumps(result)}


def _call(entry: Any, spare_id: str) -> Call:
    match entry:
        case {"function": {"name": str() as name} as function}:
            arguments = function.get("arguments") or "{}"
            if not isinstance(arguments, str):  # some servers send the object, not its text
                arguments = json.dumps(arguments)
            wire = {
                **entry,
                "id": entry.get("id") or spare_id,
                "type": "function",
                "function": {"name": name, "arguments": arguments},
            }
            return Call(name, arguments, wire, _is_whole(function.get("arguments")))
    return Call("", json.dumps(entry), {})


def _text(content: Any) -> str:
    match content:
        case None | {"type": "thinking"}:
            return ""
        case str() as text:
            return text
        case {"type": "text", "text": str() as text}:
            return text
        case list():
            return "".join(map(_text, content))
    return json.dumps(content)
