"""From the body of an append to checked records. Under load, this runs on every core."""

import asyncio
import time
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor
from typing import Any, NamedTuple

from ...ledger.authority import Authority
from ...ledger.canonical import JsonSyntaxError, parse_container
from ...ledger.errors import RefusedError, StorageError
from ...ledger.events import NAME
from ...ledger.parallel import start_workers
from ...ledger.records.structure import GRANT, HANDOVER, RETIREMENT
from ...ledger.remote.wire import MAX_RECORDS
from ...ledger.shapes import ANYTHING, BOOLEAN, Array, Integer, Object, ShapeError, checked
from ...ledger.submissions import Batch, Submission

MAX_EXPECTED = 10_000
# Worker processes take a moment to start, so they wait for a queue, and then stay a while.
_QUEUE_FOR_WORKERS = 6
_WORKERS_SECONDS = 8


class _Lengths:
    def check(self, value: object) -> None:
        if not isinstance(value, dict) or len(value) > MAX_EXPECTED:
            raise ShapeError(f"expected an object of at most {MAX_EXPECTED:,} streams")
        for name, length in value.items():
            NAME.check(name)
            Integer().check(length)


_BODY = Object(
    {"records": Array(ANYTHING, 0, MAX_RECORDS)}, {"expect": _Lengths(), "retry": BOOLEAN}
)


class Permitted(NamedTuple):
    """A stale entry does no harm: the commit itself checks retirements and key records."""

    writers: frozenset[str]
    operators: tuple[str | None, ...]

    @classmethod
    def by(cls, authority: Authority) -> "Permitted":
        return cls(frozenset(authority.writers), (authority.ledger_key, authority.recovery_key))

    def allows(self, kind: str, key_id: str) -> bool:
        is_key_record = kind in (GRANT, RETIREMENT, HANDOVER)
        return key_id in self.writers or (is_key_record and key_id in self.operators)


class Stranger(NamedTuple):
    """The first record that claims a key which may not write it."""

    number: int
    kind: str
    key_id: str


def check_body(body: bytes, permitted: Permitted) -> Submission | Stranger:
    try:
        sent = parse_container(body.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise JsonSyntaxError("not UTF-8") from None
    checked(_BODY, sent, "the body")
    if sent.get("expect") and not sent["records"]:  # unsigned, so it must cost next to nothing
        raise RefusedError("the body: a heartbeat takes no `expect`")
    # First, so that a stranger costs no signature check. A false claim fails that check.
    for number, envelope in enumerate(sent["records"], 1):
        match envelope:
            case {"payload": {"schema": str(kind)}, "proof": {"keyId": str(key_id)}}:
                if not permitted.allows(kind, key_id):
                    return Stranger(number, kind, key_id)
    return Submission(Batch(sent["records"]), sent.get("expect", {}), sent.get("retry", False))


class Checkers:
    """Only the event loop's thread may use this."""

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(2, "checker")
        self._workers: Any = None
        self._queued = 0
        self._until = 0.0

    async def check(self, body: bytes, permitted: Permitted) -> Submission | Stranger:
        self._queued += 1
        try:
            work = self._executor().submit(check_body, body, permitted)
            return await asyncio.shield(asyncio.wrap_future(work))
        except BrokenExecutor:
            self._until = 0
            raise StorageError("a worker process died, perhaps for lack of memory") from None
        finally:
            self._queued -= 1

    def close(self) -> None:
        self._threads.shutdown()

    def _executor(self) -> Executor:
        now = time.monotonic()
        if self._queued >= _QUEUE_FOR_WORKERS:
            if now >= self._until:
                self._workers, _ = start_workers() or (None, 1)
            self._until = now + _WORKERS_SECONDS
        return (now < self._until and self._workers) or self._threads
