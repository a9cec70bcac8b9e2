"""Run `kya` command lines in a Python that has lost what Python on Windows lacks.

It reads a JSON list of command lines, and prints the exit code and the output of each.
Their output has a Western code page, as a pipe has there.
"""

import builtins
import io
import json
import os
import selectors  # noqa: F401 - the standard library chooses its ways before they go
import signal
import socket
import subprocess  # noqa: F401
import sys
import tempfile  # noqa: F401
import time
from pathlib import Path

MODULES = "fcntl grp pty pwd readline resource syslog termios tty"
NAMES = {
    os: "O_CLOEXEC O_DIRECTORY O_NOFOLLOW O_NONBLOCK O_SYNC WNOHANG chown fchmod fchown fdatasync "
    "fork getegid geteuid getgid getloadavg getpgid getuid killpg lockf mkfifo nice pathconf "
    "pread pwrite sched_getaffinity set_blocking setsid statvfs sync sysconf",
    signal: "SIGALRM SIGCHLD SIGHUP SIGKILL SIGPIPE SIGQUIT SIGUSR1 SIGWINCH alarm pthread_sigmask "
    "setitimer",
    socket: "AF_UNIX",
    time: "tzset",
}


def remove_posix():
    import shutil

    for name in MODULES.split():
        sys.modules[name] = None
    for module, names in NAMES.items():
        for name in names.split():
            delattr(module, name)
    shutil._use_fd_functions = False
    for name in ("unlink", "replace", "rename"):
        setattr(os, name, unless_open(getattr(os, name)))
    os.open = no_folders(os.open)
    builtins.open = io.open = in_code_page(io.open)


def no_folders(real):
    def opening(path, *more, **named):
        if Path(path).is_dir():
            raise PermissionError(13, "Permission denied", str(path))
        return real(path, *more, **named)

    return opening


def unless_open(real):
    """Windows neither removes nor renames a file that is open."""

    def changing(*paths, **named):
        held = {os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()}
        if held.intersection(map(os.path.realpath, paths)):
            raise PermissionError(13, "The file is being used", str(paths[0]))
        return real(*paths, **named)

    return changing


def in_code_page(real):
    def opening(file, mode="r", buffering=-1, encoding=None, *more, **named):
        if "b" not in mode and encoding in (None, "locale"):
            encoding = "cp1252"
        return real(file, mode, buffering, encoding, *more, **named)

    return opening


def run(words):
    from kya.commands.cli import main

    sys.argv = ["kya", *words]
    sys.stdout = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    sys.stderr = io.StringIO()
    try:
        main()
    except SystemExit as ending:
        return ending.code, sys.stdout.buffer.getvalue().decode("cp1252"), sys.stderr.getvalue()
    finally:
        sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__


if __name__ == "__main__":
    remove_posix()
    print(json.dumps([run(words) for words in json.load(sys.stdin)]))
