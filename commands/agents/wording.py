"""What a model is shown of a request."""

from ...ledger.canonical import Json


def task_of(request: Json) -> Json:
    """Leave out the id, which hints at the answer. Each adapter presents the vocabulary itself."""
    facts = {name: fact for name, fact in request["context"].items() if name != "vocabulary"}
    return {
        "subjectDigest": request["subjectDigest"],
        "manifest": request["manifest"],
        "context": facts,
        "task": request["prompt"],
    }
