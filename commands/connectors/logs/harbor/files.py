"""The files of a job: its `result.json`, its `lock.json`, and each trial's `result.json`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from .....ledger.format.errors import RefusedError, UpgradeNeededError
from ..checking import checked_as
from ..eval_logs import RunFiles, require_within_limit
from ..streaming import top_level_names, values_at_each
from .shapes import HarborJob, HarborLock, HarborTrial

JOB_SIGN, TRIAL_SIGN = "n_total_trials", "trial_uri"

_RESULT, _LOCK = "result.json", "lock.json"

Shape = TypeVar("Shape", HarborJob, HarborLock, HarborTrial)


@dataclass(frozen=True)
class HarborFiles:
    job: HarborJob
    lock: HarborLock
    trials: Sequence[HarborTrial]


def runs_around(path: Path) -> list[RunFiles]:
    """All else in a trial's folder was written by the agent or the task, and is no log."""
    if path.name != _RESULT or JOB_SIGN not in top_level_names(path):
        return []
    folder = path.parent
    inner = sorted(each for each in folder.iterdir() if not each.name.startswith("."))
    trials = [
        each for each in inner if (each / "config.json").is_file() or (each / _RESULT).is_file()
    ]
    files = [path, folder / _LOCK, *(trial / _RESULT for trial in trials)]
    return [RunFiles(folder, [file for file in files if file.is_file()], trials)]


def read_files(paths: Sequence[Path]) -> HarborFiles:
    first, *others = paths
    if JOB_SIGN not in top_level_names(first):
        raise RefusedError("it is one trial of a Harbor job; import the folder of the whole job")
    job = _read(HarborJob, first)
    if job.schema_version != 1:
        raise UpgradeNeededError(f"Harbor's job version {job.schema_version}")
    require_within_limit(job.n_total_trials)
    locks = [_read(HarborLock, path) for path in others if path.name == _LOCK]
    trials = [_read(HarborTrial, path) for path in others if path.name != _LOCK]
    if len({trial.id for trial in trials}) < len(trials):
        raise RefusedError("it holds one trial twice; remove the copy of its folder")
    if (ended := max(job.stats.n_completed_trials, job.stats.n_trials)) > len(trials):
        raise RefusedError(
            f"it counts {ended} finished trial(s), but holds the results of {len(trials)}; "
            "import the job's folder with all its trials"
        )
    return HarborFiles(job, locks[0] if locks else HarborLock(), trials)


def _read(shape: type[Shape], path: Path) -> Shape:
    name = f"{path.parent.name}/{path.name}"
    try:
        members = dict(values_at_each(path, shape.__struct_fields__))
    except RefusedError as error:
        raise RefusedError(f"{name}: {error}") from None
    return checked_as(shape, members, name)
