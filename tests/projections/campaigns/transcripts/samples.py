"""Made-up transcripts, in the forms that the two programs document."""

import json

from tests.commands.connectors.agents.doubles import RESPONSE

ANSWER = json.dumps(RESPONSE)


def claude_result(**changes):
    result = {"type": "result", "subtype": "success", "is_error": False, "result": ANSWER}
    return {name: value for name, value in {**result, **changes}.items() if value is not None}


def item(kind, event="item.completed", **members):
    return {"type": event, "item": {"id": f"item-{kind}", "type": kind, **members}}


def message(text=ANSWER, **members):
    return item("agent_message", text=text, **members)


def json_lines(*events):
    return "".join(json.dumps(event, ensure_ascii=False) + "\n" for event in events).encode()


def codex_events(*middle, ending="turn.completed"):
    opening = [{"type": "thread.started", "thread_id": "t-1"}, {"type": "turn.started"}]
    return [*opening, *middle, *([{"type": ending}] if ending else [])]


def codex_lines(*middle, ending="turn.completed"):
    return json_lines(*codex_events(*middle, ending=ending))
