"""A run's files: `results_DATE.json`, and for each task `samples_TASK_DATE.jsonl` beside it."""

import re
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from .....ledger.format.errors import RefusedError
from ..checking import checked_as
from ..eval_logs import RunFiles
from ..streaming import top_level_names, values_at_each

RESULTS_SIGN, SAMPLES_SIGN = "n-samples", "doc_hash"

_DATE = r"(?P<date>[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9-]{8}(?:\.[0-9]+)?)"
_RESULTS_NAME = re.compile(rf".*_{_DATE}\.json")
_SAMPLES_NAME = re.compile(rf"samples_(?P<task>.+)_{_DATE}\.jsonl")
_BOTH_NEEDED = (
    "run lm_eval with --log_samples, and keep its results and samples files in one folder, "
    "under their own names"
)


class LmEvalSize(Struct):
    original: int
    effective: int


class LmEvalOptions(Struct):
    model: Any = None
    model_args: Any = None
    gen_kwargs: Any = None
    use_cache: Any = None


class LmEvalResults(Struct):
    results: dict[str, dict[str, Any]]
    sizes: dict[str, LmEvalSize] = field(name=RESULTS_SIGN)
    date: Decimal
    configs: dict[str, dict[str, Any]] = {}
    higher_is_better: dict[str, dict[str, bool | None]] = {}
    config: LmEvalOptions = field(default_factory=LmEvalOptions)
    model_name: str | None = None
    lm_eval_version: str | None = None


def runs_around(path: Path) -> list[RunFiles]:
    """The results file stands for all its tasks, and a samples file for its own."""
    folder = path.parent
    if named := _SAMPLES_NAME.fullmatch(path.name):
        beside = sorted(folder.glob(f"*_{named['date']}.json"))
        return [RunFiles(folder, [each, path]) for each in beside if _holds_results(each)][:1]
    if not ((named := _RESULTS_NAME.fullmatch(path.name)) and _holds_results(path)):
        return []
    runs = []
    for task in _read_results(path).sizes:
        samples = folder / f"samples_{task}_{named['date']}.jsonl"
        if not (samples.parent == folder and samples.is_file()):
            raise RefusedError(f"its task {task:.80} has no samples file; {_BOTH_NEEDED}")
        runs.append(RunFiles(folder, [path, samples]))
    return runs


def read_pair(paths: Sequence[Path]) -> tuple[LmEvalResults, str, Path]:
    """Return the results, the task, and the file of its samples."""
    named = _SAMPLES_NAME.fullmatch(paths[-1].name)
    if len(paths) != 2 or not named:
        raise RefusedError(f"it is only one of a run's files; {_BOTH_NEEDED}")
    results = _read_results(paths[0])
    if named["task"] not in results.sizes:
        raise RefusedError(f"{paths[0].name} has no task {named['task']:.80}")
    return results, named["task"], paths[1]


def _holds_results(path: Path) -> bool:
    return RESULTS_SIGN in top_level_names(path)


def _read_results(path: Path) -> LmEvalResults:
    members = dict(values_at_each(path, LmEvalResults.__struct_encode_fields__))
    return checked_as(LmEvalResults, members, path.name)
