"""A plugin's line to its keeper: the `kya run` around it, or else a process that it starts.

The keeper outlives a host that crashes, and ends the attempt with what it was told.
"""

import json
import os
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from . import SOCKET_VARIABLE
from .messages import KeeperReply, Message


class NotRecordedError(Exception):
    """The keeper refused, or is gone."""


class KeeperLink:
    """It notes the folder and the environment at once, since tests may change them."""

    def __init__(self) -> None:
        self._folder, self._environment = Path.cwd(), dict(os.environ)
        self._socket: socket.socket | None = None
        self._keeper: subprocess.Popen[bytes] | None = None
        self._owner = os.getpid()
        if os.environ.get(SOCKET_VARIABLE):
            self.tell({"kind": "loaded"})

    def tell(self, message: Message) -> None:
        """If the keeper is gone, the next `ask` says so."""
        if os.getpid() == self._owner:
            with suppress(OSError):
                self._send(message)

    def ask(self, message: Message) -> list[str]:
        if os.name != "posix":
            raise NotRecordedError("the plugin does not work on Windows; unset KYA_AGENT")
        try:
            with self._send(message).makefile("rb") as replies:
                reply: KeeperReply = json.loads(replies.readline())
        except (OSError, ValueError):
            raise NotRecordedError("the kya process that records it is gone") from None
        if reply["error"]:
            raise NotRecordedError(reply["error"])
        return reply["lines"]

    def close(self) -> None:
        if self._socket and os.getpid() == self._owner:
            with suppress(OSError):  # a process that the host forked may hold it open
                self._socket.shutdown(socket.SHUT_RDWR)
            self._socket.close()
            if self._keeper:
                self._keeper.wait()

    def _send(self, message: Message) -> socket.socket:
        self._socket = self._socket or self._connect()
        self._socket.sendall(json.dumps(message).encode() + b"\n")
        return self._socket

    def _connect(self) -> socket.socket:
        if address := self._environment.get(SOCKET_VARIABLE):
            with socket.socket(socket.AF_UNIX) as connecting:
                connecting.connect(address)
                ours = connecting.dup()
            ours.settimeout(None)
            return ours
        ours, theirs = socket.socketpair()
        with theirs:
            self._keeper = subprocess.Popen(
                [sys.executable, "-P", "-m", "kya.commands.cli.run_keeper"],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                cwd=self._folder,
                env=self._environment,
                start_new_session=True,  # out of reach of the Ctrl-C that stops the host
            )
        ours.settimeout(None)
        return ours
