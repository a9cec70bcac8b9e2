"""Streams: named subsequences of the ledger, each with a running hash of its events."""

from functools import reduce
from typing import NamedTuple

from ..format.canonical import sha256

LEDGER_STREAM = "ledger"
EMPTY = bytes(32)


def subject_stream(subject: str) -> str:
    return f"subject:{subject}"


def agent_stream(agent_id: str) -> str:
    return f"agent:{agent_id}"


def campaign_stream(campaign: str) -> str:
    return f"campaign:{campaign}"


def document_stream(digest: str) -> str:
    return f"doc:{digest}"


def stream_key(name: str) -> bytes:
    return sha256(name.encode(errors="surrogatepass"))


def state_after(state: bytes, event_digest: bytes) -> bytes:
    return sha256(b"\x04" + state + event_digest)


class StreamTip(NamedTuple):
    """How many events a stream has, and the state that commits to all of them in order."""

    length: int = 0
    state: bytes = EMPTY

    def after(self, *event_digests: bytes) -> "StreamTip":
        state = reduce(state_after, event_digests, self.state)
        return StreamTip(self.length + len(event_digests), state)
