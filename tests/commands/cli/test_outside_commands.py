"""Every command line in KYA Evidence's README, with `kya` in place of `node bin/kya.mjs`."""

import json
import os
import re
import shlex
import shutil
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from tests.outside import CASES

DOCUMENTS = Path(os.environ.get("KYA_OUTSIDE_DOCUMENTS", CASES.parent / "seeds"))
THEIRS = "node bin/kya.mjs "


def command_lines():
    readme = next(iter(sorted(DOCUMENTS.glob("000*"))), None)
    if not readme:
        pytest.skip("KYA's README is absent; point KYA_OUTSIDE_DOCUMENTS at a folder that holds it")
    text = readme.read_text().replace("\\\n", " ")
    lines = [line.removeprefix(THEIRS) for line in text.splitlines() if line.startswith(THEIRS)]
    assert len(lines) == text.count(THEIRS) > 0
    return lines


def take_demo_files():
    """Do what the README tells its reader to do, and return the evaluator's digest."""
    demo = Path("artifacts/demo")
    Path("profiles").mkdir()
    shutil.copy(demo / "profile.json", "profiles/core-v1.json")
    for name in ("manifest", "policy", "evidence"):
        shutil.copy(demo / f"{name}.json", ".")
    names = ("manifest", "profile", "policy", "evidence", "assessment")
    inputs = {name: json.loads((demo / f"{name}.json").read_text()) for name in names}
    report = inputs.pop("assessment")
    inputs |= {"evaluatorDigest": report["evaluatorDigest"], "now": report["assessedAt"]}
    next_week = datetime.fromisoformat(inputs["now"]) + timedelta(days=7)
    patch = {"hypothesis": "A week passes", "now": f"{next_week:%Y-%m-%dT%H:%M:%S}.000Z"}
    for name, value in {"frozen-inputs": inputs, "candidate-patch": patch, "incidents": []}.items():
        Path(f"{name}.json").write_text(json.dumps(value))
    return report["evaluatorDigest"]


def test_every_command_line_works_in_order(kya, monkeypatch, tmp_path):
    lines = command_lines()
    for name in ("PATH", "HOME", "NVM_DIR"):  # so that `probe` starts no program of this machine
        monkeypatch.setenv(name, str(tmp_path))
    evaluator = ""
    for line in lines:
        spelled = re.sub("<[^>]*evaluator[^>]*>", evaluator, line)
        words = shlex.split(re.sub(r"\[[^]]*\]", "", spelled))
        assert kya(*words).out
        if "--out" in words:
            assert Path(words[words.index("--out") + 1]).exists()
        if words[0] == "demo":
            evaluator = take_demo_files()
        if "[" in spelled:  # its optional --now is a fixed day, on which today's demo did not hold
            answer = kya(*shlex.split(re.sub(r"[][]", "", spelled)), code=None)
            assert answer.code == (0 if answer.json["current"] else 2)
