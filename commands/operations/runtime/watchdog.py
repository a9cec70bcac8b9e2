"""End a process group once its parent is gone, even by SIGKILL. It runs as a script of its own.

The proxy starts this as the leader of a new group, and starts the server in that group. Only the
proxy holds the other end of its stdin, so the end of that input is the end of the proxy.
"""

import os
import signal
import time

_GRACE_SECONDS = 1


def endings() -> tuple[signal.Signals, ...]:
    return signal.SIGTERM, signal.SIGINT, signal.SIGHUP  # no constant, since Windows lacks SIGHUP


def _watch() -> None:
    for number in endings():  # they are sent to the whole group, and are meant for the server
        signal.signal(number, signal.SIG_IGN)
    os.close(1)  # tells the proxy that it is ready
    os.read(0, 1)
    os.killpg(os.getpid(), signal.SIGTERM)
    time.sleep(_GRACE_SECONDS)
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    _watch()
