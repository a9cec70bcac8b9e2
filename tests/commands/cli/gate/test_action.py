"""The composite action: linted, and its checking step run as a runner would run it."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from kya.commands.cli.verdicts import check
from tests.commands.cli.gate.support import AT, FILES
from tests.commands.connectors.agents.doubles import script
from tests.ledger.support import ROOT

FOLDER = ROOT / ".github/actions/check"
ACTION = yaml.safe_load((FOLDER / "action.yml").read_text())
STEPS = ACTION["runs"]["steps"]


def tool(name, *words, cwd=ROOT):
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    return subprocess.run([name, *words], cwd=cwd, capture_output=True, text=True)


def lint_as_workflow(folder, steps):
    """actionlint reads no composite steps, so it is shown them as a reusable workflow."""
    outputs = {name: output["value"] for name, output in ACTION["outputs"].items()}
    workflow = {
        "on": {"workflow_call": {"inputs": {n: {"type": "string"} for n in ACTION["inputs"]}}},
        "jobs": {"gate": {"runs-on": "ubuntu-latest", "outputs": outputs, "steps": steps}},
    }
    (folder / "workflow.yml").write_text(yaml.safe_dump(workflow))
    return tool("actionlint", "workflow.yml", cwd=folder)


def run_action(tmp_path, runner, *words, **inputs):
    inputs |= {flag[2:]: value for flag, value in zip(words[::2], words[1::2], strict=True)}
    given = {name: entry.get("default", "") for name, entry in ACTION["inputs"].items()} | inputs
    step = STEPS[-1]
    environment = {
        variable: given[re.fullmatch(r"\$\{\{ inputs\.(\S+) \}\}", expression)[1]]
        for variable, expression in step["env"].items()
    }
    if not (installed := tmp_path / "kya-ledger").exists():
        installed.symlink_to(Path(sys.executable).parents[1])
    places = {"GITHUB_ACTION_PATH": str(FOLDER), "RUNNER_TEMP": str(tmp_path)}
    places["XDG_STATE_HOME"] = os.environ.get("XDG_STATE_HOME", str(tmp_path / "state"))
    return subprocess.run(
        ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
        env={"PATH": os.environ["PATH"], **environment, **places, **runner.environment},
        capture_output=True,
        text=True,
    )


def test_actionlint_accepts_the_action_and_the_workflow_that_uses_it(tmp_path):
    for done in (
        tool("actionlint", ".github/workflows/gate.yml"),
        lint_as_workflow(tmp_path, STEPS),
    ):
        assert done.returncode == 0, done.stdout + done.stderr
    mistyped = {"run": "true", "env": {"A": "${{ inputs.polcy }}"}}
    assert "polcy" in lint_as_workflow(tmp_path, [*STEPS, mistyped]).stdout


def test_shellcheck_accepts_the_script():
    done = tool("shellcheck", FOLDER / "check.sh", ".ci/run", ".ci/versions")
    assert done.returncode == 0, done.stdout


def test_every_flag_is_an_input_and_none_becomes_shell_text():
    flags = {option.opts[0][2:] for option in check.params} - {"json"}
    assert set(ACTION["inputs"]) - {"python"} == flags
    assert flags <= set(re.findall(r"[a-z-]+", (FOLDER / "check.sh").read_text()))
    assert set(STEPS[-1]["env"]) == {f"INPUT_{flag.upper().replace('-', '_')}" for flag in flags}
    assert not any("${{" in step.get("run", "") for step in STEPS)


@pytest.mark.parametrize(
    ("version", "given", "code", "output"),
    [
        ((3, 11), "", 0, "python=python3\n"),
        ((3, 10), "", 0, ""),
        (None, "", 0, ""),
        ((3, 10), "python3", 1, ""),
    ],
)
def test_python_is_fetched_only_where_the_runners_is_too_old(
    tmp_path, version, given, code, output
):
    if version:
        script(tmp_path / "python3", f"sys.version_info = {version}; exec(sys.argv[-1])")
    (outputs := tmp_path / "outputs").touch()
    done = subprocess.run(
        [shutil.which("bash"), "--noprofile", "--norc", "-eo", "pipefail", "-c", STEPS[0]["run"]],
        env={"PATH": str(tmp_path), "PYTHON": given, "GITHUB_OUTPUT": str(outputs)},
        capture_output=True,
    )
    assert (done.returncode, outputs.read_text()) == (code, output)


def test_the_pinned_versions_can_serve_as_constraints():
    assert not re.search(r"(?m)^(-e|[\w.-]+\[)", (ROOT / ".ci/requirements.txt").read_text())


def test_the_action_demands_pins_and_then_gives_every_output(case, runner, tmp_path):
    assert "PINS_REQUIRED" in run_action(tmp_path, runner, *FILES, *AT).stderr
    done = run_action(tmp_path, runner, *FILES, *AT, *case.pins)
    assert (done.returncode, runner.outputs["reliable"]) == (0, "true"), done.stderr
    assert set(runner.outputs) == set(ACTION["outputs"])


@pytest.mark.parametrize("value", ["", "yes", "False"])
def test_a_mistyped_switch_does_not_turn_pins_off(case, runner, tmp_path, value):
    done = run_action(tmp_path, runner, *FILES, *AT, "--require-pins", value)
    assert done.returncode == 1 and "must be true or false" in done.stdout


def test_an_input_is_one_value_whatever_it_holds(case, runner, tmp_path):
    name = '--fail-on=never $(touch made) "; *.json'
    Path("evidence.json").rename(name)
    done = run_action(tmp_path, runner, *FILES, *AT, *case.pins, "--evidence", name)
    assert done.returncode == 0 and '"failOn": "unreliable"' in done.stdout
    assert not Path("made").exists()
