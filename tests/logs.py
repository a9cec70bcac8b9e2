"""Small Inspect and JUnit logs with chosen results and times, laid out as the tools write them."""

import json
from pathlib import Path
from uuid import NAMESPACE_URL, uuid5

from kya.ledger.format.times import HOUR, later, system_clock


def hours_ago(hours):
    return later(system_clock(), -round(hours * HOUR))


def junit_log(path, at, passed=3, failed=0, skipped=()):
    cases = [f'<testcase classname="app" name="test_{n}"/>' for n in range(passed)]
    cases += [
        f'<testcase classname="app" name="test_{n}"><failure message="no"/></testcase>'
        for n in range(passed, passed + failed)
    ]
    cases += [f'<testcase classname="app" name="{n}"><skipped/></testcase>' for n in skipped]
    counts = f'tests="{len(cases)}" failures="{failed}" errors="0" skipped="{len(skipped)}"'
    suite = f'<testsuite name="pytest" {counts} timestamp="{at}" time="1">'
    Path(path).write_text(f"<testsuites>{suite}{''.join(cases)}</testsuite></testsuites>")
    return path


def inspect_log(path, at, scores="CCC", *, task="refunds", planned=None, asking="q", **members):
    """`scores` holds a value for each sample that ran: C, I, a number, or None for an error.

    With more `planned` than that, the run was cancelled. `members` go into its `eval`.
    """
    planned, name = planned or len(scores), uuid5(NAMESPACE_URL, f"{task} {at}").hex
    samples = [
        {
            "id": f"item-{n:02}",
            "epoch": 1,
            "uuid": f"{name[:16]}{n}",
            "input": f"{asking} {n}",
            "target": "yes",
            "output": {"model": "mockllm/model", "choices": [{"message": {"content": "yes"}}]},
            **(
                {"error": {"message": "503"}}
                if score is None
                else {"scores": {"match": score if isinstance(score, dict) else {"value": score}}}
            ),
        }
        for n, score in enumerate(scores)
    ]
    spec = {
        "eval_id": name,
        "run_id": name,
        "task_id": name,
        "created": at,
        "task": task,
        "model": "mockllm/model",
        "dataset": {"samples": planned, "sample_ids": [f"item-{n:02}" for n in range(planned)]},
        "config": {"epochs": 1},
        "scorers": [{"name": "match", "options": {}}],
        "packages": {"inspect_ai": "0.3.298"},
        **members,
    }
    status = "success" if planned == len(scores) else "cancelled"
    log = {"version": 2, "status": status, "eval": spec, "samples": samples}
    Path(path).write_text(json.dumps(log))
    return path
