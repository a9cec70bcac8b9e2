"""What a model is shown of a request."""

import json

from ....ledger.format.canonical import Json


def task_of(request: Json) -> str:
    """Leave out the id, which hints at the answer. Each adapter presents the vocabulary itself."""
    facts = {name: fact for name, fact in request["context"].items() if name != "vocabulary"}
    return (
        f"subjectDigest: {request['subjectDigest']}\n"
        f"manifest: {json.dumps(request['manifest'], ensure_ascii=False)}\n"
        f"context: {json.dumps(facts, ensure_ascii=False)}\n\n"
        f"Your task: {request['prompt']}"
    )
