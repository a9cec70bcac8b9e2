"""Run the user's own command between a committed start and a truthful ending."""

import os
import shutil
import signal
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ....ledger.format.errors import KyaError, RefusedError
from ....ledger.records.campaign import EndingStatus
from ....projections.render.text.recorded_runs import run_line
from ...connectors.harnesses import NESTED_VARIABLE, SOCKET_VARIABLE
from ...connectors.harnesses.child_process import ChildProcess, signals_noted
from ...connectors.harnesses.switchboard import Switchboard
from .fresh_logs import WatchedLog
from .keeper import HarnessKeeper, Kept
from .planned_runs import Begun, FinishedRun, RunWriter

_SECONDS_BETWEEN_LOOKS = 0.05
# A shell exits with this and the number of the signal that killed its command.
_KILLED = 128
_UNHEARD = (
    "it reported no run. Name its log with --log, or for pytest or Inspect install kya-ledger "
    f"beside it and let {SOCKET_VARIABLE} through"
)


@dataclass(frozen=True)
class CommandRan:
    """`exit_code` is the command's own, but never 0 unless all that it ran is in the ledger."""

    exit_code: int
    lines: Sequence[str]
    problems: Sequence[str]
    status: EndingStatus | None
    campaign: str


def run_command(
    writer: RunWriter,
    command: Sequence[str],
    logs: Sequence[Path],
    *,
    provider: str | None,
    columns: Sequence[str],
) -> CommandRan:
    if not shutil.which(command[0]):
        raise RefusedError(f"{command[0]} is not a program that can be run; nothing was planned")
    watched, kept = [WatchedLog(path, provider, columns) for path in logs], Kept()
    board = Switchboard(lambda: HarnessKeeper(lambda: writer, kept, host_prints=False))
    with signals_noted() as signals:
        with board.listening() as address:
            # Its arguments may hold secrets, so only the program is named.
            begun = writer.announce(f"kya run {Path(command[0]).name}")
            try:
                code = _wait_for(command, address, board, signals)
            except OSError as error:
                failure = f"{command[0]} did not start: {error.strerror}"
                writer.close(begun, "errored", failure, [])
                raise RefusedError(failure) from None
            stopped = _why_stopped(code, signals)
        status: EndingStatus | None
        status, reason = _account_for(writer, begun, watched, kept, stopped)
        try:
            writer.close(begun, status, reason, kept.runs)
        except KyaError as error:
            status, reason = None, f"its ending was not committed: {error}"
    unrecorded = [reason] if reason and reason != stopped else []
    problems = list(dict.fromkeys([*kept.problems, *unrecorded]))
    own_code = _KILLED - code if code < 0 else code
    exit_code = own_code or (_KILLED + signals[0] if signals else int(bool(problems)))
    return CommandRan(exit_code, kept.lines, problems, status, begun.signer.campaign)


def _wait_for(command: Sequence[str], address: str, board: Switchboard, signals: list[int]) -> int:
    environment = {**os.environ, SOCKET_VARIABLE: address}
    environment.pop(NESTED_VARIABLE, None)
    child = ChildProcess(command, environment, signals)
    while (code := child.poll()) is None:
        board.serve(_SECONDS_BETWEEN_LOOKS)
    return code


def _why_stopped(code: int, signals: Sequence[int]) -> str | None:
    number = signals[0] if signals else -code if code < 0 else code - _KILLED
    names = {each.value: each.name for each in signal.Signals}
    return f"the command was stopped by {names[number]}" if number in names else None


def _account_for(
    writer: RunWriter, begun: Begun, watched: Sequence[WatchedLog], kept: Kept, stopped: str | None
) -> tuple[EndingStatus, str | None]:
    """If results may be lost it is abandoned, since an error would pass for an outage."""
    # A harness with our plugin has told all, even if it did not live to write its log.
    needs_no_log = kept.harnesses and (not kept.runs or any(r.run.broke_off for r in kept.runs))
    lost = [] if watched or kept.harnesses else [_UNHEARD]
    for log in watched:
        try:
            runs = _record(writer, begun, log, kept, stopped)
        except (KyaError, OSError) as error:
            lost += [] if needs_no_log else [str(error)]
            continue
        if stopped and not needs_no_log and not any(map(_has_results, runs)):
            lost.append(f"{stopped} before it wrote any result to {log.path}")
    if lost:
        return "abandoned", "; ".join(lost)
    if not kept.runs:
        return "errored", stopped or next(iter(kept.problems), "it began no run")
    return ("errored", stopped) if stopped else ("completed", None)


def _record(
    writer: RunWriter, begun: Begun, log: WatchedLog, kept: Kept, stopped: str | None
) -> list[FinishedRun]:
    if not (written := log.written(writer, begun, stopped)):
        raise RefusedError(f"it wrote no log to {log.path}")
    reported = {each.run.run: each for each in kept.runs}
    others = [each for each in written if each.run.run not in reported]
    new = [each for each in writer.record(others) if each.is_new] if others else []
    if not new and len(others) == len(written):
        raise RefusedError(f"{log.path} holds only a run that was recorded before")
    kept.runs += new
    kept.lines += [run_line(each.run) for each in new]
    return new + [reported[each.run.run] for each in written if each.run.run in reported]


def _has_results(recorded: FinishedRun) -> bool:
    return recorded.counts["missing"] < recorded.counts["planned"]
