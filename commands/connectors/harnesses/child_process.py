"""Run the user's command as a shell would, and pass on the signals that it did not get itself."""

import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

_SECONDS_FOR_A_SIGNAL_TO_SPREAD = 0.25


@contextmanager
def signals_noted() -> Iterator[list[int]]:
    """Collect the signals that would stop this process. One that is ignored stays so."""
    noted: list[int] = []
    before = {
        number: signal.signal(number, lambda received, _frame: noted.append(received))
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
        if signal.getsignal(number) != signal.SIG_IGN
    }
    try:
        yield noted
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


class ChildProcess:
    """It shares our terminal and process group, so Ctrl-C reaches it without us.

    A second Ctrl-C makes most tools give up their log. So an idle bystander in the group shows,
    by dying, that a signal went to the whole group and must not be passed on.
    """

    def __init__(
        self, command: Sequence[str], environment: Mapping[str, str], signals: list[int]
    ) -> None:
        self._signals, self._seen = signals, 0
        self._bystander = _bystander()
        try:
            self._process = subprocess.Popen(command, env=environment, close_fds=False)
        except OSError:
            self._bystander.communicate()
            raise

    def poll(self) -> int | None:
        """Return its exit code once it has ended, or minus the signal that killed it."""
        if self._seen < len(self._signals):
            self._pass_on()
        if (code := self._process.poll()) is not None and self._bystander.returncode is None:
            self._bystander.communicate()
        return code

    def _pass_on(self) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._bystander.wait(_SECONDS_FOR_A_SIGNAL_TO_SPREAD)
        self._seen = len(self._signals)
        if self._bystander.returncode is None:
            self._process.send_signal(self._signals[-1])
        else:
            self._bystander.communicate()
            self._bystander = _bystander()


def _bystander() -> "subprocess.Popen[bytes]":
    nowhere = subprocess.DEVNULL
    return subprocess.Popen(["/bin/sh", "-c", "read _"], stdin=subprocess.PIPE, stdout=nowhere)
