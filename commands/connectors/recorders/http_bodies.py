"""Read a copy of an HTTP body: undo its compression, and split it into messages."""

import re
import sys
import zlib
from collections.abc import Callable, Iterator

import brotli

from ....ledger.format.errors import RefusedError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_LINE_END = re.compile(rb"\r\n|\r|\n")
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32


class OversizedBodyError(RefusedError):
    def __init__(self, limit: int) -> None:
        super().__init__(f"the body is over the limit of {limit:,} bytes once it is decompressed")


class Decompressor:
    """No chunk is expanded much past `limit`."""

    def __init__(self, encoding: str, limit: int) -> None:
        self._limit, self._encoding = limit, encoding.strip().lower() or "identity"
        self._expand: Callable[[bytes, int], bytes]
        self.is_whole: Callable[[], bool]
        if self._encoding == "identity":
            self._expand, self.is_whole = lambda chunk, _most: chunk, lambda: True
        elif self._encoding == "br":
            reader = brotli.Decompressor()
            self._expand = lambda chunk, most: reader.process(chunk, output_buffer_limit=most)
            self.is_whole = reader.is_finished
        elif self._encoding in ("gzip", "deflate", "zstd"):
            self._frame = self._new_frame()
            self._expand, self.is_whole = self._expand_frames, lambda: self._frame.eof
        else:
            raise RefusedError(f"the encoding {encoding!r:.40} is not known")

    def feed(self, chunk: bytes) -> bytes:
        try:
            plain = self._expand(chunk, self._limit + 1)
        except (zlib.error, zstd.ZstdError, brotli.error):
            raise RefusedError(f"the body is not valid {self._encoding}") from None
        if len(plain) > self._limit:
            raise OversizedBodyError(self._limit)
        return plain

    def _new_frame(self) -> "zlib._Decompress | zstd.ZstdDecompressor":
        if self._encoding == "zstd":
            return zstd.ZstdDecompressor()
        return zlib.decompressobj(_GZIP_OR_ZLIB)

    def _expand_frames(self, chunk: bytes, most: int) -> bytes:
        """A body may be several compressed frames, one after another."""
        plain = bytearray()
        # In slices, since the end of each frame copies all the input that follows it.
        for start in range(0, len(chunk), 4096):
            rest = chunk[start : start + 4096]
            while rest and len(plain) < most:
                if self._frame.eof:
                    self._frame = self._new_frame()
                plain += self._frame.decompress(rest, most - len(plain))
                rest = self._frame.unused_data
        return bytes(plain)


def decompressed(body: bytes, encoding: str, limit: int) -> bytes:
    decompressor = Decompressor(encoding, limit)
    plain = decompressor.feed(body)
    if not decompressor.is_whole():
        raise RefusedError("the compressed body is cut short")
    return plain


class EventStream:
    """The data of each server-sent event, by section 9.2.6 of the HTML standard."""

    def __init__(self) -> None:
        self._line, self._data = bytearray(), bytearray()
        self._ended_in_cr = False

    @property
    def held(self) -> int:
        return len(self._line) + len(self._data)

    def feed(self, chunk: bytes) -> Iterator[bytes]:
        if not chunk:
            return
        *ends, rest = _LINE_END.split(chunk.removeprefix(b"\n") if self._ended_in_cr else chunk)
        self._ended_in_cr = chunk.endswith(b"\r")
        for end in ends:
            line, self._line = bytes(self._line) + end, bytearray()
            name, _, value = line.removeprefix(b"\xef\xbb\xbf").partition(b":")
            if name == b"data":
                self._data += value + b"\n"
            elif not line:
                data, self._data = bytes(self._data), bytearray()
                yield data
        self._line += rest
