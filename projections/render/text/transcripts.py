"""A saved transcript, accepted or not."""

from collections import Counter
from collections.abc import Iterator

from ....ledger.format.canonical import canon
from ...campaigns.transcripts.observation import NativeObservation


def transcript_text(observation: NativeObservation) -> Iterator[str]:
    if observation["accepted"] and (response := observation["response"]):
        yield "Accepted as a declaration, which never scores."
        yield f"  actions: {canon(response['actions']).decode()}"
        yield f"  final: {canon(response['final']).decode()}"
        return
    yield "Not accepted."
    if observation["runtimeStatus"] == "failed":
        yield "  The run failed."
    if kinds := Counter(attempt["kind"] for attempt in observation["toolAttempts"]):
        yield "  Tool events: " + ", ".join(f"{count} {kind}" for kind, count in kinds.items())
