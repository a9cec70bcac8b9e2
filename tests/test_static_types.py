"""Projections are typed, so a misspelt member or state fails the type check."""

import ast
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = ("ledger", "projections", "commands", "profiles")

# A module of projections, a type in it, a member, and a state that the member may hold.
STATES = [
    ("kya.reports", "AssessmentReport", "decision", "qualified"),
    ("kya.reports", "CurrencyReport", "action", "reassess"),
    ("verdict.forms", "RequirementJson", "status", "unmet"),
    ("campaigns.summary_forms", "AttemptSummary", "state", "completed"),
    ("campaigns.scenarios.forms", "ScenarioObservation", "outcome", "abstain"),
    ("runtime.forms", "DetectionJson", "status", "VERIFIED"),
    ("answers.scores.forms", "ScoreJson", "completeness", "checked"),
    ("answers.disclosures.forms", "StandingJson", "standing", "not-standing"),
]


@pytest.mark.thorough
def test_mypy_refuses_each_misspelt_member_and_state_and_nothing_else(tmp_path):
    lines, misspelt = [], {}
    for module, name, member, state in STATES:
        lines += [
            f"from kya.projections.{module} import {name}",
            f"def read_{name}(value: {name}) -> None:",
            f"    print(value[{member!r}] == {state!r})",
            f"    print(value[{member[:-1]!r}])",
            f"    print(value[{member!r}] == {state[:-1]!r})",
        ]
        misspelt |= {len(lines) - 1: "typeddict-item", len(lines): "comparison-overlap"}
    (tmp_path / "typos.py").write_text("\n".join(lines))
    (tmp_path / "kya").mkdir()
    for package in PACKAGES:
        (tmp_path / "kya" / package).symlink_to(ROOT / package)
    flags = ["--config-file", ROOT / "pyproject.toml", "--cache-dir", os.devnull]
    mypy = subprocess.run(
        [sys.executable, "-m", "mypy", *flags, "typos.py"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )
    errors = re.findall(r"^typos.py:(\d+): error: .*\[(.+)\]$", mypy.stdout, re.MULTILINE)
    assert {int(line): code for line, code in errors} == misspelt, mypy.stdout + mypy.stderr


def takes_or_returns_json(function):
    signature = f"{ast.unparse(function.args)} {function.returns and ast.unparse(function.returns)}"
    return bool(re.search(r"\b(Json|Any)\b", signature))


def test_under_a_quarter_of_the_projections_functions_take_or_return_json():
    functions = [
        node
        for file in (ROOT / "projections").rglob("*.py")
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.FunctionDef)
    ]
    assert 4 * sum(map(takes_or_returns_json, functions)) < len(functions)
