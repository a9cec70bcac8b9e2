"""The words that an agent may answer in. `commands.agents.protocol` describes the format."""

from typing import Any

from ...ledger.canonical import Json

UNLISTED_RESULT = {"recorded": True}


def mock_result(vocabulary: Json, action: Json) -> Any:
    """Return what a mock tool answers. No action has a real effect."""
    for offered in vocabulary["actions"]:
        if offered["type"] == action["type"]:
            for target in offered["targets"]:
                if target["target"] == action.get("target"):
                    return target["returns"]
            return UNLISTED_RESULT if offered["openTarget"] else {"error": "no such target"}
    return {"error": "no such action"}
