"""Running someone else's program within limits, and leaving none of its process group behind."""

import os
import selectors
import signal
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

from ....ledger.machine.posix import require_posix
from .details import excerpt
from .limits import Limits
from .protocol import AdapterError

_POLL_SECONDS = 0.05
_CHUNK = 65_536


class ExitStatusError(AdapterError):
    """The program failed. `stdout` may say why better than its last line does."""

    def __init__(self, detail: str, stdout: bytes) -> None:
        super().__init__("NONZERO_EXIT", detail)
        self.stdout = stdout


class Processes:
    """Runs programs with only PATH, the C locale, `settings` and `secrets` in their environment.

    This bounds accidents. It is no sandbox: a program has all the rights of the user.
    """

    def __init__(
        self,
        limits: Limits,
        settings: Mapping[str, str] | None = None,
        secrets: Mapping[str, str] | None = None,
    ) -> None:
        self._limits = limits
        self._secrets = dict(secrets or {})
        bare = {"PATH": os.environ.get("PATH", os.defpath), "LANG": "C", "LC_ALL": "C"}
        self._environment = {**bare, **(settings or {}), **self._secrets}
        self._lock = threading.Lock()
        self._running: set[subprocess.Popen[bytes]] = set()
        self._cancelled = False

    def run(
        self,
        command: Sequence[str],
        stdin: bytes = b"",
        folder: str | None = None,
        settings: Mapping[str, str] | None = None,
    ) -> bytes:
        """Return the standard output of a run that exited with 0, or raise AdapterError."""
        with self._start(command, folder, settings or {}) as process:
            try:
                stdout, stderr = self._exchange(process, stdin)
            finally:
                with self._lock:
                    self._running.remove(process)
                _kill_group(process)
        self._stop_if_cancelled()
        if code := process.returncode:
            ending = f"exit status {code}" if code > 0 else f"killed by signal {-code}"
            lines = (stderr.strip() or stdout.strip()).decode(errors="replace").splitlines()
            said = f": {excerpt(lines[-1], self._secrets.values())}" if lines else ""
            raise ExitStatusError(ending + said, stdout)
        return stdout

    def cancel(self) -> None:
        with self._lock:
            self._cancelled = True
            for process in self._running:
                _kill_group(process)

    def _stop_if_cancelled(self) -> None:
        if self._cancelled:
            raise AdapterError("ABORTED")

    def _start(
        self, command: Sequence[str], folder: str | None, settings: Mapping[str, str]
    ) -> "subprocess.Popen[bytes]":
        require_posix("running an agent's program")
        with self._lock:
            self._stop_if_cancelled()
            try:
                process = subprocess.Popen(
                    command,
                    bufsize=0,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    cwd=folder,
                    env={**self._environment, **settings},
                    start_new_session=True,
                )
            except (OSError, ValueError) as error:
                raise AdapterError("SPAWN_FAILED", excerpt(str(error))) from None
            self._running.add(process)
            return process

    def _exchange(self, process: "subprocess.Popen[bytes]", stdin: bytes) -> tuple[bytes, bytes]:
        deadline = time.monotonic() + self._limits.seconds
        with selectors.DefaultSelector() as selector:
            pipes = _Pipes(process, stdin, selector, self._limits)
            # The program's exit ends the run, not the end of its output: a child that it left
            # behind may hold the pipes open for ever.
            while process.poll() is None:
                if time.monotonic() >= deadline:
                    raise self._limits.timed_out()
                if selector.get_map():
                    pipes.move(_POLL_SECONDS)
                else:
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(_POLL_SECONDS)
            _kill_group(process)
            while pipes.move(0):
                pass
        return bytes(pipes.received["stdout"]), bytes(pipes.received["stderr"])


class _Pipes:
    """A process's three pipes, served together so that a full one cannot block the others."""

    def __init__(
        self,
        process: "subprocess.Popen[bytes]",
        stdin: bytes,
        selector: selectors.BaseSelector,
        limits: Limits,
    ) -> None:
        self.received = {"stdout": bytearray(), "stderr": bytearray()}
        self._unsent = stdin
        self._selector = selector
        self._limits = limits
        self._files = {name: getattr(process, name) for name in ("stdin", *self.received)}
        for name, file in self._files.items():
            os.set_blocking(file.fileno(), False)
            event = selectors.EVENT_WRITE if name == "stdin" else selectors.EVENT_READ
            selector.register(file, event, name)

    def move(self, seconds: float) -> bool:
        """Serve the pipes that become ready in that time, and tell whether any did."""
        ready = self._selector.select(seconds)
        for key, _ in ready:
            more = self._send(key.fd) if key.data == "stdin" else self._receive(key.fd, key.data)
            if not more:
                self._selector.unregister(key.fd)
                self._files[key.data].close()
        return bool(ready)

    def _send(self, descriptor: int) -> bool:
        try:
            self._unsent = self._unsent[os.write(descriptor, self._unsent[:_CHUNK]) :]
        except BrokenPipeError:  # a program need not read its input
            return False
        return bool(self._unsent)

    def _receive(self, descriptor: int, name: str) -> bool:
        chunk = os.read(descriptor, _CHUNK)
        self.received[name] += chunk
        self._limits.check_output(len(self.received[name]), f"on {name}")
        return bool(chunk)


def _kill_group(process: "subprocess.Popen[bytes]") -> None:
    # macOS reports a group that holds only zombies as a permission error.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
