"""The entry point that Inspect loads at every start."""

from functools import cached_property
from typing import TYPE_CHECKING

from inspect_ai.hooks import Hooks, SampleEnd, TaskEnd, TaskStart, hooks

from . import is_asked

if TYPE_CHECKING:
    from .inspect_tasks import TaskReporter


class KyaHook(Hooks):
    def enabled(self) -> bool:
        """Inspect asks before it loads any task, which is when `kya run` must hear of it."""
        return bool(self._reporter)

    @cached_property
    def _reporter(self) -> "TaskReporter":
        from .inspect_tasks import TaskReporter

        return TaskReporter()

    async def on_task_start(self, data: TaskStart) -> None:
        self._reporter.begin(data)

    async def on_sample_end(self, data: SampleEnd) -> None:
        self._reporter.take(data)

    async def on_task_end(self, data: TaskEnd) -> None:
        self._reporter.end(data)


# A hook that is registered makes Inspect print a banner, even if it is not enabled.
if is_asked():
    hooks(name="kya", description="Plans and records each task in the ledger.")(KyaHook)
