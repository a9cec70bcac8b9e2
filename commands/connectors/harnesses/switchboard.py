"""The keeper's end of its lines to the plugins."""

import json
import selectors
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import Protocol

from .messages import KeeperReply, Message

# A socket's whole path has room for about 100 bytes.
_LONGEST_FOLDER = 70


class Listener(Protocol):
    """It hears one harness's process."""

    def hear(self, message: Message) -> KeeperReply | None: ...

    def hang_up(self) -> None: ...


class Switchboard:
    def __init__(self, new_listener: Callable[[], Listener]) -> None:
        self._new_listener, self._selector = new_listener, selectors.DefaultSelector()
        self._lines: dict[socket.socket, tuple[Listener, bytearray]] = {}

    @property
    def has_callers(self) -> bool:
        return bool(self._lines)

    @contextmanager
    def listening(self) -> Iterator[str]:
        """Yield an address that only this user can reach."""
        parent = None if len(gettempdir().encode()) < _LONGEST_FOLDER else "/tmp"
        with (
            TemporaryDirectory(prefix="kya-", dir=parent) as folder,
            socket.socket(socket.AF_UNIX) as door,
        ):
            door.bind(address := str(Path(folder, "run")))
            door.listen()
            self._selector.register(door, selectors.EVENT_READ)
            yield address
            while self.serve(0):
                pass
            for line in list(self._lines):
                self._hang_up(line)
            self._selector.close()

    def connect(self, line: socket.socket) -> None:
        self._lines[line] = self._new_listener(), bytearray()
        self._selector.register(line, selectors.EVENT_READ)

    def serve(self, timeout: float | None) -> bool:
        """Take what has arrived, and return whether anything had."""
        ready = [key.fileobj for key, _ in self._selector.select(timeout)]
        for line in (each for each in ready if isinstance(each, socket.socket)):
            if line in self._lines:
                self._read(line)
            else:
                self.connect(line.accept()[0])
        return bool(ready)

    def _read(self, line: socket.socket) -> None:
        (listener, unread), received = self._lines[line], b""
        with suppress(ConnectionError):
            received = line.recv(1 << 20)
        if not received:
            self._hang_up(line)
        unread += received
        if b"\n" in received:
            *messages, unread[:] = unread.split(b"\n")
            for message in messages:
                if reply := listener.hear(json.loads(message)):
                    with suppress(ConnectionError):
                        line.sendall(json.dumps(reply).encode() + b"\n")

    def _hang_up(self, line: socket.socket) -> None:
        self._selector.unregister(line)
        line.close()
        self._lines.pop(line)[0].hang_up()
