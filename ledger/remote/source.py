"""A server as a source of claims."""

from collections.abc import Iterator, Sequence

from ..errors import VerificationError
from ..events import NAME, Event, StoredEvent
from ..shapes import Array, Integer, Object, checked
from ..sources import ClaimedStream
from . import wire
from .connection import Connection

_SEAL = Object({"seal": wire.EVENT})


class RemoteSource:
    def __init__(self, base: str, token: str | None) -> None:
        self.connection = Connection(base, token)
        self._ask = self.connection.ask

    def close(self) -> None:
        self.connection.close()

    def newest_seal(self) -> StoredEvent:
        return wire.event_from_json(self._ask("/v1/head", _SEAL)["seal"])

    def seal(self, head: str) -> StoredEvent:
        return wire.event_from_json(self._ask(f"/v1/heads/{head}", _SEAL)["seal"])

    def streams(self, names: Sequence[str], seal: Event) -> list[ClaimedStream]:
        claims: list[ClaimedStream] = []
        for start in range(0, len(names), wire.MAX_STREAMS):
            asked = names[start : start + wire.MAX_STREAMS]
            body = {"names": [checked(NAME, name, f"the stream {name!a:.80}") for name in asked]}
            shape = Object({"streams": Array(wire.STREAM, 0, len(asked))})
            streams = self._ask(f"/v1/heads/{seal.digest}/streams", shape, body)["streams"]
            if len(streams) < len(asked):
                raise VerificationError("the server left out a stream that it was asked for")
            claims += map(wire.stream_from_json, streams)
        return claims

    def inclusion(self, seq: int, seal: Event) -> Sequence[bytes]:
        path = self._ask(f"/v1/heads/{seal.digest}/inclusion/{seq}", wire.PATH)["path"]
        return wire.from_hex(path)

    def events(self, start: int, stop: int) -> Iterator[StoredEvent]:
        while start < stop:
            count = min(stop - start, wire.MAX_EVENTS)
            shape = Object({"events": Array(wire.EVENT, 0, count)})
            page = self._ask(f"/v1/events?start={start}&count={count}", shape)["events"]
            if not page:
                raise VerificationError("it is missing", start)
            yield from map(wire.event_from_json, page)
            start += len(page)

    def search(self, text: str, before: int) -> list[int]:
        shape = Object({"seqs": Array(Integer(0, before - 1), 0, before)})
        return list(self._ask(f"/v1/mentions/{text}?before={before}", shape)["seqs"])
