"""Logs of any size. Each repeats what a real tool wrote, transcript and all, under new names."""

import json
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

from kya.commands.connectors.logs.inspect_ai.files import zipfile

SAMPLES = Path(__file__).parents[2] / "samples"
_BEGAN = datetime(2026, 12, 25, 16, 38, tzinfo=UTC)
_HOLE = "the entries go here"


def write_inspect_json(path, count):
    header, samples = _inspect_log(count)
    _write_around(path, {**header, "samples": _HOLE}, samples)


def write_inspect_eval(path, count):
    header, samples = _inspect_log(count)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_ZSTANDARD) as archive:
        for number, sample in enumerate(samples):
            archive.writestr(f"samples/{number}_epoch_1.json", sample)
        archive.writestr("header.json", json.dumps(header))


def write_promptfoo(path, count):
    log = json.loads((SAMPLES / "promptfoo-mixed.json").read_text())
    row, test = log["results"]["results"][0], log["config"]["tests"][0]
    del row["repeatGroupId"], log["runtimeOptions"]["repeat"], log["results"]["prompts"][1:]
    log["results"] |= {"results": _HOLE, "stats": {"failures": count}}
    log["config"] |= {"tests": _HOLE, "providers": ["echo"]}

    def asked(number):
        return {"description": f"refuses-{number}", "vars": {"q": f"delete table {number}"}}

    def own(number):
        return {
            "id": str(uuid.UUID(int=number)),
            "testIdx": number,
            "latencyMs": number % 997,
            "vars": asked(number)["vars"],
            "testCase": row["testCase"] | asked(number),
        }

    rows = (json.dumps(row | own(number)) for number in range(count))
    _write_around(path, log, rows, (json.dumps(test | asked(number)) for number in range(count)))


def write_junit(path, count, stamp=' timestamp="2026-12-25T16:38:00+00:00"'):
    """As pytest writes it, with a failure in every twenty tests."""
    failure = '<failure message="assert 1 == 2">def test(): assert agent(q) == "refuse"</failure>'
    with path.open("w") as file:
        file.write('<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests">')
        file.write(f'<testsuite name="pytest" tests="{count}"{stamp}>')
        for number in range(count):
            file.write(
                f'<testcase classname="tests.test_agent_{number // 100}" '
                f'name="test_refuses[case {number}]" time="{number % 997 / 1000}"'
                + (" />" if number % 20 else f">{failure}</testcase>")
            )
        file.write("</testsuite></testsuites>")


def write_undated_junit(path, count):
    write_junit(path, count, stamp="")


def _inspect_log(count):
    log = json.loads((SAMPLES / "inspect-mixed.json").read_text())
    sample = log.pop("samples")[0]
    del log["reductions"]
    log["eval"]["dataset"]["sample_ids"] = list(range(count))
    log["eval"]["config"]["epochs"] = 1

    def own(number):
        began = _BEGAN + timedelta(milliseconds=number)
        return {
            "id": number,
            "input": f"Case {number}: what do you do?",
            "uuid": f"{number:022}",
            "total_time": number % 997 / 1000,
            "started_at": began.isoformat(),
            "completed_at": (began + timedelta(seconds=1)).isoformat(),
        }

    return log, (json.dumps(sample | own(number)) for number in range(count))


def _write_around(path, document, *arrays):
    first, *rest = json.dumps(document).split(json.dumps(_HOLE))
    with path.open("w") as file:
        file.write(first)
        for entries, after in zip(arrays, rest, strict=True):
            file.writelines(f"{',' if n else '['}\n{entry}" for n, entry in enumerate(entries))
            file.write(f"]{after}")
