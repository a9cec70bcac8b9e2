"""Cut an append's body into its records without parsing it.

Parsed JSON can take thirty times its size. So nothing is parsed before it has been measured and
counted, and only one record at a time. Whether a piece is JSON is left to the parser.
"""

import re
from collections.abc import Iterator

from ...ledger.exchange.remote.wire import MAX_EXPECTED, MAX_RECORDS
from ...ledger.format.canonical import MAX_DEPTH, MAX_VALUES
from ...ledger.format.errors import RefusedError
from . import limits

# The repeats are bounded, because the matcher takes memory for each.
_BETWEEN_BRACKETS = re.compile(rb'[^"\[\]{}]*(?:"[^"\\]*"[^"\[\]{}]*){0,1000}')
_WITHIN_A_STRING = re.compile(rb'(?:[^"\\]+|\\.){0,1000}', re.DOTALL)
_QUOTE, _ARRAY = b'"['
# A record lies in an array, in the body's object.
_RECORD_DEPTH = 2


class SplitBody:
    """Iterate for the text of each record. After that, `frame` is the body with `{}` for each."""

    def __init__(self, body: bytes | bytearray) -> None:
        self._body = body
        self.frame = bytearray()

    def __iter__(self) -> Iterator[bytes | bytearray]:
        body, opened = self._body, bytearray()
        # The piece being measured begins at `start`. It is a record, or more of the frame.
        start = containers = records = 0
        in_record = False
        for at, step in _brackets(body):
            if in_record:
                self._require_small_record(records, at - start, containers)
            else:
                self._require_small_frame(at - start, containers)
            if step > 0:
                if len(opened) == _RECORD_DEPTH and opened[-1] == _ARRAY:
                    self.frame += body[start:at] + b"{}"
                    start, containers, records, in_record = at, 0, records + 1, True
                    if records > MAX_RECORDS:
                        raise _too_many()
                opened.append(body[at])
                containers += 1
                if len(opened) > _RECORD_DEPTH + MAX_DEPTH + 1:
                    raise RefusedError(f"JSON is nested more than {MAX_DEPTH} levels deep")
            elif step < 0:
                del opened[-1:]
                if in_record and len(opened) == _RECORD_DEPTH:
                    yield body[start : at + 1]
                    start, containers, in_record = at + 1, 0, False
        if in_record:  # it was cut short, which the parser will say
            yield body[start:]
        else:
            self.frame += body[start:]
        if sum(map(self.frame.count, b",[{")) > 2 * (MAX_RECORDS + MAX_EXPECTED):
            raise _too_many()

    def _require_small_record(self, number: int, size: int, containers: int) -> None:
        if size >= limits.RECORD_BYTES or containers > MAX_VALUES:
            raise RefusedError(
                f"record {number}: it is sent in over {limits.RECORD_BYTES:,} bytes, "
                f"or holds more than {MAX_VALUES:,} values"
            )

    def _require_small_frame(self, size: int, containers: int) -> None:
        if len(self.frame) + size > limits.FRAME_BYTES or containers > MAX_VALUES:
            raise RefusedError(
                f"the body: apart from its records, it is over {limits.FRAME_BYTES:,} bytes, "
                f"or holds more than {MAX_VALUES:,} values"
            )


def _too_many() -> RefusedError:
    return RefusedError(
        f"the body: it may hold {MAX_RECORDS:,} records, and expect {MAX_EXPECTED:,} streams"
    )


def _brackets(body: bytes | bytearray) -> Iterator[tuple[int, int]]:
    """Yield places: with 1 where a container opens, -1 where one closes, and 0 now and then."""
    at, in_string = 0, False
    while True:
        skipped = (_WITHIN_A_STRING if in_string else _BETWEEN_BRACKETS).match(body, at)
        assert skipped  # both match the empty string
        at = skipped.end()
        if at == len(body) or (in_string and at == len(body) - 1):
            yield len(body), 0
            return
        byte = body[at]
        step = 0 if in_string else (byte in b"[{") - (byte in b"]}")
        yield at, step
        in_string ^= byte == _QUOTE
        at += bool(step) or byte == _QUOTE
