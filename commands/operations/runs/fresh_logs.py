"""The logs that a command wrote, as against those that were there before it began."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ....ledger.format.errors import RefusedError
from ....ledger.format.times import HOUR, SECOND, later
from ....projections.campaigns.logged_runs import LoggedRun
from ...connectors.logs.finding import find_logs
from ...connectors.logs.log_files import files_under
from ..imports.batches import ReadLog
from ..imports.earlier_runs import is_imported
from .planned_runs import Begun, RunWriter

_WIDTH_OF_ALL_ZONES = 26 * HOUR


class WatchedLog:
    """A file or a folder, as it stood when this was made."""

    def __init__(self, path: Path, provider: str | None, columns: Sequence[str]) -> None:
        self.path, self._provider, self._columns = path, provider, columns
        self._before = self._states()

    def written(self, writer: RunWriter, begun: Begun, broke_off: str | None) -> list[ReadLog]:
        """`broke_off` is why the command stopped early, which a log without a plan cannot show."""
        states = self._states()
        stale = [file for file, state in states.items() if self._before.get(file) == state]
        logs: list[ReadLog] = []
        if len(stale) == len(states):
            return logs
        for log in find_logs([self.path], self._columns, without=stale).logs:
            run = _dated(log.read(provider=self._provider, task=writer.task), writer, begun)
            if broke_off and run.size_is_own_word and not run.broke_off:
                run = replace(run, broke_off=broke_off)
            logs.append(ReadLog(run, log.name, log.original))
        _require_one_task(logs, writer.task)
        return logs

    def _states(self) -> dict[Path, tuple[int, int, int]]:
        files = files_under(self.path) if self.path.is_dir() else [self.path]
        stats = {file: file.stat() for file in files if file.exists()}
        return {file: (s.st_mtime_ns, s.st_size, s.st_ino) for file, s in stats.items()}


def _dated(run: LoggedRun, writer: RunWriter, begun: Begun) -> LoggedRun:
    """A log that says that it began before the command did keeps its time, and is not planned."""
    now = writer.ledger.clock()
    if not run.started_at:
        # Such a run is known by its results, which another night may well repeat.
        if is_imported(writer.ledger, writer.agent, run.format, run.run):
            name = f"{run.run}+{begun.signer.campaign[:16]}"
            run = replace(run, run=name, series=name)
        return begun.witnessed(replace(run, ended_at=now))
    # Tools round down to the second, and a time without a zone was read at its earliest.
    latest_start = later(run.started_at, SECOND + run.zone_unknown * _WIDTH_OF_ALL_ZONES)
    return begun.witnessed(run) if latest_start >= begun.here else run


def _require_one_task(logs: Sequence[ReadLog], name: str | None) -> None:
    if name and len(tasks := sorted({log.run.logged_task for log in logs})) > 1:
        raise RefusedError(f"--task would give one name to {len(tasks)} tasks, such as {tasks[0]}")
