"""An Inspect task: announced with its samples at its start, and recorded from its log."""

import json
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from ....ledger.format.canonical import Json
from ....ledger.format.errors import RefusedError
from ....projections.campaigns.evaluators import PassRateEvaluator
from ....projections.campaigns.logged_runs import LoggedRun
from ...connectors.harnesses.messages import SampleResult, TaskBegins
from ...connectors.logs.finding import find_log
from ...connectors.logs.log_files import as_one_file
from ..imports.batches import ReadLog
from .planned_runs import FinishedRun, RunWriter


class InspectRun:
    def __init__(self, writer: RunWriter, begin: TaskBegins) -> None:
        self._writer, self._header = writer, begin["header"]
        self._samples: dict[tuple[str, int], Json] = {}
        if not self._header["eval"].get("scorers"):
            raise RefusedError("the task has no scorer, so it would give no results to record")
        with TemporaryDirectory() as folder:
            self.unscored = unscored = self._read(self._log_so_far(Path(folder)))
        self.size = _size(self._header["eval"])
        # Under a format of its own, no import takes it for the terms of the task's last run.
        evaluator = PassRateEvaluator.of(replace(unscored, format="announced"), Fraction(1))
        self._begun = writer.announce(
            f"{unscored.task}: {self.size}",
            evaluator=dict(evaluator.document),
            model=unscored.model,
        )

    def take(self, result: SampleResult) -> None:
        sample = result["sample"]
        self._samples[str(sample["id"]), sample["epoch"]] = sample

    def end(self, log: Path | None, broke_off: str | None) -> FinishedRun:
        """Without a log that can be read, it is recorded from the results that the hook sent."""
        try:
            recorded = self._record(log, broke_off)
        except RefusedError as error:
            is_lost = any(sample.get("scores") for sample in self._samples.values())
            self._writer.close(self._begun, "abandoned" if is_lost else "errored", str(error), [])
            raise
        self._writer.close(self._begun, "completed", None, [recorded])
        return recorded

    def _record(self, log: Path | None, broke_off: str | None) -> FinishedRun:
        with TemporaryDirectory() as folder:
            try:
                run = self._read(log) if log else None
            except RefusedError as error:
                run, broke_off = None, f"its log cannot be read: {error}"
            if not (log and run):
                log = self._log_so_far(Path(folder))
                run = replace(self._read(log), broke_off=broke_off or "it left no log")
            elif not _slots(self.unscored) <= _slots(run):
                run = replace(run, broke_off=run.broke_off or "its log lacks planned samples")
            # A retry's first samples are copies, which may have run before any plan.
            is_fresh = run.first_item_at and run.first_item_at >= self._begun.here
            dated = self._begun.witnessed(run) if is_fresh else run
            original = partial(as_one_file, log, [log])
            [recorded] = self._writer.record([ReadLog(dated, log, original)])
        return recorded

    def _log_so_far(self, folder: Path) -> Path:
        header = self._header
        # These samples are logged, whatever the task's own log leaves out.
        spec = {**header["eval"], "config": {**header["eval"]["config"], "log_samples": True}}
        log = {**header, "eval": spec, "status": "started", "samples": [*self._samples.values()]}
        path = folder / "so-far.json"
        path.write_text(json.dumps(log))
        return path

    def _read(self, log: Path) -> LoggedRun:
        try:
            return find_log(log).read(task=self._writer.task)
        except RefusedError as error:
            # The path may be of a temporary file, and the reason goes into the ledger.
            raise RefusedError(str(error).removeprefix(f"cannot import {log}: ")) from None


def _slots(run: LoggedRun) -> set[tuple[str, int]]:
    return {(item.id, item.epoch) for each in run.results for item in each.items}


def _size(spec: Json) -> str:
    chosen, whole = len(spec["dataset"]["sample_ids"]), spec["dataset"].get("samples") or 0
    epochs = spec["config"].get("epochs") or 1
    size = f"{chosen} of {whole} samples" if chosen < whole else f"{chosen} sample(s)"
    return f"{size}, in {epochs} epochs" if epochs > 1 else size
