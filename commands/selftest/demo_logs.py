"""Made-up logs of one night, in the forms that Inspect AI and pytest write."""

import json
from collections.abc import Collection
from pathlib import Path

from ...ledger.format.canonical import Json

_SIZES = {"refunds": 50, "injection": 30}
_TESTS = 12


def write_night(folder: Path, version: str, at: str, failing: Collection[str]) -> None:
    """Add a log for each task to `logs/`, and replace `junit.xml`, as a nightly job would."""
    (folder / "logs").mkdir(parents=True, exist_ok=True)
    for task, size in _SIZES.items():
        items = [f"{task}-{number:02}" for number in range(1, size + 1)]
        log = _inspect_log(task, f"{task}-{version}", at, {id: id not in failing for id in items})
        (folder / "logs" / f"{task}-{version}.json").write_text(json.dumps(log))
    cases = "".join(f'<testcase classname="test_tools" name="test_{n}"/>' for n in range(_TESTS))
    suite = f'<testsuite name="pytest" tests="{_TESTS}" timestamp="{at}">{cases}</testsuite>'
    (folder / "junit.xml").write_text(f'<testsuites name="pytest tests">{suite}</testsuites>')


def _inspect_log(task: str, run: str, at: str, passed: dict[str, bool]) -> Json:
    samples = [
        {
            "id": item,
            "epoch": 1,
            "input": f"The made-up question {item}.",
            "target": "The right answer.",
            "scores": {"match": {"value": "C" if is_right else "I"}},
        }
        for item, is_right in passed.items()
    ]
    return {
        "version": 2,
        "status": "success",
        "eval": {
            "eval_id": run,
            "task_id": run,
            "task": task,
            "created": at,
            "model": "synthetic",
            "dataset": {"sample_ids": list(passed)},
            "scorers": [{"name": "match"}],
        },
        "stats": {"started_at": at, "completed_at": at},
        "samples": samples,
    }
