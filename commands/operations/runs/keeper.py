"""Keep the runs that plugins report: commit each plan, and end each attempt whatever happens."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from ....ledger.format.errors import KyaError, RefusedError
from ....projections.render.text.recorded_runs import run_line
from ...connectors.harnesses.messages import KeeperReply, Message, TaskBegins, TestsBegin
from .inspect_runs import InspectRun
from .planned_runs import FinishedRun, RunWriter
from .pytest_runs import PytestRun


@dataclass
class Kept:
    """What became of the runs of every harness that called."""

    runs: list[FinishedRun] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    harnesses: int = 0
    logged_tasks: set[str] = field(default_factory=set)


class HarnessKeeper:
    """It hears one process. With `host_prints`, its replies carry the lines about each run."""

    def __init__(self, writer: Callable[[], RunWriter], kept: Kept, *, host_prints: bool) -> None:
        self._writer, self._kept, self._host_prints = writer, kept, host_prints
        self._open: dict[str, PytestRun | InspectRun] = {}
        kept.harnesses += 1

    def hear(self, message: Message) -> KeeperReply | None:
        if message["kind"] == "loaded":
            return None
        if message["kind"] == "tests-begin" or message["kind"] == "task-begins":
            return self._reply(partial(self._begin, message))
        if message["kind"] == "ends":
            log = Path(message["log"]) if message["log"] else None
            return self._reply(partial(self._end, message["run"], log, message["broke_off"]))
        match self._open[message["run"]]:
            case PytestRun() as tests if message["kind"] == "test":
                tests.take(message)
            case InspectRun() as task if message["kind"] == "sample":
                task.take(message)
        return None

    def hang_up(self) -> None:
        for name in list(self._open):
            self._reply(
                partial(self._end, name, None, "its process ended in the middle of the run")
            )

    def _begin(self, message: TestsBegin | TaskBegins) -> list[str]:
        writer, tasks = self._writer(), self._kept.logged_tasks
        task = "pytest" if message["kind"] == "tests-begin" else message["header"]["eval"]["task"]
        if writer.task and tasks - {task}:
            raise RefusedError(f"{writer.task} cannot be the name of both {min(tasks)} and {task}")
        tasks.add(task)
        self._open[message["run"]] = (
            PytestRun(writer, message)
            if message["kind"] == "tests-begin"
            else InspectRun(writer, message)
        )
        return []

    def _end(self, name: str, log: Path | None, broke_off: str | None) -> list[str]:
        run = self._open.pop(name)
        recorded = run.end(log, broke_off)
        self._kept.runs.append(recorded)
        self._kept.lines.append(line := run_line(recorded.run, run.size))
        return [line] if self._host_prints else []

    def _reply(self, step: Callable[[], list[str]]) -> KeeperReply:
        try:
            return {"error": None, "lines": step()}
        except (KyaError, OSError) as error:
            self._kept.problems.append(str(error))
            return {"error": str(error), "lines": []}
