"""The manual's two scripts, against a real server on loopback."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.docs.test_pages import BLOCK, PAGES

SCRIPTS = {name: text for page in PAGES for _, name, text in BLOCK.findall(page.read_text())}
PATH = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
TOKEN = "0123456789abcdef" * 4


def shell(script, folder, code=0, **variables):
    folder.mkdir(exist_ok=True)
    env = {"PATH": PATH, "XDG_STATE_HOME": f"{folder}-state", "KYA_TOKEN": TOKEN, **variables}
    done = subprocess.run(
        ["sh", "-ec", script], cwd=folder, env=env, capture_output=True, text=True
    )
    assert done.returncode == code, f"{done.stdout[-2000:]}\n{done.stderr[-2000:]}"
    return done.stdout


@pytest.fixture
def url(tmp_path):
    pytest.importorskip("fastapi", reason="the server needs the extra `server`")
    shell("kya init; kya key new --out ci.key; kya key grant ci.pub --name CI", tmp_path / "host")
    env = {"PATH": PATH, "XDG_STATE_HOME": str(tmp_path / "host-state"), "KYA_TOKEN": TOKEN}
    command = ["kya", "serve", "--port", "0"]
    with subprocess.Popen(
        command, cwd=tmp_path / "host", env=env, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            yield re.search(r"http://127[0-9.:]+[0-9]", server.stdout.readline())[0]
        finally:
            server.terminate()


def test_a_job_gates_on_a_shared_ledger_and_a_customer_follows_it(url, tmp_path):
    base, logs, customer = (tmp_path / name for name in ("base", "logs", "customer"))
    logs.mkdir()
    key = (tmp_path / "host/ci.key").read_text()
    ci = {"KYA_LEDGER": url, "KYA_KEY": key, "KYA_ORIGINALS": str(logs)}
    setting_up = "kya policy draft --agent support-bot --out kya.toml; kya pin --out {}.pin"

    def job(version, assertion, code):
        shutil.copytree(base, tmp_path / version / "base")
        (tmp_path / version / "tests").mkdir()
        (tmp_path / version / "tests/test_a.py").write_text(f"def test_a(): assert {assertion}")
        return shell(SCRIPTS["gate.sh"], tmp_path / version, code, SHA=version, **ci)

    base.mkdir()
    job("first", True, code=1)  # there is no policy yet
    shell(setting_up.format("gate"), base, **ci)
    assert "planned in advance" in job("4f2c1", True, code=0)
    shell(setting_up.format("vendor"), customer, KYA_LEDGER=url)
    assert "unmet" in job("9b7e3", False, code=2)
    assert len(list(logs.iterdir())) == 3

    daily = SCRIPTS["vendor-check.sh"]
    shell(daily, customer, VENDOR=url)
    shell("kya export --out old.jsonl", customer, KYA_LEDGER=url)
    report = "kya incident report --subject support-bot --severity high --details Wrong"
    shell(report, base, **ci)
    assert "incident" in shell(daily, customer, 2, VENDOR=url)
    shell(daily, customer, 3, VENDOR="old.jsonl")
    shell(daily, customer, 1, VENDOR=url, KYA_TOKEN="f" * 64)
