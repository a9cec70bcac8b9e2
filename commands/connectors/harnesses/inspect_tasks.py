"""Report each Inspect task: its planned samples, each result, and its log."""

import atexit
import os
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from inspect_ai.hooks import SampleEnd, TaskEnd, TaskStart

from . import NESTED_VARIABLE
from .keeper_link import KeeperLink, NotRecordedError

# What the log's reader needs to judge a sample.
_RESULT = {
    **dict.fromkeys(("id", "epoch", "uuid", "limit", "invalidation"), True),
    **dict.fromkeys(("total_time", "started_at", "completed_at"), True),
    "error": {"message"},
    "error_retries": {"__all__": {"message"}},
    "scores": {"__all__": {"value", "history"}},
    "messages": {"__all__": {"role", "source"}},
    "events": {"__all__": {"event", "type", "cache"}},
}


class TaskReporter:
    def __init__(self) -> None:
        self._link, self._has_failed = KeeperLink(), False
        self._begun: set[str] = set()
        self._lines: list[str] = []
        atexit.register(self._close)

    def begin(self, task: TaskStart) -> None:
        parts = {"eval": task.spec, "plan": getattr(task, "plan", None)}
        header = {
            name: part and part.model_dump(mode="json", exclude_none=True, fallback=lambda _: None)
            for name, part in parts.items()
        }
        try:
            self._link.ask({"kind": "task-begins", "run": task.eval_id, "header": header})
        except NotRecordedError as error:
            self._fail(
                f"kya: {task.spec.task} did not run, since its plan was not committed: {error}"
            )
            # Inspect swallows an ordinary exception, and runs the samples.
            raise SystemExit(self._lines[-1]) from None
        self._begun.add(task.eval_id)
        os.environ[NESTED_VARIABLE] = "1"

    def take(self, ended: SampleEnd) -> None:
        """Inspect writes its log in batches, so a crash would lose the last results."""
        if ended.eval_id in self._begun:
            sample = ended.sample.model_dump(mode="json", include=_RESULT, exclude_none=True)
            sample["output"] = {"choices": [None] * len(ended.sample.output.choices)}
            self._link.tell({"kind": "sample", "run": ended.eval_id, "sample": sample})

    def end(self, task: TaskEnd) -> None:
        if task.eval_id not in self._begun:
            return
        self._begun.remove(task.eval_id)
        if not self._begun:
            os.environ.pop(NESTED_VARIABLE, None)
        try:
            with TemporaryDirectory() as folder:
                log = _on_disk(task.log.location, Path(folder))
                self._lines += self._link.ask(
                    {"kind": "ends", "run": task.eval_id, "log": log, "broke_off": None}
                )
        except NotRecordedError as error:
            self._fail(f"kya: the results of {task.log.eval.task} were not recorded: {error}")

    def _fail(self, line: str) -> None:
        self._has_failed = True
        self._lines.append(line)

    def _close(self) -> None:
        """Inspect exits 0 whatever a hook does, so only this can make the exit code say so."""
        self._link.close()
        with suppress(OSError, ValueError):
            sys.stdout.flush()
            sys.stderr.writelines(f"{line}\n" for line in self._lines)
            sys.stderr.flush()
        if self._has_failed:
            os._exit(1)


def _on_disk(location: str, spare_folder: Path) -> str | None:
    if "://" not in location:
        return str(Path(location).absolute()) if location else None
    import fsspec  # type: ignore[import-untyped]

    copy = spare_folder / location.rpartition("/")[2]
    try:
        store, path = fsspec.url_to_fs(location)
        store.get_file(path, str(copy))
    except OSError:
        return None
    return str(copy)
