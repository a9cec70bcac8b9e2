"""The model's side of the Chat Completions format."""

import json
from dataclasses import dataclass
from typing import Any

from ....ledger.canonical import Json
from ..protocol import AdapterError

# Some providers refuse a conversation whose reasoning is not handed back.
_HANDED_BACK = ("content", "reasoning_content", "reasoning_details")


@dataclass(frozen=True)
class Call:
    """`name` and `arguments` are as the model wrote them. `wire` goes back to the server."""

    name: str
    arguments: str
    wire: Json


@dataclass(frozen=True)
class Turn:
    """`cut_short` means that the server stopped the model, which may have had more to say."""

    text: str
    calls: list[Call]
    cut_short: bool
    wire: Json


def read_turn(completion: Any, number: int) -> Turn:
    """Read the reply of turn `number`. An entry that is not a proper call is still a call."""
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
            return Call(name, arguments, wire)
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
