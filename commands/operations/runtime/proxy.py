"""Stand between an MCP client and its stdio server. Bytes pass unchanged; a copy is read."""

import os
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from ....ledger.format.errors import KyaError, RefusedError
from ...connectors.recorders.mcp import CLIENT, MAX_LINE_BYTES, SERVER, McpObserver
from . import watchdog
from .recorder import Recorder

_READ_BYTES = 1 << 16
_MAX_BACKLOG_BYTES = 256 << 20
_DIGEST_SECONDS = 0.05


class _Lines:
    """Splits on the LF byte alone. Past the limit, a line is replaced by one that is no JSON."""

    def __init__(self) -> None:
        self._begun, self._too_long = bytearray(), False

    def feed(self, chunk: bytes) -> Iterator[bytes]:
        """An empty chunk is the end, and yields what is left."""
        *ends, rest = chunk.split(b"\n")
        for piece in [end + b"\n" for end in ends] if chunk else [b""]:
            yield b"?" if self._too_long else bytes(self._begun) + piece
            self._begun, self._too_long = bytearray(), False
        self._begun += rest
        if len(self._begun) > MAX_LINE_BYTES:
            self._begun, self._too_long = bytearray(), True


class Proxy(Recorder):
    def run_server(self, command: Sequence[str]) -> int:
        """Serve this process's stdin and stdout until the server ends. Return its exit code."""
        self._clock, self._mcp = self._ledger.clock, McpObserver(self._trace)
        self._lines = {CLIENT: _Lines(), SERVER: _Lines()}
        self._backlog: deque[tuple[str, bytes, str]] = deque()
        self._queued, self._digested = {CLIENT: 0, SERVER: 0}, 0
        self._seeing = threading.Lock()
        self._client_left = self._was_signalled = False
        self._refusal: KyaError | None = None
        # Otherwise a pump could wait 5 ms for the thread that parses and signs.
        sys.setswitchinterval(0.0002)
        with self, self._guarded_group() as self._group:
            code = self._serve(self._start(command))
        if self._refusal:
            raise self._refusal
        return code if code >= 0 else 128 - code

    @contextmanager
    def _guarded_group(self) -> Iterator[int]:
        """Yield a process group that ends with this process, unless the server ended unforced.

        A server is often the child of a launcher such as npx, so ending one process is not enough.
        """
        pipe, script = subprocess.PIPE, [sys.executable, "-I", "-S", watchdog.__file__]
        guard = subprocess.Popen(
            script, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, process_group=0
        )
        assert guard.stdin
        assert guard.stdout
        with guard.stdin, guard.stdout:
            guard.stdout.read()
            yield guard.pid
            if not self._was_signalled and not self._refusal:
                guard.kill()
                guard.wait()

    def _start(self, command: Sequence[str]) -> "subprocess.Popen[bytes]":
        # The server is the one being watched, so it does not get the keys.
        env = {name: value for name, value in os.environ.items() if not name.startswith("KYA_")}
        pipe = subprocess.PIPE
        try:
            return subprocess.Popen(
                command, stdin=pipe, stdout=pipe, env=env, bufsize=0, process_group=self._group
            )
        except OSError as error:
            self._trace.fault("the server did not start")
            raise RefusedError(f"cannot start {command[0]}: {error.strerror}") from None

    def _serve(self, server: "subprocess.Popen[bytes]") -> int:
        def pass_on(number: int, _frame: object) -> None:
            self._was_signalled = True
            with suppress(ProcessLookupError):
                os.killpg(self._group, number)

        for number in watchdog.endings():
            signal.signal(number, pass_on)
        threading.Thread(target=self._pump_requests, args=[server], daemon=True).start()
        replies = threading.Thread(target=self._pump_replies, args=[server], daemon=True)
        replies.start()
        while replies.is_alive() and not (self._was_signalled and server.poll() is not None):
            replies.join(_DIGEST_SECONDS)
            self._digest()
        expected = self._client_left
        code = server.wait()
        self._digest()
        if not self._was_signalled and (code or not expected):
            self._trace.fault(f"the server stopped by itself, with exit code {code}")
        return code

    def _pump_requests(self, server: "subprocess.Popen[bytes]") -> None:
        assert server.stdin
        forward = self._forward_once_recorded if self.fails_closed else self._forward
        try:
            with suppress(OSError):
                while forward(CLIENT, os.read(0, _READ_BYTES), server.stdin.fileno()):
                    pass
                self._client_left = True
        except KyaError as error:
            self._refusal = error
            server.terminate()
        server.stdin.close()

    def _pump_replies(self, server: "subprocess.Popen[bytes]") -> None:
        assert server.stdout
        with suppress(OSError), server.stdout:
            while self._forward(SERVER, os.read(server.stdout.fileno(), _READ_BYTES), 1):
                pass
        # The client learns of the end now, and not after the closing record is on disk.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)

    def _forward(self, side: str, chunk: bytes, target: int) -> bool:
        """The copy is queued first, so that no reply is seen before its request."""
        if sum(self._queued.values()) - self._digested < _MAX_BACKLOG_BYTES:
            self._queued[side] += len(chunk)
            self._backlog.append((side, chunk, self._clock()))
        else:
            self._trace.fault("the recorder fell behind, and skipped some traffic")
        _write(target, chunk)
        return bool(chunk)

    def _forward_once_recorded(self, side: str, chunk: bytes, target: int) -> bool:
        for line in self._lines[side].feed(chunk):
            self._digest()
            with self._seeing:
                total = self._trace.total
                if not self._mcp.see(side, line, self._clock()):
                    raise RefusedError("a line from the client could not be read, so it was held")
            if self._trace.total > total:
                self._commit()
            _write(target, line)
        return bool(chunk)

    def _digest(self) -> None:
        with self._seeing:
            for _ in range(len(self._backlog)):
                side, chunk, at = self._backlog.popleft()
                for line in self._lines[side].feed(chunk):
                    self._mcp.see(side, line, at)
                self._digested += len(chunk)


def _write(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]
