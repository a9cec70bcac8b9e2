"""A disk that fails on cue under the real SQLite, and knows what a power cut would leave."""

import ctypes
import errno
import os
import pickle
import shutil
import signal
from ctypes import c_char_p, c_int, c_long, c_void_p
from pathlib import Path
from typing import NamedTuple

_HOOK = ctypes.CFUNCTYPE(c_int, c_char_p, c_int, c_char_p, c_void_p, c_long, c_long)
_HISTORY = ("ledger.db", "ledger.db-wal")
ERRORS = ("one I/O error", "a dead disk", "a full disk")
KILL = "a kill"


class Fault(NamedTuple):
    """It strikes at call number `at`. A dead or full disk stays so, and tears that first write."""

    kind: str
    at: int


class Platter:
    """The database as a power cut would leave it: only what was written and then synced.

    Unsynced writes wait in a file, since the page cache outlives a process. As on Linux, a failed
    sync drops them for good, though reads still show them.
    """

    def __init__(self, folder):
        self.folder = folder

    def start_from(self, ledger):
        self.folder.mkdir()
        shutil.copy(ledger / "ledger.db", self.folder)

    def note(self, call, name, data, at, failed):
        waiting, stored = self.folder / f"{name}.waiting", self.folder / name
        if call in ("write", "truncate") and (data or not failed):
            with waiting.open("ab") as file:
                pickle.dump((at, data), file)
        elif call == "sync" and waiting.exists():
            if not failed:
                self._store(waiting, stored)
            waiting.unlink()
        elif call == "unlink" and not failed:
            waiting.unlink(missing_ok=True)
            stored.unlink(missing_ok=True)

    def _store(self, waiting, stored):
        stored.touch()
        with waiting.open("rb") as changes, stored.open("r+b") as file:
            while changes.peek(1):
                at, data = pickle.load(changes)
                file.seek(at)
                file.write(data) if data else file.truncate()


class Disk:
    """Takes over this process's changes to files under `folder`. It needs shim.c preloaded."""

    def __init__(self, folder, platter):
        self.calls, self.fault = [], None
        self._folder, self._platter = folder, platter
        Disk._hook = _HOOK(self._on_call)  # on the class, since it must outlive every call
        ctypes.CDLL(None).set_hook(Disk._hook)

    def arm(self, fault):
        self.calls, self.fault = [], fault

    def _on_call(self, call, descriptor, path, address, size, at):
        try:
            return self._answer(call.decode(), descriptor, path, address, size, at)
        except BaseException as error:  # ctypes would print it and carry on
            os.write(2, f"the disk's hook broke: {error!r}\n".encode())
            os._exit(70)

    def _answer(self, call, descriptor, path, address, size, at):
        path = Path(os.fsdecode(path)) if path else Path(f"/proc/self/fd/{descriptor}").readlink()
        if not path.is_relative_to(self._folder) or (call == "create" and path.exists()):
            return 0
        error = self._error(call)
        if error and call == "write":
            tears = self.fault.kind != "one I/O error" and self.fault.at == len(self.calls)
            size = size // 2 if tears else 0
        data = ctypes.string_at(address, size) if size else b""
        if error and data:
            os.write(descriptor, data) if at < 0 else os.pwrite(descriptor, data, at)
        self.calls.append((call, path.name))
        if self._platter and path.name in _HISTORY:
            at = os.lseek(descriptor, 0, os.SEEK_CUR) - bool(error) * size if at < 0 else at
            self._platter.note(call, path.name, data, at, failed=bool(error))
        return error

    def _error(self, call):
        if not self.fault or len(self.calls) < self.fault.at:
            return 0
        if self.fault.kind == KILL:
            os.kill(os.getpid(), signal.SIGKILL)
        if self.fault.kind == "a full disk":
            return 0 if call in ("unlink", "truncate") else errno.ENOSPC
        return (
            errno.EIO if self.fault.kind == "a dead disk" or len(self.calls) == self.fault.at else 0
        )
